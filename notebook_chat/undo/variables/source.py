"""Follows each turn's steps on the main thread, and lists what they did to the variables."""

import asyncio
import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ... import background
from ...conversation.changes import Change, Detail
from ...conversation.messages import Message
from ...conversation.parts import ToolCall
from ...conversation.transcript import Transcript
from ...engine.turn import Turn
from ...errors import Refusal
from ...hosts import cell_events, main_thread
from ...hosts.runs.execution import Effects, Execution
from ...kernel import running, variables
from ..source import SHELL_CAUTION, SHELL_NOTE, SWITCHED_OFF, CannotUndo, Conflict, Source
from . import exchange, foresight, shelf
from .entries import Entry, with_aliases
from .reach import Reach
from .step import Step, survey, uncollected
from .turn import TurnVariables

_PATIENCE_SECONDS = 2.0
_BUSY = "Code is running in the kernel, so nothing was put back. Try again when it has finished."
_UNSEEN = "One step could not be followed, so what it did to the variables is not listed and cannot be undone."


@dataclass
class _Followed:
    reply: Message
    turn: TurnVariables


class Variables(Source):
    kind = "variable"

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._followed: dict[str, _Followed] = {}  # by the reply's id
        self._size = 0

    @property
    def size(self) -> int:
        return self._size

    async def foresee(self, code: str) -> list[str]:
        def look() -> list[str]:
            limit = shelf.limit()
            return _cautions(survey(code, variables.namespace(), limit), limit)

        try:
            return await variables.looking(look)
        except Refusal:
            return ["This reaches a great many objects, and may be too large to be undone."]

    async def watch(self, turn: Turn, card: ToolCall, execution: Execution) -> None:
        reply = turn.message
        if (followed := self._followed.get(reply.id)) is None:
            followed = self._followed[reply.id] = _Followed(reply, TurnVariables(variables.namespace()))
            turn.task.add_done_callback(partial(_drop_unused_backups, followed.turn))

        def warn(cautions: list[str]) -> None:
            """Where nobody was asked, and where much has changed since they were."""
            if fresh := [caution for caution in cautions if caution not in card.caution]:
                card.caution = " ".join(fresh) if not card.caution else f"{card.caution} {' '.join(fresh)}"
                turn.reply.put(card)

        execution.around.append(partial(self._step, followed, execution, warn))

    @contextlib.contextmanager
    def _step(self, followed: _Followed, execution: Execution, warn: Callable[[list[str]], None]) -> Iterator[None]:
        turn, step = followed.turn, None
        with self._unless_it_fails(followed.reply):
            shelf.let_go()
            limit, kept = shelf.limit(), turn.kept()
            begun = Step(execution.source, variables.namespace(), limit if self.keeps_copies else 0)
            if self.keeps_copies and begun.reach.oversized:
                background.soon(warn, foresight.too_large(begun.reach, limit))
            if foresight.runs_a_shell(begun.reach):
                background.soon(self.note, followed.reply, SHELL_NOTE)
            begun.secure(kept, turn.unused_backups, lambda size: shelf.make_room(size, limit, turn))
            step = begun
        try:
            yield
        finally:
            with self._unless_it_fails(followed.reply):
                if step and turn.absorb(step, kept):
                    self._shelve(followed, limit)
                if step:
                    execution.effects = execution.effects or Effects()
                    step.report(execution.effects)

    def _shelve(self, followed: _Followed, limit: int) -> None:
        turn = followed.turn

        def announce() -> None:
            background.soon(self._show, followed, turn.listed())

        for entry in () if self.keeps_copies else turn.entries.values():
            entry.give_up(SWITCHED_OFF)
            entry.obstacle = SWITCHED_OFF
        shelf.keep(turn, announce)
        shelf.make_room(0, limit, turn)
        announce()

    @contextlib.contextmanager
    def _unless_it_fails(self, reply: Message) -> Iterator[None]:
        """No object may keep a step from running."""
        try:
            with uncollected():
                yield
        except BaseException as error:  # a panic in a Rust library is no Exception
            background.log.debug("A step could not be followed", exc_info=True)
            background.soon(self.note, reply, _UNSEEN)
            if isinstance(error, KeyboardInterrupt):
                raise

    def _show(self, followed: _Followed, changes: Sequence[Change]) -> None:
        self._size = sum(one.turn.size for one in self._followed.values())
        if self._followed.get(followed.reply.id) is followed:
            self.publish(followed.reply, changes)
        else:
            self.publish(followed.reply, [change.freed() for change in changes])

    def free(self, keep: Collection[str] = ()) -> None:
        for key, followed in self._followed.copy().items():
            if key not in keep and not followed.reply.streaming:
                shelf.drop(self._followed.pop(key).turn)
                self._show(followed, [change for change in followed.reply.changes if change.kind == self.kind])

    async def detail(self, reply: Message, change: Change) -> Detail | None:
        followed = self._followed.get(reply.id)
        entry = followed.turn.entries.get(change.name) if followed else None
        return entry.comparison.detail if entry and entry.comparison else None

    async def conflicts(self, reply: Message, changes: Sequence[Change]) -> list[Change]:
        turn = self._of(reply).turn
        return _listed(await _between_cells(lambda: exchange.conflicts(_entries(turn, changes), turn.namespace)))

    async def exchange(self, reply: Message, changes: Sequence[Change], overwrite: Collection[str]) -> None:
        followed = self._of(reply)
        turn = followed.turn

        def work() -> list[Change]:
            entries = _entries(turn, changes)
            clashing = _listed(exchange.conflicts(entries, turn.namespace))
            if unasked := [change for change in clashing if change.id not in overwrite]:
                raise Conflict(unasked)
            exchange.exchange(entries, turn.namespace)
            shelf.make_room(0, shelf.limit(), turn)
            return turn.listed()

        self._show(followed, await _between_cells(work))

    def _of(self, reply: Message) -> _Followed:
        if followed := self._followed.get(reply.id):
            return followed
        raise CannotUndo("The backups of that turn's variables are gone.")


def _drop_unused_backups(turn: TurnVariables, _task: object) -> None:
    turn.unused_backups = {}


def _cautions(reach: Reach, limit: int) -> list[str]:
    shell = [SHELL_CAUTION] * foresight.runs_a_shell(reach)
    return [*foresight.too_large(reach, limit), *foresight.out_of_sight(reach), *shell]


def _entries(turn: TurnVariables, changes: Sequence[Change]) -> list[Entry]:
    entries = with_aliases((turn.entries[change.name] for change in changes), turn.entries.values())
    if lost := next((entry for entry in entries if entry.obstacle), None):
        raise CannotUndo(f"{lost.name} cannot go back. {lost.obstacle}")
    return entries


def _listed(entries: Sequence[Entry]) -> list[Change]:
    return [entry.as_change() for entry in entries]


async def _between_cells[T](work: Callable[[], T]) -> T:
    """Nobody's code may see its variables change under it. One that waits for this very call may."""

    def job() -> T:
        if cell_events.is_under_way() and not main_thread.is_waiting():
            raise CannotUndo(_BUSY)
        with uncollected():
            return work()

    lock = running.one_at_a_time()
    try:
        await asyncio.wait_for(lock.acquire(), _PATIENCE_SECONDS)
    except TimeoutError:
        raise CannotUndo(_BUSY) from None
    try:
        done = asyncio.wrap_future(future := main_thread.submit(job))
        if not (await asyncio.wait([done], timeout=_PATIENCE_SECONDS))[0] and future.cancel():
            raise CannotUndo(_BUSY)
        return await done
    finally:
        lock.release()
