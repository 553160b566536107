"""Where an agent's new cell goes, so that Restart and Run All gives what the kernel has now."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from ..hosts import cell_events, host
from .cell_names import Names, names_in
from .cells import Cell


@dataclass
class KernelPast:
    """Kept for the kernel, not for a chat, since chats are re-run and share their notebook."""

    ran: set[str] = field(default_factory=set)  # cells' ids
    running: str | None = None
    inserted: dict[str, str] = field(default_factory=dict)  # each cell that an agent added, and the `after` it gave
    kept: dict[str, str] = field(default_factory=dict)  # the source that Keep as cell gave each, which has run
    inputs: Sequence[str] = ()  # by execution count, for the cells that ran before the first chat

    def has_run(self, cell: Cell) -> bool:
        """A count alone may have been saved from an earlier kernel."""
        known = cell.count is not None and 0 < cell.count < len(self.inputs)
        return cell.id in self.ran or (known and self.inputs[cell.count or 0].strip() == cell.source.strip())


@cache
def kernel_past() -> KernelPast:
    past = KernelPast()

    def began(_info: object = None) -> None:
        if (cell := host.Cell.running()) and cell.id:
            past.running = cell.id
            past.ran.add(cell.id)

    def ended(_result: object) -> None:
        past.running = None

    if shell := host.shell():
        past.inputs = getattr(shell.history_manager, "input_hist_raw", ())
        cell_events.listen(began, ended)
        began()
    return past


@dataclass(frozen=True)
class Spot:
    under: Cell | None  # None is the end of the notebook
    reason: str = ""  # why it is lower than was asked
    stale: Sequence[Cell] = ()  # cells below it that ran before it, and share a name with it


def spot_for(cells: Sequence[Cell], past: KernelPast, chat: str | None, code: str, after: str, runs: bool) -> Spot:
    """`code` is empty for a Markdown cell."""
    new = names_in(code)
    index = _under_siblings(cells, past, after) if after else _under_all_that_ran(cells, past, chat, new)
    if index is None:
        return Spot(None)
    if not code or index == len(cells) - 1 or (runs and not after):
        return Spot(cells[index])
    names = [names_in(cell.source if cell.kind == "code" else "") for cell in cells]
    bodies = {name: body for cell in [*names, new] for name, body in cell.on_call.items()}
    reads = _with_callees(new.reads | (set().union(*new.on_call.values()) - new.binds), bodies)
    undefined = reads.difference(*(above.binds for above in names[: index + 1]))
    ran = [runs and not cell.error and past.has_run(cell) for cell in cells]
    shared = {
        at: (names[at].writes | _with_callees(names[at].reads, bodies)) & new.writes
        for at in range(index + 1, len(cells))
        if ran[at]
    }
    reason = ""
    for at in range(index + 1, len(cells)):
        needed = names[at].writes & reads if ran[at] else names[at].binds & undefined
        undefined -= names[at].binds
        if needed:
            index, reason = at, f"it uses `{min(needed)}`, which that cell sets"
        elif shared.get(at) and cells[at].id in past.inserted:
            index, reason = at, f"it sets `{min(shared[at])}`, and that cell ran first"
    return Spot(cells[index], reason, [cells[at] for at in shared if at > index and shared[at]])


def _under_siblings(cells: Sequence[Cell], past: KernelPast, after: str) -> int | None:
    """Below the cells that were put under `after` before, and those put under them."""
    index = next((at for at, cell in enumerate(cells) if cell.id == after), None)
    family = {after}
    while index is not None and index + 1 < len(cells) and past.inserted.get(cells[index + 1].id) in family:
        index += 1
        family.add(cells[index].id)
    return index


def _under_all_that_ran(cells: Sequence[Cell], past: KernelPast, chat: str | None, new: Names) -> int | None:
    def comes_first(cell: Cell) -> bool:
        if cell.id == past.running and cell.id != chat:  # it waits in ask(), and may go on to use the new cell's names
            waiting = names_in(cell.source)
            return bool(waiting.writes & new.reads or not waiting.reads & (new.binds - new.reads))
        return cell.id == chat or cell.id in past.inserted or past.has_run(cell)

    return next((at for at in reversed(range(len(cells))) if comes_first(cells[at])), None)


def _with_callees(reads: set[str], bodies: dict[str, set[str]]) -> set[str]:
    """Calling a function of the notebook's own reads what its body reads."""
    found, fresh = set(reads), reads
    while fresh:
        fresh = {name for called in fresh for name in bodies.get(called, ())} - found
        found |= fresh
    return found
