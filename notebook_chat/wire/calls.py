"""What the kernel can ask a browser to do. js/src/hosts carries these out."""

import base64
import gzip
from typing import Any, ClassVar, Literal

from pydantic import field_serializer

from ..conversation.parts import CellPlace, CellState
from ..shape import Shape


class BrowserCall(Shape):
    """`Result` is the shape of the answer."""

    Result: ClassVar[Any]


class SavedIn(Shape):
    path: str | None  # the open notebook's, from which the kernel learns of a rename
    lacking: bool = False  # the backup no longer has the page, so nothing was written


class PageStamp(Shape):
    stamp: str
    count: int  # of messages


class SavePage(BrowserCall):
    """Write one page of the chat into the open notebook, and into the browser's backup."""

    type: Literal["save"] = "save"
    cache: str  # the backup's name
    keep: bool  # the backup
    anchor: str | None
    id: str
    key: str
    mark: str  # of its journal, by which backups under earlier names are known
    cell: str | None  # that makes the chat, whose metadata is given the id
    order: int  # among that cell's chats
    widgets: list[str]
    metadata: dict[str, Any] | None  # the notebook's. None as a value removes the entry
    page: int
    count: int
    stamp: PageStamp
    data: dict[str, Any] | None  # None takes it from the backup
    Result = SavedIn

    @field_serializer("data", when_used="json-unless-none")
    def _pack(self, data: dict[str, Any]) -> dict[str, Any]:
        """HTML and LaTeX say again what the record does, so they travel gzipped, as base64."""
        return data | {
            mime: base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
            for mime, text in data.items()
            if mime.startswith("text/")
        }


class BackedUp(Shape):
    pages: list[tuple[int, PageStamp]] = []


class ListBackup(BrowserCall):
    type: Literal["list_backup"] = "list_backup"
    cache: str
    Result = BackedUp


class Recalled(Shape):
    record: Any


class RecallPage(BrowserCall):
    type: Literal["recall"] = "recall"
    cache: str
    page: int
    Result = Recalled


class Cells(Shape):
    cells: list[Any]  # in the notebook's format


class SomeCells(Shape):
    cells: list[dict[str, Any]]  # in the notebook's format, each with its `number`, and `more` if its source goes on
    total: int


class ReadCells(BrowserCall):
    """As many of these cells as fit in one answer: the one with `id`, or else those from `start` to `end`."""

    type: Literal["read_cells"] = "read_cells"
    id: str | None = None
    start: int = 1
    end: int = 0
    outputs: Literal["kinds", "text", "images"] = "kinds"
    folded: bool = True  # long data URLs in a source give way to a mark
    offset: int = 0  # into the source: the `more` of the last answer
    Result = SomeCells


class ListCells(BrowserCall):
    """With no outputs, and with source and metadata only for those that make a chat."""

    type: Literal["list_cells"] = "list_cells"
    Result = Cells


class Added(Shape):
    id: str
    place: CellPlace


TOP = ""  # in place of a cell's id


class AddCell(BrowserCall):
    """Under the first of `under` that exists, or else at the end. Or at the `TOP`."""

    type: Literal["add_cell"] = "add_cell"
    source: str
    kind: str
    under: list[str | None]
    run: bool
    Result = Added


class Changed(Shape):
    done: bool  # False if the cell no longer holds what is expected


class DropBackups(BrowserCall):
    """For a browser that is not given the pages that would take their place."""

    type: Literal["drop_backups"] = "drop_backups"
    id: str
    mark: str
    conversations: list[str] | None  # None for any
    Result = Changed


Hindrance = Literal["editable", "deletable", "chat", "running", "too_large"]  # the first two are keys of its metadata


class Taken(Shape):
    """A cell as it was just before it was changed. Its source is there only if the kernel did not know it."""

    state: CellState
    contents: str | None  # JSON: outputs, count, attachments and trust. None if there are none, or no room for them


class Stepped(Changed):
    hindrance: Hindrance | None = None
    old: Taken | None = None
    place: CellPlace | None = None  # where it has been moved to


class CellStep(BrowserCall):
    id: str
    expected: str
    number: int | None  # where it is expected, if that matters
    chat: str | None  # the id of the chat's own cell
    room: int  # for `Taken.contents`, in bytes
    trial: bool = False  # only say what would happen
    Result = Stepped


class ReplaceCell(CellStep):
    type: Literal["replace_cell"] = "replace_cell"
    source: str | None  # None deletes the cell


class MoveCell(CellStep):
    type: Literal["move_cell"] = "move_cell"
    under: str | None  # None is the top


class CellSwap(Shape):
    """Where both states have the same source and type, a cell that is there keeps whatever it holds."""

    id: str
    expected: CellState
    wanted: CellState
    contents: str | None  # what `wanted.digest` stands for, if that is still kept
    held: str | None  # a digest whose contents need not be sent again
    overwrite: bool


class CellShift(Shape):
    """A cell comes, goes or moves. None is out of the notebook."""

    id: str
    start: CellPlace | None
    end: CellPlace | None
    past: list[str]  # cells that belong above it, though `end` may not know of them


class Swapped(Shape):
    """With a conflict or a hindrance, nothing was touched."""

    conflicts: list[str] = []
    hindrances: dict[str, Hindrance] = {}
    replaced: dict[str, Taken] = {}
    starts: list[CellPlace | None] = []  # where each shift found its cell, if it took it from there
    bare: list[str] = []  # cells that had to do without their contents


class SwapCells(BrowserCall):
    """Undo or Redo, of all these cells or of none. The shifts are played in order, as each rests on the last."""

    type: Literal["swap_cells"] = "swap_cells"
    cells: list[CellSwap]
    shifts: list[CellShift]
    chat: str | None
    room: int
    trial: bool
    Result = Swapped


class RunCell(BrowserCall):
    """The browser sends `begin_call` first, and answers once the run has settled."""

    type: Literal["run_cell"] = "run_cell"
    id: str
    expected: str
    number: int | None
    mark: str  # goes with the request, so that the kernel knows it from the person's own
    Result = Changed


class SetOutputs(BrowserCall):
    type: Literal["set_outputs"] = "set_outputs"
    id: str
    expected: str
    outputs: list[Any]
    Result = Changed


CellCall = ReadCells | ListCells | AddCell | ReplaceCell | MoveCell | SwapCells | RunCell | SetOutputs
AnyCall = SavePage | ListBackup | RecallPage | DropBackups | CellCall
