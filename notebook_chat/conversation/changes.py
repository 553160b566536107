"""What a turn changed. A `Change` is saved and may reach an agent, so it holds no value. A `Detail` is never either."""

from collections.abc import Sequence
from typing import Literal, Self

from ..shape import Frozen, Shape
from .parts import Diff

ChangeKind = Literal["variable", "cell", "file"]

FREED = "The backups were cleared."


class Fact(Frozen):
    """A few words of a summary: names, types, shapes and counts."""

    text: str
    names: Sequence[str] = []  # follow the text, as code
    loss: bool = False

    def __str__(self) -> str:
        return f"{self.text} {', '.join(self.names)}".strip()


class Change(Frozen):
    id: str  # within its reply
    kind: ChangeKind
    name: str
    facts: Sequence[Fact] = []
    obstacle: str = ""  # why it cannot be undone
    undone: bool = False
    scanned: bool = False  # seen only by a scan of the folder, so it may be someone else's, and goes back only alone
    has_detail: bool = False
    cell_id: str | None = None  # if it is a cell

    @property
    def summary(self) -> str:
        return " · ".join(map(str, self.facts))

    @property
    def undoable(self) -> bool:
        return not self.obstacle

    def freed(self) -> Self:
        return self.but(obstacle=self.obstacle or FREED, has_detail=False)

    def __repr__(self) -> str:
        state = " (undone)" if self.undone else " (cannot be undone)" if self.obstacle else ""
        what = self.name if self.kind == "cell" else f"{self.kind} {self.name}"
        return f"<Change of {what}: {self.summary}{state}>"


class Note(Frozen):
    """What a reply's changes leave out."""

    text: str
    routine: bool = False  # worth saying only beside a change

    def __str__(self) -> str:
        return self.text


class Pair(Shape):
    """One value of a row. None is for a side that lacks it, and equal sides are there for orientation."""

    old: str | None = None
    new: str | None = None


class Row(Shape):
    label: str
    fate: Literal["changed", "removed", "added"]
    values: list[Pair]


class Detail(Shape):
    """What a change opens to: the first rows that differ, or a diff of text."""

    label: str = ""  # heads the rows' labels
    columns: list[str] = []
    rows: list[Row] = []
    diff: Diff | None = None
    caption: str = ""  # what is left out
