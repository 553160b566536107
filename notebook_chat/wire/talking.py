"""Commands that send, stop and answer, and that manage the roster."""

from typing import Literal

from ..conversation.controls import Value
from ..conversation.parts import Answer, Attachment
from ..conversation.shape import Shape
from .envelope import Command


class Send(Command):
    type: Literal["send"] = "send"
    text: str
    active: str | None = None  # this person's active persona
    picked: bool = False  # chosen in the To control for this message, which counts as a mention
    attachments: list[Attachment] = []


class Stop(Command):
    type: Literal["stop"] = "stop"
    persona: str | None = None  # None stops them all


class Retry(Command):
    """Ask a reply's question again: of the same persona, or of another."""

    type: Literal["retry"] = "retry"
    message: str
    to: str | None = None


class Resend(Command):
    """Send a person's message again with new text, to the same personas unless it mentions others."""

    type: Literal["resend"] = "resend"
    message: str
    text: str
    kept: list[int]  # the positions of the attachments that the editor still shows


class EditQueued(Command):
    """An editor has opened on a waiting message, or has been cancelled."""

    type: Literal["edit_queued"] = "edit_queued"
    queued: str
    editing: bool


class SaveQueued(Command):
    type: Literal["save_queued"] = "save_queued"
    queued: str
    text: str
    kept: list[int]  # the positions of the attachments that the editor still shows


class SendQueued(Command):
    """Let a held message go."""

    type: Literal["send_queued"] = "send_queued"
    queued: str


class DropQueued(Command):
    type: Literal["drop_queued"] = "drop_queued"
    queued: str


class Approve(Command):
    type: Literal["approve"] = "approve"
    approval: str
    choice: str


class AnswerQuestion(Command):
    type: Literal["answer_question"] = "answer_question"
    question: str
    answers: dict[str, Answer] | None  # None declines


class AddPersona(Command):
    """Put a persona on the roster and start it."""

    type: Literal["add_persona"] = "add_persona"
    persona: str


class RemovePersona(Command):
    type: Literal["remove_persona"] = "remove_persona"
    persona: str


class Activate(Command):
    """The person picked this persona, which joins the roster if need be."""

    type: Literal["activate"] = "activate"
    persona: str


class Warm(Command):
    """The person turned to the input bar: start this persona if it is on the roster."""

    type: Literal["warm"] = "warm"
    persona: str
    early = True


class SetOption(Command):
    type: Literal["set_option"] = "set_option"
    persona: str
    option: str  # its id
    value: Value


class Log(Shape):
    text: str


class ReadLog(Command):
    type: Literal["read_log"] = "read_log"
    persona: str
    Result = Log


class SetBudget(Command):
    type: Literal["set_budget"] = "set_budget"
    dollars: float | None
