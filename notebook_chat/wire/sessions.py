"""Commands of the header menu: conversations, export and saving."""

from typing import Literal

from ..shape import Shape
from .envelope import Command

# Whose a conversation is: this chat's, another cell's, that of a cell which has gone, another notebook's, an agent's.
Source = Literal["chat", "cell", "unclaimed", "elsewhere", "agent"]


class NewChat(Command):
    pass


class Rename(Command):
    title: str


class HistoryEntry(Shape):
    id: str
    source: Source
    title: str
    updated: float | None
    messages: int | None = None
    persona: str | None = None  # whose session it is
    notebook: str | None = None  # where it is from, if not from this one
    notebook_gone: bool = False
    in_use: bool = False  # another chat is open, and shows it
    deletable: bool = True


class History(Shape):
    entries: list[HistoryEntry]
    problems: list[str] = []


class ListHistory(Command):
    """Our own conversations come at once. The agents' sessions need the agents started, so are asked for apart."""

    agents: bool = False


class SearchHistory(Command):
    """In the titles and messages of other notebooks' conversations. With no words, it lists them."""

    query: str


class OpenHistory(Command):
    entry: str


class Delete(Command):
    entry: str | None = None  # None is the conversation on show
    seen: str | None = None  # the id that it had when the person was asked


class Download(Shape):
    name: str
    mime: str
    text: str


class Export(Command):
    format: Literal["md", "html", "json", "ipynb"]
    entry: str | None = None  # of History. None is the conversation on show


class Import(Command):
    """One piece of an exported JSON file. Pieces come in order, each once the one before is answered."""

    text: str
    first: bool = True
    last: bool = True


class SetSave(Command):
    save: Literal["notebook", "local"]
