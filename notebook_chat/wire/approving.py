"""Commands that answer an approval, and end what it allowed."""

from ..shape import Shape
from .envelope import Command


class Approve(Command):
    approval: str
    choice: str
    code: str | None = None  # to be used in place of the agent's
    reason: str = ""  # for a rejection
    excluded: list[str] = []  # approvals that this person is typing an answer to, which go on waiting


class Caution(Shape):
    text: str


class CheckCode(Command):
    """What code that is being edited may do beyond Undo. Nothing runs."""

    code: str


class EndAllowance(Command):
    """Take back "Allow for this turn"."""

    message: str


class AnswerLink(Command):
    """The person has opened an agent's sign-in link, or put it away."""

    link: str
    opened: bool
