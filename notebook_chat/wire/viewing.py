"""Commands that connect a view and read the transcript."""

from typing import Any, Literal

from ..shape import Shape
from .envelope import Command


class Hello(Command):
    notebook: str | None = None  # the open document's path, where the host lets the view reach it
    shared: bool = False  # browsers share that document (jupyter-collaboration)
    early = True


class Showing(Command):
    views: int
    early = True


class NotebookChanged(Command):
    """The open document has been saved, renamed or reverted."""

    notebook: str
    early = True


class CellsChanged(Command):
    """Since the report `base`, the `removed` cells from `start` on have given way to those `added`."""

    base: int  # 0 in a report of the whole notebook
    version: int
    start: int
    removed: int
    added: list[tuple[str, int, bool]]  # each one's id, the digest of its source, and whether it is code
    early = True


class Position(Shape):
    seq: int
    known: bool  # False if the kernel had given this view up for gone


class Ping(Command):
    early = True


class Bye(Command):
    early = True


class AnswerCall(Command):
    call: str
    result: Any = None
    error: str | None = None
    early = True


class Older(Command):
    """The page before a message."""

    before: str


class Around(Command):
    """A message with its neighbours, to show a search hit without loading everything after it."""

    message: str


class Hit(Shape):
    message: str
    author: str
    created: float
    excerpt: str


class Hits(Shape):
    hits: list[Hit]  # newest first, at most 50
    total: int


class Search(Command):
    query: str


class CloseBanner(Command):
    banner: str
    action: int | None = None  # its position


class Source(Shape):
    text: str


class LoadScript(Command):
    """What draws maths and charts is larger than the rest of the view, so it is fetched on first use."""

    name: Literal["maths", "languages", "charts", "frame", "vega", "plotly", "bokeh"]
    early = True
