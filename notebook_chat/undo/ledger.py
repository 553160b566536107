"""Undo and Redo for one chat, across its variables, cells and files."""

import asyncio
from collections.abc import Collection, Sequence

from .. import background
from ..conversation.changes import Change, Detail
from ..conversation.messages import Message
from ..conversation.parts import ToolCall
from ..conversation.transcript import Watcher
from ..engine.context import Context
from ..engine.turn import Turn
from ..errors import Refusal
from ..hosts.runs.execution import Execution
from ..signals import Signal
from .source import CannotUndo, Conflict, OutOfReach, Source


class Ledger(Watcher):
    def __init__(self, chat: Context, sources: Sequence[Source]) -> None:
        self._chat, self._sources = chat, {source.kind: source for source in sources}
        self._one_at_a_time = asyncio.Lock()
        self._undos: list[tuple[str, set[str]]] = []  # the reply and its changes, by id, oldest first
        self.exchanged: Signal[Message, Sequence[Change]] = Signal()
        chat.transcript.watchers.append(self)
        for source in sources:
            source.resized.listeners.append(chat.changed)

    @property
    def size(self) -> int:
        return sum(source.size for source in self._sources.values())

    def keep_copies(self, wanted: bool) -> None:
        for source in self._sources.values():
            source.keeps_copies = wanted
        if not wanted:
            self.free()

    def free(self, keep: Collection[str] = ()) -> None:
        for source in self._sources.values():
            source.free(keep)

    def replaced(self, *, only_older: bool) -> None:
        """Copies go with their conversation."""
        self.free({message.id for message in self._chat.transcript.messages if message.changes or message.streaming})

    async def foresee(self, code: str) -> str:
        sources = [source for source in self._sources.values() if source.keeps_copies]
        return " ".join([sentence for source in sources for sentence in await source.foresee(code)])

    async def watch(self, turn: Turn, card: ToolCall, execution: Execution) -> None:
        for source in self._sources.values():
            await source.watch(turn, card, execution)

    async def detail(self, reply_id: str, change_id: str) -> Detail:
        reply = self.reply(reply_id)
        change = next((change for change in reply.changes if change.id == change_id), None)
        if change and (detail := await self._sources[change.kind].detail(reply, change)):
            return detail
        raise Refusal("Its old and new values are no longer kept.")

    def reply(self, reply_id: str) -> Message:
        if reply := self._chat.transcript.get(reply_id):
            return reply
        raise CannotUndo("That reply is not in this conversation.")

    def newest(self) -> Message | None:
        """The last reply with changes of its own that Undo has not dealt with."""
        for reply in reversed(self._chat.transcript.messages):
            own = [change for change in reply.changes if not change.scanned]
            if _due(own, undo=True) or (own and not any(change.undone for change in own)):
                return reply
        return None

    def remember(self, reply: Message, undone: Sequence[Change]) -> None:
        """These are what the next Redo takes back."""
        if undone:
            self._undos.append((reply.id, {change.id for change in undone}))

    async def redo_last(self, *, overwrite: bool) -> list[Change]:
        for reply_id, ids in reversed(self._undos):
            reply = self._chat.transcript.get(reply_id)
            if reply and (left := {change.id for change in reply.changes if change.undone} & ids):
                return await self.exchange(reply, left, undo=False, overwrite=left if overwrite else ())
        return []

    async def exchange(
        self, reply: Message, only: Collection[str] | None, *, undo: bool, overwrite: Collection[str] = ()
    ) -> list[Change]:
        """Undo or redo the reply's changes, or those with these ids. Returns those that this call put back."""
        # An interrupt must not leave it half done.
        return await asyncio.shield(background.spawn(self._exchange(reply, only, undo, overwrite)))

    async def _exchange(
        self, reply: Message, only: Collection[str] | None, undo: bool, overwrite: Collection[str]
    ) -> list[Change]:
        async with self._one_at_a_time:
            chosen = _chosen(reply, only, undo)
            shares = {s: own for s in self._sources.values() if (own := [c for c in chosen if c.kind == s.kind])}
            clashing, problems = list[Change](), list[Refusal]()
            for source, own in [*shares.items()] if len(shares) > 1 else ():  # one alone checks as it goes
                try:
                    clashing += await source.conflicts(reply, own)
                except OutOfReach as problem:
                    problems.append(problem)
                    del shares[source]
            if unasked := [change for change in clashing if change.id not in overwrite]:
                raise Conflict(unasked)
            before = {change.id for change in reply.changes if change.undone == undo}
            for source, own in shares.items():
                try:
                    await source.exchange(reply, own, overwrite)
                except Refusal as problem:
                    problems.append(problem)
            done = [change for change in reply.changes if change.undone == undo and change.id not in before]
            self.exchanged(reply, done)
            if undo:
                self.remember(reply, done)
            if not done and (conflict := next((one for one in problems if isinstance(one, Conflict)), None)):
                raise conflict
            if problems:
                put_back = f"Only {', '.join(change.name for change in done)} went back. " if done else ""
                raise CannotUndo(put_back + " ".join(map(_worded, problems)))
            return done


def _due(changes: Sequence[Change], undo: bool) -> list[Change]:
    return [change for change in changes if change.undoable and change.undone != undo]


def _chosen(reply: Message, only: Collection[str] | None, undo: bool) -> list[Change]:
    if reply.streaming or reply.stop_reason == "still_running":
        raise CannotUndo(f"{reply.author} is still at work on that turn. Stop it first, or wait for it.")
    meant = [c for c in reply.changes if (not (undo and c.scanned) if only is None else c.id in only)]
    blocked = [change for change in meant if change.obstacle and change.undone != undo]
    if blocked and (only is not None or len(blocked) == len(meant)):
        word = "undone" if undo else "redone"
        raise CannotUndo(" ".join(f"{change.name} cannot be {word}. {change.obstacle}" for change in blocked[:5]))
    return _due(meant, undo)


def _worded(problem: Refusal) -> str:
    if isinstance(problem, Conflict):
        return f"{', '.join(change.name for change in problem.changes)} changed again meanwhile."
    return str(problem)
