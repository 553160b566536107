"""The approvals and questions that a turn is waiting on."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ..conversation.parts import Answer, Approval, Choice, Diff, Question, ToolCall
from ..conversation.reply import Reply
from ..errors import Refusal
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


Approver = Callable[[PermissionRequest], Awaitable[bool]]

_NOBODY = "Nobody was there to answer. In a script, pass approve= to decide."


class Approvals:
    def __init__(
        self,
        reply: Reply,
        approver: Approver | None,
        unattended: Callable[[], Awaitable[None]],
        changed: Callable[[], None],
    ) -> None:
        self._reply, self._approver, self._unattended, self._changed = reply, approver, unattended, changed
        self.waiting: dict[str, tuple[ToolCall | Question, asyncio.Event]] = {}
        self._closed = False

    async def permit(self, call: ToolCall, approval: Approval, refusal: str | None = None) -> Choice | None:
        """Show `call` with an approval, and wait for it. None means cancelled."""
        # A card shows one approval at a time.
        while earlier := next((answered for part, answered in self.waiting.values() if part is call), None):
            await earlier.wait()
            await asyncio.sleep(0)
        call.approval, choices = approval, approval.choices

        def decide(allowed: bool, reason: str) -> None:
            # Never a lasting choice on someone's behalf: with no one-off choice, the request is cancelled.
            kind = "allow_once" if allowed else "reject_once"
            choice = next((choice for choice in choices if choice.kind == kind), None)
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

        await self._wait(approval, call, stand_in)
        return next((choice for choice in choices if choice.id == approval.chosen), None)

    async def inquire(self, question: Question) -> None:
        async def stand_in() -> None:
            await self._unattended()
            if question.state == "pending":
                question.state = "declined"

        await self._wait(question, question, stand_in)

    def approve(self, approval_id: str, choice_id: str, person: str) -> None:
        call, answered = self.waiting[approval_id]
        approval = call.approval if isinstance(call, ToolCall) else None
        choice = next((c for c in approval.choices if c.id == choice_id), None) if approval else None
        if approval is None or choice is None:
            raise Refusal("That is not one of the choices.")
        if approval.state == "pending":
            approval.state = "allowed" if choice.kind.startswith("allow") else "rejected"
            approval.chosen, approval.by = choice.id, person
            answered.set()

    def answer(self, question_id: str, answers: dict[str, Answer] | None, person: str) -> None:
        question, answered = self.waiting[question_id]
        if isinstance(question, Question) and question.state == "pending":
            if answers is not None:
                given = {entry.name: checked(entry, answers.get(entry.name)) for entry in question.fields}
                question.answers = {name: value for name, value in given.items() if value is not None}
            question.state, question.by = "declined" if answers is None else "answered", person
            answered.set()

    def cancel(self) -> None:
        self._closed = True
        for _, answered in self.waiting.values():
            answered.set()

    async def _wait(
        self, asked: Approval | Question, part: ToolCall | Question, stand_in: Callable[[], Awaitable[None]]
    ) -> None:
        answered = asyncio.Event()
        self.waiting[asked.id] = part, answered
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
