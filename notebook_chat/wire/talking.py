"""Commands that send, stop and answer, and that manage the roster."""

from pydantic import Field

from ..conversation.controls import Value
from ..conversation.messages import Heading
from ..conversation.parts import Answer, Attachment
from ..shape import Shape, new_id
from .envelope import Command


class Pointer(Shape):
    """Which cell was active."""

    id: str
    number: int


class Send(Command):
    text: str
    # The view chooses it, so that after a reload it can tell whether the message arrived.
    message: str = Field(default_factory=new_id, pattern="^[0-9a-z]{2,32}$")
    active: str | None = None  # this person's active persona
    picked: bool = False  # chosen in the To control for this message, which counts as a mention
    attachments: list[Attachment] = []
    pointer: Pointer | None = None
    as_is: bool = False  # also if a #word is nearly a variable's name
    steers: bool = False  # into the running turn, or else next


class NearMiss(Shape):
    typed: str
    meant: str


class Sending(Shape):
    misses: list[NearMiss] = []  # with any, nothing was sent


class Stop(Command):
    persona: str | None = None  # None stops them all


class Retry(Command):
    """Ask a reply's question again: of the same persona, in place of that reply, or of another."""

    message: str
    to: str | None = None


class Resend(Command):
    """Replace a person's message with new text, for the same personas unless it mentions others."""

    message: str
    text: str
    kept: list[int]  # the positions of the attachments that the editor still shows


class Reach(Shape):
    later: int  # people's messages that would be replaced too
    changing: list[Heading]  # the replies among all that changed something


class CheckReach(Command):
    """What an Edit or a Retry of this message would replace."""

    message: str


class EditQueued(Command):
    """An editor has opened on a waiting message, or has been cancelled."""

    queued: str
    editing: bool


class SaveQueued(Command):
    queued: str
    text: str
    kept: list[int]  # the positions of the attachments that the editor still shows


class SendQueued(Command):
    """Let a held message go."""

    queued: str


class SteerQueued(Command):
    queued: str


class DropQueued(Command):
    queued: str
    seen: str | None = None  # its text, as the person saw it


class AnswerQuestion(Command):
    question: str
    answers: dict[str, Answer] | None  # None declines


class AddPersona(Command):
    """Put a persona on the roster and start it."""

    persona: str


class RemovePersona(Command):
    persona: str


class Activate(Command):
    """The person picked this persona, which joins the roster if need be."""

    persona: str


class Warm(Command):
    """The person turned to the input bar: start this persona if it is on the roster."""

    persona: str
    early = True


class SetOption(Command):
    persona: str
    option: str  # its id
    value: Value


class Log(Shape):
    text: str


class ReadLog(Command):
    persona: str


class SetBudget(Command):
    dollars: float | None
