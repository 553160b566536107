"""Lists what each turn did to the notebook's cells, and puts them back (js/src/hosts/swapping.ts).

The steps hold the sources, and are in the journal. Outputs and attachments are held only here.
"""

import asyncio
import sys
from collections.abc import Collection, Sequence

from ..conversation import cell_lines
from ..conversation.changes import Change, Detail
from ..conversation.messages import Message
from ..conversation.parts import CellChange, CellState, Diff
from ..engine.context import Context
from ..errors import Refusal
from ..kernel import data_urls
from ..limits import MB
from ..undo.source import CannotUndo, Conflict, OutOfReach, Source
from ..wire.browser import Browser
from ..wire.calls import CellSwap, Swapped
from .cell_shifts import shifts_for
from .open_notebook import OpenNotebook, Step, hindered

_KEPT_BYTES = 64 * MB
_NAMED = 5


class Cells(Source):
    kind = "cell"

    def __init__(self, chat: Context, notebook: OpenNotebook) -> None:
        super().__init__(chat.transcript)
        self._chat, self._notebook = chat, notebook
        self._contents: dict[tuple[str, str, str | None], str] = {}  # by reply, cell and digest, oldest first
        self._made_in: dict[str, Browser] = {}  # by reply
        self._messages = chat.transcript.messages  # to know which have left, when another conversation is shown
        self._one_at_a_time = asyncio.Lock()
        notebook.stepped.listeners.append(self._stepped)
        notebook.keeps_copies = lambda: self.keeps_copies

    @property
    def size(self) -> int:
        return sum(map(sys.getsizeof, self._contents.values()))

    def free(self, keep: Collection[str] = ()) -> None:
        self._contents = {key: contents for key, contents in self._contents.items() if key[0] in keep}
        earlier, self._messages = self._messages, self._transcript.messages
        for reply in (message for message in [*earlier, *self._messages] if message.changes):
            is_open = not self._chat.closed and self._transcript.get(reply.id) is reply
            # This is not announced, and so not saved: it holds only until the conversation is opened again.
            reply.changes = [_as_of_now(reply, c, is_open) if c.kind == self.kind else c for c in reply.changes]
        self.resized()

    async def detail(self, reply: Message, change: Change) -> Detail | None:
        if not (change.has_detail and (steps := cell_lines.steps_of(reply, change))):
            return None
        first, last = cell_lines.ends(steps)
        old, new = data_urls.fold(first.before or ""), data_urls.fold(last.after)
        return Detail(diff=Diff(path=change.name.capitalize(), old=old, new=new))

    async def conflicts(self, reply: Message, changes: Sequence[Change]) -> list[Change]:
        async with self._one_at_a_time:
            return _among(changes, await self._swap(reply, _steps(reply, changes), trial=True))

    async def exchange(self, reply: Message, changes: Sequence[Change], overwrite: Collection[str]) -> None:
        async with self._one_at_a_time:
            if clashing := _among(changes, await self._swap(reply, _steps(reply, changes), overwrite)):
                raise Conflict(clashing)

    async def undo_step(self, reply: Message, step: CellChange) -> list[Change]:
        """One step alone, also while its turn goes on. Returns its cell's line, if all of that is now undone."""
        async with self._one_at_a_time:
            if step.undone:
                return []
            if step.too_large:
                raise CannotUndo(cell_lines.TOO_LARGE)
            own = [one for one in cell_lines.steps_of(reply) if one.cell_id == step.cell_id and not one.undone]
            moves = [one for one in own if one.action == "moved" and step.action == "inserted"]  # go with their cell
            if await self._swap(reply, [step, *moves]):
                raise CannotUndo("That cell has been changed or deleted since, so it was left alone.")
            return [line for line in reply.changes if line.id == cell_lines.line_id(step) and line.undone]

    def _stepped(self, reply: Message, step: Step) -> None:
        self._made_in[reply.id] = step.browser
        self._keep(reply, step.change.cell_id, step.change.old, step.contents)
        self.publish(reply, cell_lines.lines(reply))

    def _keep(self, reply: Message, cell_id: str, state: CellState, contents: str | None) -> None:
        key = reply.id, cell_id, state.digest
        if contents := self._contents.pop(key, None) or contents:
            self._contents[key] = contents
        while self.size > _KEPT_BYTES:
            del self._contents[next(iter(self._contents))]

    async def _swap(
        self, reply: Message, steps: Sequence[CellChange], overwrite: Collection[str] = (), *, trial: bool = False
    ) -> list[str]:
        """Takes these steps back, or again if they are undone. Returns the lines in conflict, and then does nothing.

        A cell that may not be changed is left out, and is an error once the others have gone back.
        """
        if not steps:
            return []
        by_cell = {step.cell_id: [one for one in steps if one.cell_id == step.cell_id] for step in steps}
        swaps = [self._swap_of(reply, own, overwrite) for own in by_cell.values()]
        shifting = [step for step in _in_order(steps) if step.action != "edited"]
        shifts = shifts_for(shifting, reply, self._transcript.messages)
        try:
            answer = await self._notebook.swap(swaps, shifts, self._made_in.get(reply.id), trial=trial)
        except Refusal as refusal:
            raise OutOfReach(str(refusal)) from None
        if reasons := [
            hindered(hindrance, "changed" if swap.wanted.present else "deleted", _name(reply, by_cell[swap.id][0]))
            for swap in swaps
            if (hindrance := answer.hindrances.get(swap.id))
        ]:
            rest = [step for step in steps if step.cell_id not in answer.hindrances]
            if (clashing := await self._swap(reply, rest, overwrite, trial=trial)) or trial:
                return clashing
            raise CannotUndo(" ".join(map(str, reasons[:_NAMED])))
        if not (trial or answer.conflicts):
            self._note_swapped(reply, by_cell, shifting, answer)
        return [cell_lines.line_id(own[0]) for cell_id, own in by_cell.items() if cell_id in answer.conflicts]

    def _swap_of(self, reply: Message, steps: Sequence[CellChange], overwrite: Collection[str]) -> CellSwap:
        start, end = _in_order(cell_lines.ends(steps))
        expected, wanted = _with_source(start, old=start.undone), _with_source(end, old=not end.undone)
        if not wanted.kind and any(call.kind == "execute" for call in reply.tool_calls):
            wanted.digest = wanted.digest or ""  # the first release did not note which outputs were the old source's
        return CellSwap(
            id=start.cell_id,
            expected=expected,
            wanted=wanted,
            contents=self._contents.get((reply.id, start.cell_id, wanted.digest)),
            held=expected.digest if (reply.id, start.cell_id, expected.digest) in self._contents else None,
            overwrite=cell_lines.line_id(start) in overwrite,
        )

    def _note_swapped(
        self, reply: Message, by_cell: dict[str, list[CellChange]], shifting: Sequence[CellChange], answer: Swapped
    ) -> None:
        """What was replaced takes the place of the side that has been left, so that the next exchange brings it."""
        for cell_id, steps in by_cell.items():
            if taken := answer.replaced.get(cell_id):
                start = _in_order(cell_lines.ends(steps))[0]
                if taken.state.source is None:
                    taken.state.source = start.current.source
                setattr(start, "old" if start.undone else "new", taken.state)
                self._keep(reply, cell_id, taken.state, taken.contents)
        for step, place in zip(shifting, answer.starts, strict=True):
            step.current.place = place or step.current.place
        for call in reply.tool_calls:
            if (own := call.cell_change) and any(own is step for step in by_cell.get(own.cell_id, ())):
                own.undone = not own.undone
                self._transcript.put(reply, call)
        self.publish(reply, cell_lines.lines(reply))
        for cell_id, steps in by_cell.items():
            if cell_id in answer.bare:
                lost = "outputs and count" if steps[0].current.kind in ("code", "") else "attachments"
                self.note(reply, f"{_name(reply, steps[0])} was put back without its {lost}, which were not kept.")


def _as_of_now(reply: Message, line: Change, is_open: bool) -> Change:
    if is_open:
        return cell_lines.reopened(reply, line)
    return line.but(obstacle=line.obstacle or cell_lines.CLOSED, has_detail=False)


def _name(reply: Message, step: CellChange) -> str:
    return next((line.name for line in reply.changes if line.id == cell_lines.line_id(step)), "that cell").capitalize()


def _among(changes: Sequence[Change], ids: Collection[str]) -> list[Change]:
    return [change for change in changes if change.id in ids]


def _steps(reply: Message, lines: Sequence[Change]) -> list[CellChange]:
    wanted = {(line.id, line.undone) for line in lines}
    return [step for step in cell_lines.steps_of(reply) if (cell_lines.line_id(step), step.undone) in wanted]


def _in_order(steps: Sequence[CellChange]) -> Sequence[CellChange]:
    """Undo goes backwards, and Redo forwards."""
    return steps if steps[0].undone else steps[::-1]


def _with_source(step: CellChange, *, old: bool) -> CellState:
    state, source = (step.old, step.before) if old else (step.new, step.after)
    return state.model_copy(update={"source": source if state.source is None else state.source})
