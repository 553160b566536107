"""Commands of the header menu: conversations, export and saving."""

from typing import Literal

from ..conversation.shape import Shape
from .envelope import Command


class NewChat(Command):
    type: Literal["new_chat"] = "new_chat"


class Rename(Command):
    type: Literal["rename"] = "rename"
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

    type: Literal["list_history"] = "list_history"
    agents: bool = False
    Result = History


class OpenHistory(Command):
    type: Literal["open_history"] = "open_history"
    entry: str


class Delete(Command):
    type: Literal["delete"] = "delete"
    entry: str | None = None  # None is the conversation on show


class Download(Shape):
    name: str
    mime: str
    text: str


class Export(Command):
    type: Literal["export"] = "export"
    format: Literal["md", "html", "json", "ipynb"]
    Result = Download


class Import(Command):
    """One piece of an exported JSON file. Pieces come in order, each once the one before is answered."""

    type: Literal["import"] = "import"
    text: str
    first: bool = True
    last: bool = True


class SetSave(Command):
    type: Literal["set_save"] = "set_save"
    save: Literal["notebook", "local"]
