"""Which old column is which new column."""

import contextlib
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import islice

from . import objects, pairing
from .libraries.base import Library, Table
from .pairing import Pairing, Sides

_CANDIDATES = 30  # for a column's new name


@dataclass
class Columns:
    """By position in the old table, the new one, or both."""

    kept: list[tuple[int, int]]
    removed: list[int]
    added: list[int]
    renamed: list[tuple[int, int]] = field(default_factory=list)
    indexed: list[int] = field(default_factory=list)  # moved into the index


def by_name(library: Library, old: Table, new: Table) -> Columns:
    """Columns with the same name are paired in their order."""
    these, those = _places(library, old), _places(library, new)
    kept = [(position, those[name]) for name, position in these.items() if name in those]
    removed = [position for name, position in these.items() if name not in those]
    return Columns(kept, removed, [position for name, position in those.items() if name not in these])


def _places(library: Library, table: Table) -> dict[tuple[Hashable, int], int]:
    seen, places = Counter[Hashable](), {}
    for position, name in enumerate(table.names):
        seen[key := objects.token(name, library.clock)] += 1
        places[key, seen[key]] = position
    return places


def likely_renamed(library: Library, old: Table, new: Table, columns: Columns) -> list[tuple[int, int]]:
    """To match rows by, when most names are new."""
    if not len(columns.kept) < len(columns.removed) == len(columns.added):
        return []
    pairs = zip(columns.removed, columns.added, strict=True)
    return [(was, now) for was, now in pairs if library.same_type(old.columns[was], new.columns[now])]


def find_moved(library: Library, old: Table, new: Table, columns: Columns, paired: Pairing) -> None:
    """A column that seems removed may be there under another name, or in the index, with every value as it was."""
    if not paired.count and (old.height or new.height):
        return

    def is_same(sides: Sides) -> bool:
        with contextlib.suppress(*library.errors):
            return library.same_type(*sides) and pairing.is_same(library, paired, sides)
        return False

    added, removed = dict.fromkeys(columns.added), []
    for was in columns.removed:
        column = old.columns[was]
        candidates = list(islice(added, _CANDIDATES))
        if any(is_same(Sides(column, level)) for level in new.levels if not new.is_numbered):
            columns.indexed.append(was)
        elif (now := next((at for at in candidates if is_same(Sides(column, new.columns[at]))), None)) is not None:
            columns.renamed.append((was, now))
            del added[now]
        else:
            removed.append(was)
    columns.removed, columns.added = removed, list(added)
