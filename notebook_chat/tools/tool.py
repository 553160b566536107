"""What a kernel tool is, and one use of it: its card in the persona's reply, and the approval that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

from pydantic import ConfigDict

from ..conversation.parts import BEYOND_SCHEMA, Approval, Diff, Image, Text, ToolCall
from ..engine.allowance import Right
from ..engine.approvals import Need
from ..engine.member import Member
from ..engine.turn import Turn
from ..errors import Refusal
from ..hosts.runs.execution import Execution
from ..kernel import modules, outputs, variables
from ..kernel.run_log import run_log
from ..shape import Shape
from ..undo.ledger import Ledger
from ..undo.variables import outside
from . import choices, pages
from .code_runs import CodeRuns
from .open_notebook import OpenNotebook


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
        self._allowance, self._runs_on_allowance = turn.approvals.allowance, False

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
        check = partial(self._check_start, execution.source, preface)
        await self._runs.run(self.card, execution, self.show, self.turn, check)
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
        """Whatever its code is."""
        lacking = self._lacking(rights)
        return "run" not in lacking and self._allowance.rights.issuperset(lacking)

    async def permit(self, question: str, yes: str, *rights: Right, code: str = "", editable: bool = False) -> None:
        """Returns only if the call may go ahead. `code` is what it would run.

        With `editable`, the person may change the card's code, so the caller must go on with `card.code`.
        """
        self.check_access()
        objection = ""
        if "run" in self._lacking(rights):
            objection = await _objection_to(code)
            self.check_access()
        if lacking := self._lacking(rights):
            if self._allowance.rights.issuperset(lacking) and not objection:
                self.card.allowed_for_turn = True
            else:
                approval = Approval(
                    question=question,
                    choices=choices.offered(yes, rights),
                    names_action=True,
                    takes_reason=True,
                    editable=editable,
                )
                await self._ask(approval, rights, code, Need(lacking, objection))
        if not self.card.approval:
            self._unasked = {self._grant(right) for right in rights if right not in lacking}
            self._runs_on_allowance = "run" in lacking
        self.show(status="in_progress")

    async def _ask(self, approval: Approval, rights: Sequence[Right], code: str, need: Need) -> None:
        card, store = self.card, self._chat.store
        card.caution = await self._ledger.foresee(code) if code else ""
        if self._allowance.rights.issuperset(need.rights):  # which may have been granted just now
            if not need.objection:
                card.allowed_for_turn = True
                return
            approval.ask_again(need.objection)
        card.status, card.allowed_for_turn = "pending", False
        choice = await self.turn.approvals.permit(card, approval, need=need)
        if approval.state != "allowed":
            raise Rejected(choices.rejection(approval))
        self.check_access()
        if choice and choice.kind == "allow_always":
            store.update(grants=list(dict.fromkeys([*store.state.grants, *map(self._grant, rights)])))
        if approval.edited and "run" in rights:
            self.show(status="in_progress")
            card.caution = await self._ledger.foresee(card.code)

    def _check_start(self, source: str, preface: str) -> None:
        """Just before code runs. Other code may have given its names new meanings since it was looked at."""
        self.check_access()
        if not self._runs_on_allowance or not self._lacking(["run"]):
            return
        if "run" not in self._allowance.rights or outside.way_out(source, variables.namespace()):
            self.card.allowed_for_turn = False
            said = "The code was not run: it has come to need the user's approval while it waited. Run it again to ask."
            raise Refusal(f"{preface} {said}".strip())

    def _lacking(self, rights: Sequence[Right]) -> list[Right]:
        """Those that neither the level nor an "Always in this chat" gives."""
        granted = self._chat.store.state.grants
        return [] if self._chat.access == "auto" else [right for right in rights if self._grant(right) not in granted]

    def _grant(self, right: Right) -> str:
        return f"{right}:{self.persona}"


async def _objection_to(code: str) -> str:
    try:
        way = await variables.looking(lambda: outside.way_out(code, variables.namespace()))
    except Refusal:
        way = outside.UNCHECKED
    return way and f"Asking again, because this code {way}."


def _whole_text(card: ToolCall) -> str:
    """An edit is told here, so that it counts towards a page."""
    return choices.with_edit(card, outputs.as_text([part for part in card.output if not isinstance(part, Diff)]))


class Tool(Shape):
    """Its fields are the arguments. The model reads its docstring and their descriptions."""

    model_config = ConfigDict(extra="forbid")
    called: ClassVar[str]

    async def carry_out(self, use: ToolUse) -> Result:
        raise NotImplementedError
