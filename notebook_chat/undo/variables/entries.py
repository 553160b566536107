"""What is kept of a variable that a turn changed. "Here" is how things should stand now, and "there" how they would
after Undo, or after Redo once it is undone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from ...conversation.changes import Change
from ...conversation.texts import encodable
from ..compare.comparison import Comparison
from .graph import look
from .kinds import Kind

TOO_LARGE = "It is too large to back up."
LET_GO: Any = object()


@dataclass(slots=True)
class Kept:
    value: Any
    kind: Kind
    here: Any
    there: Any = None  # None for an object that the turn made
    since: int = 0  # the step before which it was `there`

    @property
    def differs(self) -> bool:
        return self.there is not None and not self.kind.same(self.there, self.here)

    def is_as_left(self) -> bool:
        try:
            return self.kind.same(self.here, look(self.value, self.kind))
        except Exception:
            return False


@dataclass(eq=False)
class Entry:
    name: str
    there: Any
    here: Any
    was: str  # its type and shape before the turn
    path: dict[int, Kept] = field(default_factory=dict)  # what changed under it, and what leads there
    made: dict[int, Kept] = field(default_factory=dict)  # what Undo would take away
    dropped: set[int] = field(default_factory=set)  # what Undo would bring back
    copied_size: int = 0
    made_size: int = 0  # which only Redo keeps alive, once it is undone
    changed_size: int = 0  # of the value that changed in place, which only Undo keeps alive once its name has gone
    is_orphaned: bool = False
    is_mixed: bool = False  # someone else changed it between two steps
    obstacle: str = ""
    undone: bool = False
    comparison: Comparison | None = None  # None while the turn has left it as it was

    @property
    def size(self) -> int:
        return self.copied_size + self.made_size * self.undone + self.changed_size * self.is_orphaned

    def give_up(self, why: str) -> None:
        self.obstacle, self.there, self.here = self.obstacle or why, LET_GO, LET_GO
        self.path, self.made, self.dropped = {}, {}, set()
        self.copied_size = self.made_size = self.changed_size = 0

    def as_change(self) -> Change:
        facts, detail = self.comparison or Comparison([])
        name = encodable(self.name)
        change = Change(id=f"variable:{name}", kind="variable", name=name, facts=facts, has_detail=bool(detail))
        return change.but(obstacle=self.obstacle, undone=self.undone)


def with_aliases(chosen: Iterable[Entry], among: Collection[Entry]) -> list[Entry]:
    """Names that share an object which changed can only go back together."""
    together = dict.fromkeys(chosen)
    keys = {key for entry in together for key in entry.path}
    while joining := [e for e in among if e.comparison and e not in together and not keys.isdisjoint(e.path)]:
        together |= dict.fromkeys(joining)
        keys.update(key for entry in joining for key in entry.path)
    return list(together)
