"""One call of `Chat(…)`, and what the front end said of its cell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .homes import lines_of

# Not VS Code's URIs, which change when the file is reopened, nor the numbers that nbstripout hands out afresh.
_DEPENDABLE = re.compile(r"(?!\d{1,5}$)[\w-]{1,64}")


def is_dependable(cell_id: str | None) -> bool:
    return bool(cell_id and _DEPENDABLE.fullmatch(cell_id))


@dataclass(frozen=True)
class Asker:
    name: str | None = None
    cell_id: str | None = None
    source: str = ""
    line: str | None = None  # a digest of the cell's line that it comes from
    held: Sequence[str] = ()  # chats, by the cell's metadata. One that is not saved leaves a gap
    deleted_cells: Sequence[str] = ()
    earlier: Sequence[str] = ()  # chats that this run of the cell has already made
    later: Sequence[str] = ()  # and those that it has gone on to make

    @property
    def siblings(self) -> set[str]:
        return {*self.earlier, *self.later}

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.source)
