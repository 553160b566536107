"""Commands of the header menu: conversations, export and saving."""

from typing import Literal

from ..shape import Shape
from .envelope import Command


class NewChat(Command):
    pass


class Rename(Command):
    title: str


class HistoryEntry(Shape):
    id: str
    source: Literal["chat", "unclaimed", "agent"]  # this chat's, another cell's that no cell claims, or an agent's own
    title: str
    updated: float | None
    messages: int | None = None
    persona: str | None = None  # whose session it is
    deletable: bool = True


class History(Shape):
    entries: list[HistoryEntry]
    problems: list[str] = []


class ListHistory(Command):
    """Our own conversations come at once. The agents' sessions need the agents started, so are asked for apart."""

    agents: bool = False


class OpenHistory(Command):
    entry: str


class Delete(Command):
    entry: str | None = None  # None is the conversation on show


class Download(Shape):
    name: str
    mime: str
    text: str


class Export(Command):
    format: Literal["md", "html", "json", "ipynb"]


class Import(Command):
    """One piece of an exported JSON file. Pieces come in order, each once the one before is answered."""

    text: str
    first: bool = True
    last: bool = True


class SetSave(Command):
    save: Literal["notebook", "local"]
