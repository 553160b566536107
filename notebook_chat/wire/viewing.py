"""Commands that connect a view and read the transcript."""

from typing import Any, Literal

from pydantic import Field

from ..shape import Shape
from .envelope import Command


class Hello(Command):
    notebook: str | None = None  # the open document's path, where the host lets the view reach it
    shared: bool = False  # browsers share that document (jupyter-collaboration)
    utc_offset: int | None = Field(default=None, gt=-1440, lt=1440)  # in minutes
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


class LinkedFile(Shape):
    name: str
    on_server: str | None = None  # its path among Jupyter's files
    data: str = ""  # otherwise its content, as base64


class OpenFile(Command):
    """One that a reply links to."""

    address: str
    in_jupyter: bool  # the browser can open Jupyter's files


class Source(Shape):
    text: str


class LoadScript(Command):
    """What draws maths and charts is larger than the rest of the view, so it is fetched on first use."""

    name: Literal["maths", "languages", "charts", "frame", "vega", "plotly", "bokeh"]
    early = True
