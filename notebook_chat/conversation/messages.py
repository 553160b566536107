"""A message: who said it, its parts in the order they happened, and what it took."""

import time
from typing import Annotated, Any, Literal

from pydantic import Field

from ..shape import Shape, new_id
from .changes import Change, Note
from .parts import Attachment, Notice, Part, Question, Text, Thinking, ToolCall

OPEN_STATUSES = ("pending", "in_progress")

Amount = Annotated[float, Field(ge=0, lt=1e18)]


class TokenSplit(Shape):
    """`input` excludes what was read from or written to the cache; `output` includes `thinking`."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None
    thinking: int | None = None


class Charge(Shape):
    """An amount that is not dollars: another currency, or credits."""

    amount: Amount
    unit: str


class Failure(Shape):
    kind: Literal["error", "crash", "sign_in", "not_installed"] = "error"
    message: str
    detail: str = ""  # the agent's last error lines


class Person(Shape):
    id: str
    name: str = ""


class Shared(Shape):
    """What a persona was told about the messages it missed."""

    count: int
    text: str  # empty in a copy that came from a notebook


class SituationNote(Shape):
    """What a persona was told about the kernel and the notebook."""

    summary: str  # "a restart, 2 cells"
    text: str  # empty in a copy that came from a notebook


class Heading(Shape):
    """Everything about a message but its parts. Unknown figures are None, never 0."""

    id: str = Field(default_factory=new_id)
    role: Literal["person", "persona", "system"]
    author: str = ""
    author_id: str = ""  # a person's identity, or the catalog name of a persona's agent
    created: float = Field(default_factory=time.time)
    utc_offset: int | None = Field(default=None, gt=-1440, lt=1440)  # in minutes, where it was seen; None is unknown
    revision: int = Field(default=0, ge=0, lt=2**53)  # grows with every change; the higher one wins a merge
    to: list[str] = []
    reply_to: str | None = None
    unprompted: bool = False  # the agent began this by itself
    steered: list[str] = []  # the replies that this message went into while they were written
    went_next: bool = False  # it was meant to steer one, and could not
    replaced: bool = False  # by an Edit or a Retry, so no persona hears of it
    streaming: bool = False
    shared: Shared | None = None
    situation: SituationNote | None = None
    model: str | None = None
    model_name: str | None = None
    effort: str | None = None
    tokens: int | None = None
    tokens_at_least: bool = False
    token_split: TokenSplit | None = None
    cost: Amount | None = None  # dollars
    cost_basis: Literal["reported", "estimated", "at_least", "simulated"] = "reported"
    charge: Charge | None = None
    seconds: float | None = None
    stop_reason: str | None = None  # ACP's, or "budget", "error", "interrupted", "still_running"
    failure: Failure | None = None
    changes: list[Change] = []
    change_notes: list[Note] = []


class Message(Heading):
    __slots__ = ("_value",)  # outside pydantic's sight, so it is never saved, sent, copied or compared

    parts: list[Part] = []

    @property
    def text(self) -> str:
        """Without any answer that was sent back and then replaced."""
        texts: list[str] = []
        for part in reversed(self.parts):
            if isinstance(part, Text):
                texts.append(part.text)
            elif texts and isinstance(part, Notice) and part.sent_back:
                break
        return "\n\n".join(reversed(texts))

    @property
    def value(self) -> Any:
        """The object that `returns=` asked for."""
        try:
            return object.__getattribute__(self, "_value")
        except AttributeError:
            raise AttributeError(
                "This message has no value. Only a reply that fitted ask(…, returns=SomeType) has one, and it is not "
                "saved or copied with the message. Ask with returns=, or read .text."
            ) from None

    def hold_value(self, value: object) -> None:
        object.__setattr__(self, "_value", value)

    @property
    def thinking(self) -> str | None:
        return "\n\n".join(part.text for part in self.parts if isinstance(part, Thinking)) or None

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def attachments(self) -> list[Attachment]:
        return [part for part in self.parts if isinstance(part, Attachment)]

    @property
    def rank(self) -> tuple[int, bool]:
        """Of two copies the later revision wins, and then the one that holds its results."""
        return self.revision, not any(isinstance(part, ToolCall | Attachment) and part.left_out for part in self.parts)

    def close_open_parts(self) -> list[int]:
        """Close whatever a turn left open. Returns the positions of the parts that changed."""
        changed = []
        for index, part in enumerate(self.parts):
            if isinstance(part, Question) and part.state == "pending":
                part.state = "cancelled"
                changed.append(index)
            elif isinstance(part, ToolCall):
                waiting = part.approval is not None and part.approval.state == "pending"
                if part.approval and waiting:
                    part.approval.state = "cancelled"
                if waiting or part.status in OPEN_STATUSES:
                    part.status, part.note = "cancelled", ""
                    changed.append(index)
        return changed

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        text = self.text
        return f"<Message from {self.author}: {text if len(text) <= 200 else text[:199] + '…'!r}>"
