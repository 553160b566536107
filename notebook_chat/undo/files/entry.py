"""One path that a turn changed."""

from dataclasses import dataclass
from typing import Literal

from .versions import Version

Manner = Literal["edit", "append", "overwrite", "unknown"]


@dataclass(eq=False)
class Entry:
    path: str
    before: Version
    after: Version
    manner: Manner = "unknown"
    scanned: bool = False
    mixed: bool = False  # something else wrote to it too, so it is not put back unasked
    undone: bool = False
    obstacle: str = ""

    @property
    def present(self) -> Version:
        return self.before if self.undone else self.after

    @property
    def other(self) -> Version:
        return self.after if self.undone else self.before

    def turn_over(self, replaced: Version, put: Version) -> None:
        self.before, self.after = (replaced, put) if self.undone else (put, replaced)
        self.undone, self.mixed = not self.undone, False
