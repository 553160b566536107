"""A message that has yet to reach its personas."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ..shape import Frozen, new_id
from .messages import Person
from .parts import Attachment
from .texts import encodable

Steer = Literal["wanted", "underway", "missed"]


class Outgoing(Frozen):
    text: Annotated[str, BeforeValidator(encodable)]
    to: Sequence[str]
    author: Person
    attachments: Sequence[Attachment] = []
    names: Sequence[str] | None = None  # those that count as its address; None for all, as in typed text
    # The rest holds only while the kernel lives.
    id: str = Field(default_factory=new_id, exclude=True)
    again: str | None = Field(default=None, exclude=True)  # a question that is already in the transcript
    awaited: bool = Field(default=False, exclude=True)  # Python is waiting for the replies, so it cannot be held
    steer: Steer | None = Field(default=None, exclude=True)  # it is to go into the running turn, or else next
    held: bool = Field(default=False, exclude=True)
    awaits_setup: bool = Field(default=False, exclude=True)  # it is held only until an install or a sign-in
    editor: str | None = Field(default=None, exclude=True)  # whoever is editing it
    problem: str = Field(default="", exclude=True)  # why it could not go
