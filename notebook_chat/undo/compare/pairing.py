"""Which old row is which new row, and how a column differs when they are paired so."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import cells
from .libraries.base import Column, Keys, Library, Positions

_ONE_PIECE = 1 << 14
_GATHERED_PIECE = 1 << 19
_PIECE_BYTES = 32 << 20


class Sides(NamedTuple):
    old: Column
    new: Column


@dataclass
class Pairing:
    """The pairs are in the order of the new rows."""

    count: int
    old: Positions | None = None  # None for the first `count` rows
    new: Positions | None = None
    is_reordered: bool = False
    by_label: bool = False
    is_exact: bool = True  # or else some rows could as well be paired otherwise, so cells cannot be counted
    tells_fates: bool = True  # or else the rows left over may be changed ones, and not removed and added


@dataclass
class Tally:
    changed: int = 0
    gained: int = 0  # missing values
    filled: int = 0
    first: list[int] = field(default_factory=list)  # positions among the pairs


def rows(library: Library, column: Column, positions: Positions | None, start: int, stop: int) -> Column:
    if positions is None:
        return library.cut(column, start, stop)
    return library.take(column, positions if stop - start == len(positions) else positions[start:stop])


def _pieces(library: Library, pairing: Pairing, sides: Sides) -> Iterator[tuple[int, Column, Column]]:
    """Those that may differ, each with its first position."""
    is_in_place = pairing.old is None and pairing.new is None
    if is_in_place and library.share_values(*sides):
        return
    start, size = 0, pairing.count
    most = library.piece if is_in_place else _GATHERED_PIECE
    if pairing.count > _ONE_PIECE:
        most = min(most, 1 + _PIECE_BYTES * len(sides.old) // max(1, library.size(sides.old)))
        size = 1 + most // 128  # most columns that differ do so early
    while start < pairing.count:
        library.clock.check()
        stop = min(start + size, pairing.count)
        old, new = (
            rows(library, sides.old, pairing.old, start, stop),
            rows(library, sides.new, pairing.new, start, stop),
        )
        if not library.are_equal(old, new):
            yield start, old, new
        start, size = stop, min(4 * size, most)


def is_same(library: Library, pairing: Pairing, sides: Sides) -> bool:
    return not any(library.count(library.differences(old, new)) for _, old, new in _pieces(library, pairing, sides))


def tally(library: Library, pairing: Pairing, sides: Sides) -> Tally:
    found = Tally()
    for start, old, new in _pieces(library, pairing, sides):
        if not (count := library.count(mask := library.differences(old, new))):
            continue
        found.changed += count
        was, now = library.missing(old), library.missing(new)
        both = 0 if was is None or now is None else library.count(library.both(was, now))
        found.gained += 0 if now is None else library.count(now) - both
        found.filled += 0 if was is None else library.count(was) - both
        if room := cells.ROWS - len(found.first):
            found.first += [start + position for position in library.integers(library.where(mask)[:room])]
    return found


def count_missing(library: Library, column: Column) -> int:
    total = 0
    for start in range(0, len(column), library.piece):
        library.clock.check()
        mask = library.missing(library.cut(column, start, start + library.piece))
        total += 0 if mask is None else library.count(mask)
    return total


def mixed(library: Library, keys: list[Sides]) -> Sides:
    """One key for each row, from one for each cell."""
    old, new = keys[0]
    for more in keys[1:]:
        library.clock.check()
        old, new = library.mix(old, more.old), library.mix(new, more.new)
    return Sides(old, new)


def has_repeats(library: Library, keys: Keys) -> bool:
    return len(library.distinct(keys)) < len(keys)


def by_keys(library: Library, keys: Sides) -> tuple[Positions, Positions]:
    """Rows with the same key are paired in their order."""
    if any(has_repeats(library, side) for side in keys):
        library.clock.check()
        keys = Sides(*(library.mix(side, library.occurrences(side)) for side in keys))
    library.clock.check()
    return library.find(*keys)


def is_reordered(library: Library, keys: Sides, old: Positions, new: Positions) -> bool:
    """When one of several like rows has gone, the others only seem to have moved."""
    if library.is_rising(old):
        return False
    if len(old) == len(keys.old) == len(keys.new):
        return True
    sure = library.both(library.take(library.singles(keys.old), old), library.take(library.singles(keys.new), new))
    return not library.is_rising(library.take(old, library.where(sure)))
