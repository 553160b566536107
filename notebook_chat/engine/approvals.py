"""The approvals and questions that a turn is waiting on."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from ..conversation.parts import Answer, Approval, Choice, Diff, Question, ToolCall
from ..conversation.reply import Reply
from ..errors import Refusal
from ..limits import REASON_CHARS
from .allowance import Allowance, Right
from .answers import checked


@dataclass(frozen=True)
class PermissionRequest:
    """What an `approve` function is asked about."""

    persona: str
    title: str
    kind: str  # "edit", "execute", "read", …
    input: str  # the command or code
    paths: list[str]
    diffs: list[Diff]
    arguments: dict[str, str] = field(default_factory=dict)  # a command's others, such as "cwd"
    caution: str = ""  # what it may do that cannot be undone


@dataclass(frozen=True)
class Decision:
    """A person's answer to an approval."""

    choice: str
    person: str
    code: str | None = None  # in place of the agent's
    reason: str = ""
    excluded: Collection[str] = ()  # other approvals, which go on waiting whatever this allows


class Need(NamedTuple):
    """What a step of one of our tools lacks."""

    rights: Collection[Right]
    objection: str  # why an allowance would not cover it


class _Waiter(NamedTuple):
    part: ToolCall | Question
    answered: asyncio.Event
    need: Need | None


Approver = Callable[[PermissionRequest], Awaitable[bool]]

_NOBODY = "Nobody was there to answer. In a script, pass approve= to decide."


class Approvals:
    def __init__(
        self,
        reply: Reply,
        approver: Approver | None,
        allowance: Allowance,
        unattended: Callable[[], Awaitable[None]],
        changed: Callable[[], None],
    ) -> None:
        self._reply, self._approver, self._unattended, self._changed = reply, approver, unattended, changed
        self.allowance = allowance
        self.waiting: dict[str, _Waiter] = {}
        self._closed = False

    async def permit(
        self, call: ToolCall, approval: Approval, refusal: str | None = None, need: Need | None = None
    ) -> Choice | None:
        """Show `call` with an approval, and wait for it. None means that nothing was chosen."""
        # A card shows one approval at a time.
        while earlier := next((answered for part, answered, _ in self.waiting.values() if part is call), None):
            await earlier.wait()
            await asyncio.sleep(0)
        call.approval, choices = approval, approval.choices

        def decide(allowed: bool, reason: str) -> None:
            # Never a lasting choice on someone's behalf: with no one-off choice, the request is cancelled.
            kind = "allow_once" if allowed else "reject_once"
            choice = next((choice for choice in choices if choice.kind == kind and not choice.for_turn), None)
            approval.state = "allowed" if allowed and choice else "rejected"
            approval.chosen, approval.reason = choice.id if choice else None, reason

        async def stand_in() -> None:
            if refusal:
                outcome = False, refusal
            elif self._approver:
                outcome = await self._ask_approver(self._approver, call)
            else:
                await self._unattended()
                outcome = False, _NOBODY
            if approval.state == "pending":
                decide(*outcome)

        await self._wait(approval, call, stand_in, need)
        return next((choice for choice in choices if choice.id == approval.chosen), None)

    async def inquire(self, question: Question) -> None:
        async def stand_in() -> None:
            await self._unattended()
            if question.state == "pending":
                question.state = "declined"

        await self._wait(question, question, stand_in)

    def check(self, approval_id: str, decision: Decision) -> ToolCall:
        """The call that it would settle. Refuses a decision that does not fit."""
        call = self.waiting[approval_id].part
        if not isinstance(call, ToolCall) or not (approval := call.approval):
            raise Refusal("That is not an approval.")
        allows = _chosen(approval, decision).kind.startswith("allow")
        if approval.state != "pending" and (decision.reason or decision.code is not None):
            raise Refusal("That has already been answered.")
        if decision.reason and allows:
            raise Refusal("A reason goes only with a rejection.")
        if len(decision.reason) > REASON_CHARS:
            raise Refusal(f"A reason can have {REASON_CHARS:,} characters. Shorten it, and send the rest as a message.")
        if decision.code is not None:
            if not (allows and approval.editable):
                raise Refusal("Edited code cannot go with that answer.")
            if not decision.code.strip():
                raise Refusal("The edited code is empty. Type some, or reject the step.")
        return call

    def approve(self, approval_id: str, decision: Decision) -> None:
        call, waiter = self.check(approval_id, decision), self.waiting[approval_id]
        if not (approval := call.approval) or approval.state != "pending":
            return
        choice = _chosen(approval, decision)
        approval.state = "allowed" if choice.kind.startswith("allow") else "rejected"
        approval.chosen, approval.by, approval.reason = choice.id, decision.person, decision.reason
        if decision.code not in (None, call.code):
            call.replace_code(decision.code or "")
            approval.edited, call.caution = True, ""
        if choice.for_turn and waiter.need:
            self.allowance.grant(waiter.need.rights)
            self._apply_allowance(decision.excluded)
        for asked, other in self.waiting.items():  # in the order that they came
            if asked == approval_id or (isinstance(other.part, ToolCall) and other.part.allowed_for_turn):
                other.answered.set()

    def _apply_allowance(self, excluded: Collection[str]) -> None:
        """Steps that wait are part of the turn, and fare as they would have a moment later."""
        for call, _, need in self.waiting.values():
            if not (isinstance(call, ToolCall) and need and self.allowance.rights.issuperset(need.rights)):
                continue
            if (approval := call.approval) and approval.state == "pending":
                if need.objection:
                    approval.ask_again(need.objection)
                    self._reply.put(call)
                elif approval.id not in excluded:
                    approval.state, call.approval, call.allowed_for_turn = "allowed", None, True

    def answer(self, question_id: str, answers: dict[str, Answer] | None, person: str) -> None:
        question, answered, _ = self.waiting[question_id]
        if isinstance(question, Question) and question.state == "pending":
            if answers is not None:
                given = {entry.name: checked(entry, answers.get(entry.name)) for entry in question.fields}
                question.answers = {name: value for name, value in given.items() if value is not None}
            question.state, question.by = "declined" if answers is None else "answered", person
            answered.set()

    def cancel(self) -> None:
        self._closed = True
        for waiter in self.waiting.values():
            waiter.answered.set()

    async def _wait(
        self,
        asked: Approval | Question,
        part: ToolCall | Question,
        stand_in: Callable[[], Awaitable[None]],
        need: Need | None = None,
    ) -> None:
        answered = asyncio.Event()
        self.waiting[asked.id] = _Waiter(part, answered, need)
        self._reply.put(part)
        self._changed()
        standing_in = asyncio.ensure_future(stand_in())
        standing_in.add_done_callback(lambda _: answered.set())
        try:
            if not self._closed:
                await answered.wait()
        finally:
            standing_in.cancel()
            del self.waiting[asked.id]
            if asked.state == "pending":
                asked.state = "cancelled"
            self._reply.put(part)
            self._changed()

    async def _ask_approver(self, approver: Approver, call: ToolCall) -> tuple[bool, str]:
        author = self._reply.message.author
        diffs = [part for part in call.output if isinstance(part, Diff)]
        request = PermissionRequest(
            author, call.title, call.kind, call.input, call.paths, diffs, call.arguments, call.caution
        )
        try:
            return await approver(request), "Decided by the approve function."
        except Exception as error:
            return False, f"The approve function raised {type(error).__name__}: {error}"


def _chosen(approval: Approval, decision: Decision) -> Choice:
    if choice := next((choice for choice in approval.choices if choice.id == decision.choice), None):
        return choice
    raise Refusal("That is not one of the choices.")
