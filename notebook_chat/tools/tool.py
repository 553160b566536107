"""One call of a kernel tool: its card in the persona's reply, and the approval that it needs."""

from typing import TYPE_CHECKING, Literal

from ..conversation.parts import Choice, ToolCall
from ..engine.turn import Turn
from ..errors import Refusal
from ..kernel import limits, outputs, running
from ..kernel.tools import Result

if TYPE_CHECKING:
    from .kernel_tools import Live

Right = Literal["values", "run", "cells"]


class Rejected(Refusal):
    """The approval on the card already says why."""


class Call:
    def __init__(self, live: "Live", turn: Turn) -> None:
        self._live, self.turn = live, turn
        self.card = ToolCall(title="Kernel tool", status="in_progress")
        self._beyond_schema = False
        self._unasked: set[str] = set()  # the grants that stand in for a card, unless the level does

    def show(self, **changes: object) -> None:
        for name, value in changes.items():
            setattr(self.card, name, value)
        self.turn.reply.put(self.card)

    async def run(self, code: str) -> running.Run:
        return await self._live.runs.run(self.card, code, self.show, self.turn, self.check_access)

    def check_still_allowed(self) -> None:
        """The level may have been lowered while the call waited or ran."""
        if self._beyond_schema:
            self.check_access()
        elif self._live.access == "off":
            raise Refusal('This chat has kernel="off".')

    def check_access(self) -> None:
        self._beyond_schema = True
        if not self._live.beyond_schema:
            raise Refusal(
                f'This chat has kernel="{self._live.access}", which allows only names, types, shapes and columns. '
                "Offer code in your reply for the user to run."
            )
        if self._live.access == "ask" and not self._unasked <= set(self._live.grants):
            raise Refusal("This has come to need the user's approval while it waited. Call the tool again to ask.")

    async def permit(self, question: str, yes: str, *rights: Right) -> None:
        """Returns only if the call may go ahead."""
        self.check_access()
        live, persona = self._live, self.turn.member.name
        grants = [f"{right}:{persona}" for right in rights]
        if live.access == "ask" and not set(grants) <= set(live.grants):
            choices = [
                Choice(id="once", label=yes, kind="allow_once"),
                Choice(id="always", label="Always in this chat", kind="allow_always"),
                Choice(id="reject", label="Reject", kind="reject_once"),
            ]
            self.card.status = "pending"
            choice = await self.turn.requests.permit(self.card, question, choices)
            if choice is None or choice.kind == "reject_once":
                raise Rejected("The user did not allow this. Do not get at it another way; ask what they would like.")
            self.check_access()
            if choice.kind == "allow_always":
                live.grant(grants)
        else:
            self._unasked = set(grants)
        self.show(status="in_progress")


def result_of(run: running.Run, preface: str = "") -> Result:
    parts = outputs.as_parts(run.outputs)
    text = outputs.as_text(parts, limits.RESULT_CHARS) or "It ran, with no output."
    return Result(f"{preface}\n{text}".strip("\n"), outputs.images(parts), run.failed)
