"""Where Undo and Redo send a cell, when other cells have come, gone or moved since its step."""

from collections.abc import Collection, Sequence

from ..conversation.cell_lines import steps_of
from ..conversation.messages import Message
from ..conversation.parts import CellChange, CellPlace, CellState
from ..wire.calls import CellShift


def shifts_for(steps: Sequence[CellChange], reply: Message, messages: Sequence[Message]) -> list[CellShift]:
    """`steps` are the reply's, in the order in which they are to be played."""
    own = [step for step in steps_of(reply) if step.action != "edited"]
    together = {step.cell_id for step in steps}
    every = [step for message in messages for step in steps_of(message) if step.action != "edited"]
    others = [step for step in every if step.cell_id not in together]
    last_put = {step.cell_id: step.new.place for step in others if not step.undone}
    last_put |= {step.cell_id: step.old.place for step in reversed(others) if step.undone}
    position = {id(step): index for index, step in enumerate(every)}

    def moved_since(step: CellChange) -> set[str]:
        """They are no guide, as they are no longer where they stood when its places were noted."""
        at = position.get(id(step), 0)
        later = [one for one in others if position[id(one)] > at and not one.undone]
        earlier = [one for one in own if position.get(id(one), 0) < at and one.undone]
        return {one.cell_id for one in [*later, *earlier] if one.action == "moved"}

    def shift(step: CellChange) -> CellShift:
        astray = set() if step.undone else moved_since(step)
        start, end = (step.old, step.new) if step.undone else (step.new, step.old)
        # Of two neighbours that went one after the other, the second never knew that the first had been above it.
        past = [cell_id for cell_id, place in last_put.items() if step.cell_id in place.below]
        return CellShift(id=step.cell_id, start=_place(start, astray), end=_place(end, astray), past=past)

    return [shift(step) for step in steps]


def _place(state: CellState, without: Collection[str]) -> CellPlace | None:
    above, below = ([one for one in ids if one not in without] for ids in (state.place.above, state.place.below))
    return CellPlace(number=state.place.number, above=above, below=below) if state.present else None
