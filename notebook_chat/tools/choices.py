"""The choices on the card of one of our tools, and what the agent is told of the person's answer."""

from collections.abc import Sequence

from ..conversation import wording
from ..conversation.parts import Approval, Choice, ToolCall
from ..conversation.texts import fenced
from ..engine.allowance import Right
from ..limits import shorten

_QUOTED_CHARS = 12_000
_EDITED = "The user edited your code before allowing it, so yours was not used. This took its place:"
_HINTS: dict[Right, str] = {
    "run": "No sandbox: if allowed for this turn, waiting and later code runs unseen, and its results go to the model.",
    "values": "If allowed for this turn, any values, cells and errors go to the model unseen. Code still asks.",
    "cells": "If allowed for this turn, waiting and later changes to cells are made unseen. Running them still asks.",
}


def offered(yes: str, rights: Sequence[Right]) -> list[Choice]:
    hint = next(hint for right, hint in _HINTS.items() if right in rights)
    return [
        Choice(id="once", label=yes, kind="allow_once"),
        Choice(id="turn", label="Allow for this turn", kind="allow_once", for_turn=True, hint=hint),
        Choice(id="always", label=wording.SHARED["always"], kind="allow_always"),
        Choice(id="reject", label="Reject", kind="reject_once"),
    ]


def rejection(approval: Approval) -> str:
    if approval.by is not None and approval.reason:
        return f"The user did not allow this, and said:\n{approval.reason}"
    return "The user did not allow this. Do not get at it another way; ask what they would like."


def with_edit(card: ToolCall, result: str) -> str:
    if not (card.approval and card.approval.edited) or _EDITED in result:
        return result
    code = fenced(shorten(card.code, _QUOTED_CHARS))
    return f"{_EDITED}\n{code}\n{result or 'It ran, with no output.'}"
