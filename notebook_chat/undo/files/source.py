"""Lists what each turn did to files, and puts them back."""

import asyncio
import weakref
from collections.abc import Collection, Sequence
from functools import partial

from ... import background
from ...conversation.changes import Change, Detail
from ...conversation.messages import Message
from ...conversation.parts import ToolCall
from ...conversation.transcript import Watcher
from ...engine.context import Context
from ...engine.turn import Turn
from ...engine.turns import Turns
from ...hosts.runs.execution import Execution
from ...kernel import variables
from ...limits import size_text
from ..source import SHELL_CAUTION, CannotUndo, Source
from . import backups, exchange, own_tools
from .backups import vault
from .follower import Follower
from .listing import Line
from .mentions import mentions_in, paths
from .places import Places
from .turn import TurnFiles
from .versions import Version, look

_HEAD_START_SECONDS = 0.05  # the prompt goes out first, and no model calls a tool as soon as this


class Files(Source, Watcher):
    kind = "file"

    def __init__(self, chat: Context, turns: Turns) -> None:
        super().__init__(chat.transcript)
        self._chat, self._turns = chat, turns
        self._followers: dict[str, Follower] = {}  # by the reply's id
        self._early_backups: dict[str, Version] = {}  # the last turn's backups of what did not change, for the next
        self._acts_unasked: set[str] = set()  # personas
        self._size = 0
        chat.transcript.watchers.append(self)
        chat.caution, chat.prepare = self._caution, self._prepare
        turns.began.listeners.append(lambda turn: turn.gates.append(self._before_prompt))
        turns.ended.listeners.append(self._ended)
        _sources.add(self)

    @property
    def size(self) -> int:
        return self._size

    async def foresee(self, code: str) -> list[str]:
        def too_large() -> list[str]:
            places = Places(self._chat.cwd)
            found = {path: look(path) for path in paths(mentions_in(code, variables.namespace()).written)}
            return [
                f"{places.name(path)} ({size_text(one.size)}) is too large to back up, so this cannot be undone."
                for path, one in found.items()
                if one.kind == "file" and not vault.can_take(one.stamp)
            ]

        try:
            return (await asyncio.to_thread(too_large))[:3]
        except (OSError, RuntimeError):  # the working folder is gone, or a variable changed as it was read
            return []

    async def watch(self, turn: Turn, card: ToolCall, execution: Execution) -> None:
        execution.around.append(partial(self._follower(turn).step, execution))

    def part_changed(self, message: Message, index: int) -> None:
        call = message.parts[index]
        is_relevant = isinstance(call, ToolCall) and (own_tools.is_edit(call) or own_tools.is_shell(call))
        if is_relevant and isinstance(call, ToolCall) and (turn := self._turn_of(message)):
            self._follower(turn).see(call)

    async def detail(self, reply: Message, change: Change) -> Detail | None:
        lines = self._followers[reply.id].lines if reply.id in self._followers else []
        return next((line.detail for line in lines if line.change.id == change.id), None)

    async def conflicts(self, reply: Message, changes: Sequence[Change]) -> list[Change]:
        follower, lines = self._lines(reply, changes)
        return [line.as_change() for line in await follower.on_thread(partial(exchange.conflicts, lines))]

    async def exchange(self, reply: Message, changes: Sequence[Change], overwrite: Collection[str]) -> None:
        follower, lines = self._lines(reply, changes)
        try:
            await follower.on_thread(partial(exchange.exchange, follower.files, lines, overwrite))
        finally:
            self._show(follower)

    def free(self, keep: Collection[str] = ()) -> None:
        self._early_backups = {}
        for key, follower in self._followers.copy().items():
            if key not in keep and not follower.reply.streaming:
                self._followers.pop(key).release()
                own = [change for change in follower.reply.changes if change.kind == self.kind]
                self.publish(follower.reply, [change.freed() for change in own])
        self._measure()

    def show_again(self) -> None:
        for follower in self._followers.values():
            self._show(follower)

    def _turn_of(self, reply: Message) -> Turn | None:
        return next((turn for turn in self._turns.running if turn.message is reply and reply.streaming), None)

    def _follower(self, turn: Turn) -> Follower:
        reply = turn.message
        if reply.id not in self._followers:
            began = reply.created - reply.unprompted  # an agent's own work begins a little before its reply
            files = TurnFiles(self._chat.cwd, int(began * 1e9), self._early_backups, lambda: self.keeps_copies)
            self._followers[reply.id] = follower = Follower(reply, files, self._show)
            turn.closings.append(follower.close)
        return self._followers[reply.id]

    async def _before_prompt(self, turn: Turn) -> bool:
        """An agent that does not ask gives no time for backups later. The turn does not wait for them."""

        def look_ahead() -> None:
            if not turn.stopping.is_set():
                self._follower(turn).look_ahead()

        if turn.member.name in self._acts_unasked or own_tools.is_in_a_mode_that_does_not_ask(turn.member):
            asyncio.get_running_loop().call_later(_HEAD_START_SECONDS, look_ahead)
        return False

    def _caution(self, call: ToolCall) -> str:
        return SHELL_CAUTION if self.keeps_copies and own_tools.is_shell(call) else ""

    async def _prepare(self, reply: Message, call: ToolCall) -> None:
        if follower := self._followers.get(reply.id):
            await follower.prepare(call)

    def _ended(self, turn: Turn) -> None:
        if follower := self._followers.get(turn.message.id):
            follower.end()
            if follower.acts_unasked:
                self._acts_unasked.add(turn.member.name)
            self._show(follower)

    def _lines(self, reply: Message, changes: Sequence[Change]) -> tuple[Follower, list[Line]]:
        follower, ids = self._followers.get(reply.id), {change.id for change in changes}
        if follower and (lines := [line for line in follower.lines if line.change.id in ids]):
            return follower, lines
        raise CannotUndo("The backups of that turn's files are gone.")

    def _show(self, follower: Follower) -> None:
        reply, changes = follower.reply, [line.as_change() for line in follower.lines]
        if self._followers.get(reply.id) is not follower:
            return
        if not reply.streaming and follower.files.early_backups:
            self._early_backups = follower.files.early_backups if self.keeps_copies else {}
            follower.files.early_backups = {}
        for note in follower.notes:
            self.note(reply, note)
        self._measure()
        self.publish(reply, changes)

    def _measure(self) -> None:
        early = {one.backup for one in list(self._early_backups.values()) if one.backup and not one.backup.is_clone}
        held = early.union(*(follower.backups for follower in self._followers.values()))
        if (size := sum(backup.size for backup in held if not backup.gone)) != self._size:
            self._size = size
            self.resized()


def _show_all_again() -> None:
    for source in list(_sources):
        source.show_again()


_sources = weakref.WeakSet[Files]()
backups.evicted.listeners.append(partial(background.soon, _show_all_again))
