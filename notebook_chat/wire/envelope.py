"""How commands and events are wrapped on the comm."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from ..conversation.messages import Heading, Message
from ..conversation.parts import Part
from ..shape import Shape
from .calls import AnyCall
from .state import Queued, StaleCell, State


class Command(Shape):
    """Something a view asks for, by the class's name in snake case. Its handler's return type is the answer's."""

    early: ClassVar[bool] = False  # may run before a saved chat has been read in whole


class Envelope(Shape):
    """From a view. It may be sent several times, and is carried out once."""

    view: str
    id: int
    person_id: str
    person_name: str
    command: dict[str, Any]


class Page(Shape):
    messages: list[Message]
    older: int  # how many come before these


class Snapshot(Page):
    seq: int
    state: State


class Add(Shape):
    op: Literal["add"] = "add"
    message: Message


class Revise(Shape):
    op: Literal["revise"] = "revise"
    heading: Heading


class PutPart(Shape):
    op: Literal["part"] = "part"
    message: str
    index: int
    part: Part


class Append(Shape):
    op: Literal["append"] = "append"
    message: str
    index: int
    text: str


class Print(Shape):
    """The last output of a call keeps its start, and goes on with `text`."""

    op: Literal["print"] = "print"
    message: str
    index: int
    kept: int  # in UTF-16 units, as JavaScript counts
    text: str


class Reset(Shape):
    """The transcript is now this page, with `older` messages before it."""

    op: Literal["reset"] = "reset"
    messages: list[Message]
    older: int


class SetState(Shape):
    op: Literal["state"] = "state"
    fields: dict[str, Any]


class SetList(Shape):
    """A list in the state that may be long. Each piece is an item, or the start and end of a slice of the old list."""

    op: Literal["list"] = "list"
    field: Literal["queue", "stale"]
    pieces: list[tuple[int, int] | Queued | StaleCell]


Change = Annotated[Add | Revise | PutPart | Append | Print | Reset | SetState | SetList, Field(discriminator="op")]


class Batch(Shape):
    type: Literal["batch"] = "batch"
    seq: int
    changes: list[Change]


class Outcome(Shape):
    type: Literal["outcome"] = "outcome"
    view: str
    id: int
    result: Any = None
    error: str | None = None


class Receipt(Outcome):
    """The outcome of a browser's word about a call or its cells, which changes nothing that it shows."""


class Working(Shape):
    """The command has arrived and will take a while."""

    type: Literal["working"] = "working"
    view: str
    id: int


class Call(Shape):
    """Asks one browser to do something. It replies with the command `answer_call`."""

    type: Literal["call"] = "call"
    view: str
    call: str  # not `id`: ipykernel remembers every textual id until it sees the answer, which the tap takes
    request: AnyCall = Field(discriminator="type")


class RollCall(Shape):
    """Asks every browser to reply with the command `ping`."""

    type: Literal["roll_call"] = "roll_call"


Event = Batch | Outcome | Working | Call | RollCall
