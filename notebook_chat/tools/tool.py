"""What a kernel tool is, and one use of it: its card in the persona's reply, and the approval that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple
from weakref import WeakKeyDictionary

from pydantic import ConfigDict

from ..conversation import wording
from ..conversation.parts import BEYOND_SCHEMA, Approval, Choice, Diff, Image, Text, ToolCall
from ..engine.member import Member
from ..engine.turn import Turn
from ..errors import Refusal
from ..hosts.runs.execution import Execution
from ..kernel import modules, outputs
from ..kernel.run_log import run_log
from ..shape import Shape
from ..undo.ledger import Ledger
from . import pages
from .code_runs import CodeRuns
from .open_notebook import OpenNotebook

Right = Literal["values", "run", "cells"]

RIGHTS = {"values": "see values", "run": "run code", "cells": "change cells"}


class Rejected(Refusal):
    """The approval on the card already says why."""


@dataclass
class Result:
    """What the agent gets back."""

    text: str
    images: list[Image] = field(default_factory=list)
    failed: bool = False


class _LongResult(NamedTuple):
    message: str  # whose card holds it, so that it goes when the conversation does
    beyond_schema: bool


_long_results: WeakKeyDictionary[Member, dict[str, _LongResult]] = WeakKeyDictionary()  # by the card's id


class ToolUse:
    def __init__(self, turn: Turn, notebook: OpenNotebook, runs: CodeRuns, ledger: Ledger) -> None:
        self.turn, self.notebook, self._runs, self._ledger = turn, notebook, runs, ledger
        self.persona, self._chat = turn.member.name, turn.member.chat
        self.card = ToolCall(title="Kernel tool", status="in_progress")
        self._beyond_schema = False
        self._unasked: set[str] = set()  # the grants that stand in for a card, unless the level does

    def show(self, **changes: object) -> None:
        for name, value in changes.items():
            setattr(self.card, name, value)
        self.turn.reply.put(self.card)

    def tell(self, text: str, images: Sequence[Image] = ()) -> Result:
        """The card holds exactly what the agent is told."""
        self.card.output = [Text(text=text), *images]
        return Result(self._first_page(), list(images))

    async def run(self, execution: Execution, preface: str = "", cell_id: str | None = None) -> Result:
        run_log().follow(execution, self.turn.message.id, cell_id)
        await self._ledger.watch(self.turn, self.card, execution)
        await self._runs.run(self.card, execution, self.show, self.turn, self.check_access)
        text = self._first_page() or "It ran, with no output."
        if stale := modules.warning():
            text += f"\n{stale}"
        return Result(f"{preface}\n{text}".strip("\n"), outputs.images(self.card.output), execution.failed)

    def recall(self, card_id: str) -> str:
        """The whole of a long result that this persona was given."""
        known = _long_results.get(self.turn.member, {}).get(card_id)
        message = self._chat.transcript.get(known.message) if known else None
        if known is None or message is None:
            raise Refusal(f"There is no long result {card_id!r} of yours. Check the id, or call its tool again.")
        if known.beyond_schema:
            self.check_access()
        return _whole_text(next(card for card in message.tool_calls if card.id == card_id))

    def _first_page(self) -> str:
        whole = _whole_text(self.card)
        if (opening := pages.opening(whole, self.card.id)) != whole:
            known = _LongResult(self.turn.message.id, self._beyond_schema)
            _long_results.setdefault(self.turn.member, {})[self.card.id] = known
        return opening

    def check_still_allowed(self) -> None:
        """The level may have been lowered while the call waited or ran."""
        if self._beyond_schema:
            self.check_access()
        elif self._chat.access == "off":
            raise Refusal('This chat has kernel="off".')

    def check_access(self) -> None:
        self._beyond_schema, access = True, self._chat.access
        if access not in BEYOND_SCHEMA:
            raise Refusal(
                f'This chat has kernel="{access}", which allows only names, types, shapes and columns. '
                "Offer code in your reply for the user to run."
            )
        if access == "ask" and not self._unasked <= set(self._chat.store.state.grants):
            raise Refusal("This has come to need the user's approval while it waited. Call the tool again to ask.")

    def goes_unasked(self, *rights: Right) -> bool:
        granted = self._chat.store.state.grants
        return self._chat.access == "auto" or all(f"{right}:{self.persona}" in granted for right in rights)

    async def permit(self, question: str, yes: str, *rights: Right, code: str = "") -> None:
        """Returns only if the call may go ahead. `code` is what it would run."""
        self.check_access()
        store, grants = self._chat.store, [f"{right}:{self.persona}" for right in rights]
        if not self.goes_unasked(*rights):
            choices = [
                Choice(id="once", label=yes, kind="allow_once"),
                Choice(id="always", label=wording.SHARED["always"], kind="allow_always"),
                Choice(id="reject", label="Reject", kind="reject_once"),
            ]
            self.card.caution = await self._ledger.foresee(code) if code else ""
            self.card.status = "pending"
            approval = Approval(question=question, choices=choices, names_action=True)
            choice = await self.turn.approvals.permit(self.card, approval)
            if choice is None or choice.kind == "reject_once":
                raise Rejected("The user did not allow this. Do not get at it another way; ask what they would like.")
            self.check_access()
            if choice.kind == "allow_always":
                store.update(grants=list(dict.fromkeys([*store.state.grants, *grants])))
        else:
            self._unasked = set(grants)
        self.show(status="in_progress")


def _whole_text(card: ToolCall) -> str:
    return outputs.as_text([part for part in card.output if not isinstance(part, Diff)])


class Tool(Shape):
    """Its fields are the arguments. The model reads its docstring and their descriptions."""

    model_config = ConfigDict(extra="forbid")
    called: ClassVar[str]

    async def carry_out(self, use: ToolUse) -> Result:
        raise NotImplementedError
