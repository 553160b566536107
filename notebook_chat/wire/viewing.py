"""Commands that connect a view and read the transcript."""

from typing import Any, Literal

from ..conversation.shape import Shape
from .envelope import Command, Page, Snapshot


class Hello(Command):
    type: Literal["hello"] = "hello"
    notebook: str | None = None  # the open document's path, where the host lets the view reach it
    shared: bool = False  # browsers share that document (jupyter-collaboration)
    Result = Snapshot
    early = True


class Position(Shape):
    seq: int
    known: bool  # False if the kernel had given this view up for gone


class Ping(Command):
    type: Literal["ping"] = "ping"
    Result = Position
    early = True


class Bye(Command):
    type: Literal["bye"] = "bye"
    early = True


class AnswerCall(Command):
    type: Literal["answer_call"] = "answer_call"
    call: str
    result: Any = None
    error: str | None = None
    early = True


class Older(Command):
    """The page before a message."""

    type: Literal["older"] = "older"
    before: str
    Result = Page


class Around(Command):
    """A message with its neighbours, to show a search hit without loading everything after it."""

    type: Literal["around"] = "around"
    message: str
    Result = Page


class Hit(Shape):
    message: str
    author: str
    created: float
    excerpt: str


class Hits(Shape):
    hits: list[Hit]  # newest first, at most 50
    total: int


class Search(Command):
    type: Literal["search"] = "search"
    query: str
    Result = Hits


class CloseBanner(Command):
    type: Literal["close_banner"] = "close_banner"
    banner: str
    action: int | None = None  # its position


class Source(Shape):
    text: str


class LoadMaths(Command):
    """The maths renderer is as large as the rest of the view, so it is fetched on first use."""

    type: Literal["load_maths"] = "load_maths"
    Result = Source
    early = True
