"""The cells in a reply's list of changes: one line for each, worked out from the steps that its tool calls hold."""

from collections.abc import Sequence

from .changes import Change, Fact
from .line_counts import line_counts
from .messages import Message
from .parts import CellChange

TOO_LARGE = "The cell is too large for Undo."
NOT_HERE = "Its old version is kept only where the change was made."
CLOSED = "Its conversation is closed."


def line_id(step: CellChange) -> str:
    return f"cell:{step.cell_id}"


def steps_of(reply: Message, line: Change | None = None) -> list[CellChange]:
    """All of them, or those that this line stands for."""
    steps = [call.cell_change for call in reply.tool_calls if call.cell_change]
    return [step for step in steps if line is None or (line_id(step), step.undone) == (line.id, line.undone)]


def ends(steps: Sequence[CellChange]) -> tuple[CellChange, CellChange]:
    """Of one cell's steps, the two that say what it held before them all, and after."""
    writing = [step for step in steps if step.action != "moved"] or steps
    return writing[0], writing[-1]


def lines(reply: Message) -> list[Change]:
    """A line is about the steps that stand. Once those come to nothing, it is about those that are undone."""
    steps = steps_of(reply)
    names, found = _names(steps), []
    for cell_id, name in names.items():
        own = [step for step in steps if step.cell_id == cell_id]
        standing, undone = [step for step in own if not step.undone], [step for step in own if step.undone]
        if facts := _facts(standing):
            partly = [Fact(text=f"{len(undone)} of {len(own)} steps undone")] * bool(undone)
            found.append(_line(standing, name, [*facts, *partly]))
        elif facts := _facts(undone):
            found.append(_line(undone, name, facts))
    return found


def single_steps(reply: Message) -> list[Change]:
    """For agents to hear of a step that was undone by itself: each step that no undone line speaks for."""
    undone = {line.id for line in reply.changes if line.undone}
    return [
        Change(
            id=f"step {call.id}:{step.cell_id}",
            kind="cell",
            name="one step in a cell",
            facts=[Fact(text=call.title), Fact(text="this step alone, not its whole turn")],
            undone=step.undone,
        )
        for call in reply.tool_calls
        if (step := call.cell_change) and line_id(step) not in undone
    ]


def id_of_cell(line: Change) -> str:
    return line.id.partition(":")[2]


def with_id(line: Change) -> str:
    """Numbers shift, and agents know a cell by its id."""
    return f"{line.name}, id {id_of_cell(line)}"


def reopened(reply: Message, line: Change) -> Change:
    """A journal has the steps, and a notebook does not."""
    if steps := steps_of(reply, line):
        return _line(steps, line.name, line.facts)
    return line.but(obstacle=TOO_LARGE if line.obstacle == TOO_LARGE else NOT_HERE, has_detail=False)


def disown(reply: Message) -> None:
    """For a reply from a file or from another notebook, whose steps would write whatever they hold into this one."""
    for call in reply.tool_calls:
        call.cell_change = None
    reply.changes = [reopened(reply, line) if line.kind == "cell" else line for line in reply.changes]


def _line(steps: Sequence[CellChange], name: str, facts: Sequence[Fact]) -> Change:
    first, last = ends(steps)
    too_large = any(step.too_large for step in steps)
    return Change(
        id=line_id(first),
        kind="cell",
        name=name,
        cell_id=first.cell_id,
        facts=facts,
        obstacle=TOO_LARGE * too_large,
        undone=first.undone,
        has_detail=not too_large and (first.before or "") != last.after,
    )


def _facts(steps: Sequence[CellChange]) -> list[Fact]:
    if not steps:
        return []
    first, last = ends(steps)
    too_large = first.too_large or last.too_large
    counts = [] if too_large else _counts(first.before or "", last.after)
    if first.action == "inserted":
        return [] if last.action == "deleted" else [Fact(text="inserted"), *counts]
    if last.action == "deleted":
        return [Fact(text="deleted", loss=True), *counts]
    edited = first.action == "edited" and (too_large or first.before != last.after)
    return [Fact(text="edited"), *counts] * edited + [Fact(text="moved")] * _has_moved(steps)


def _has_moved(steps: Sequence[CellChange]) -> bool:
    moves = [step for step in steps if step.action == "moved"]
    if len(moves) < 2:
        return bool(moves)
    old, new = moves[0].old.place, moves[-1].new.place
    return (old.above[:1], old.below[:1]) != (new.above[:1], new.below[:1])


def _counts(before: str, after: str) -> list[Fact]:
    counts = line_counts(*(text.split("\n") if text else [] for text in (before, after)))
    return [counts.fact] if counts else []


def _names(steps: Sequence[CellChange]) -> dict[str, str]:
    """By its number after the turn's last step. A deleted cell has the one from before the first."""
    after = _numbers([(step.cell_id, step.old_number, step.new_number) for step in steps])
    before = _numbers([(step.cell_id, step.new_number, step.old_number) for step in reversed(steps)])
    names, taken = {}, set(after.values())
    for cell_id, number in sorted(after.items(), key=lambda pair: pair[1] or before[pair[0]]):
        former = before[cell_id] or max(step.new.place.number for step in steps if step.cell_id == cell_id)
        gone = f"{'former ' * (former in taken)}cell {former}" if former else "a cell"
        names[cell_id] = f"cell {number}" if number else gone
    return names


def _numbers(moves: Sequence[tuple[str, int, int]]) -> dict[str, int]:
    """Where each cell ends up, as others leave one number and take another. 0 is out of the notebook."""
    numbers: dict[str, int] = {}
    for cell_id, old, new in moves:
        for other, number in numbers.items() if old != new else ():
            closed_up = number - (0 < old < number)
            numbers[other] = closed_up + (0 < new <= closed_up)
        numbers[cell_id] = new
    return numbers
