"""Pairs rows by what they hold: first those that are equal, then the rest by the columns that identify them."""

import contextlib
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from . import pairing
from .clock import TooMuch
from .libraries.base import Keys, Library, Positions
from .pairing import Pairing, Sides

MOST_COLUMNS = 64

_MOST_CELLS = 30_000_000  # each takes 8 bytes
_STARTS = 3
_SAMPLE = 2000  # of the new rows, to choose a key by


class _Key(NamedTuple):
    columns: list[int]
    keys: Sides
    shared: int  # how many of its values are on both sides


class Evidence(NamedTuple):
    is_complete: bool  # every row of the shorter table has its pair
    is_telling: bool  # most have, by several columns that tell rows apart, so it is no coincidence


def match(library: Library, columns: list[Sides]) -> tuple[Pairing, Evidence]:
    heights = len(columns[0].old), len(columns[0].new)
    if sum(heights) > library.most_rows:
        raise TooMuch
    cells = []
    for sides in columns[: min(MOST_COLUMNS, _MOST_CELLS // max(1, sum(heights)))]:
        library.clock.check()
        with contextlib.suppress(*library.errors):  # the other columns may do
            cells.append(Sides(*library.keys(*sides)))
    if not cells:
        raise TooMuch
    keys = pairing.mixed(library, cells)
    old, new = pairing.by_keys(library, keys)
    is_exact = len(cells) == len(columns) or not any(pairing.has_repeats(library, side) for side in keys)
    if len(old) < min(heights) and len(cells) > 1:
        left = library.others(old, heights[0]), library.others(new, heights[1])
        rest = [_taken(library, sides, left) for sides in cells]
        if key := _identifying_key(library, cells, rest):
            wholes, keys = _taken(library, keys, left), key
            parts = _taken(library, keys, left)
            these, those = pairing.by_keys(library, parts)
            is_exact = is_exact and not _is_ambiguous(library, parts, wholes)
            old, new = library.merge((old, new), (library.take(left[0], these), library.take(left[1], those)))
    found = Pairing(len(old), old, new, pairing.is_reordered(library, keys, old, new), is_exact=is_exact)
    is_complete = found.count == min(heights)
    is_telling = len(cells) > 1 and 2 * found.count >= min(heights) and _identifies(library, keys.old)
    found.tells_fates = is_complete or (is_telling and _are_other_rows(library, cells, found))
    return found, Evidence(is_complete, is_telling)


def _taken(library: Library, sides: Sides, positions: tuple[Positions, Positions]) -> Sides:
    return Sides(*map(library.take, sides, positions))


def _identifies(library: Library, keys: Keys, share: float = 0.5) -> bool:
    return len(library.distinct(keys)) > share * len(keys)


def _has_two_identifiers(library: Library, cells: Iterable[Sides]) -> bool:
    return len(list(islice((sides for sides in cells if _identifies(library, sides.old)), 2))) == 2


def _are_other_rows(library: Library, cells: list[Sides], found: Pairing) -> bool:
    """Whether those left over agree in neither of two columns that each tell rows apart."""
    left = library.others(found.old, len(cells[0].old)), library.others(found.new, len(cells[0].new))
    return _has_two_identifiers(
        library, (sides for sides in cells if not _shared(library, _taken(library, sides, left)))
    )


def _shared(library: Library, keys: Sides) -> int:
    library.clock.check()
    return len(library.distinct(library.find(library.distinct(keys.new), keys.old)[0]))


def _identifying_key(library: Library, cells: list[Sides], rest: list[Sides]) -> Sides | None:
    """The columns that the rows left over still agree in, if those tell rows apart.

    Adding an unchanged column to a key parts no true pair, and adding a changed one does.
    """
    height = len(rest[0].new)
    sample = list(range(0, height, -(-height // _SAMPLE)))
    rest = [Sides(sides.old, library.take(sides.new, sample)) for sides in rest]
    singles = [_Key([column], sides, _shared(library, sides)) for column, sides in enumerate(rest)]
    is_varied = [_identifies(library, library.cut(sides.old, 0, _SAMPLE)) for sides in cells]
    singles = sorted((key for key in singles if key.shared), key=lambda key: (-is_varied[key.columns[0]], -key.shared))
    grown: list[_Key] = []
    for key in singles[:_STARTS]:
        if any(key.columns[0] in other.columns for other in grown):
            continue
        for single in singles:
            if single.columns[0] not in key.columns:
                keys = pairing.mixed(library, [key.keys, single.keys])
                if (shared := _shared(library, keys)) >= key.shared:
                    key = _Key(key.columns + single.columns, keys, shared)
        if not any(other.columns[0] in key.columns and other.shared > key.shared for other in grown):
            grown.append(key)
    for key in sorted(grown, key=lambda key: -key.shared * len(key.columns)):
        is_no_accident = (
            2 * len(key.columns) > len(cells)
            or 2 * key.shared >= min(map(len, key.keys))
            or _has_two_identifiers(library, (cells[column] for column in key.columns))
        )
        keys = pairing.mixed(library, [cells[column] for column in key.columns])
        # The more that tells rows apart has changed, the less the rest may repeat.
        outside = (sides for column, sides in enumerate(cells) if column not in key.columns)
        share = 0.9 if _has_two_identifiers(library, outside) else 0.5
        if is_no_accident and _identifies(library, keys.old, share):
            return keys
    return None


def _is_ambiguous(library: Library, keys: Sides, whole: Sides) -> bool:
    """Whether rows that differ share a key that is on both sides."""
    if not any(pairing.has_repeats(library, side) for side in keys):
        return False
    for mine, others, contents in ((keys.old, keys.new, whole.old), (keys.new, keys.old, whole.new)):
        paired = library.find(library.distinct(others), mine)[1]
        if len(library.distinct(library.take(contents, paired))) > len(library.distinct(library.take(mine, paired))):
            return True
    return False
