"""Pairs rows by what they hold: first those that are equal, then the rest by the columns that identify them."""

from typing import NamedTuple

from . import pairing
from .clock import TooMuch
from .libraries.base import Keys, Library, Positions
from .pairing import Pairing, Sides

MOST_ROWS = 4_200_000  # of both tables together
MOST_COLUMNS = 64

_MOST_CELLS = 30_000_000  # each takes 8 bytes
_STARTS = 3


class _Key(NamedTuple):
    columns: list[int]
    keys: Sides
    shared: int  # how many of its values are on both sides


def match(library: Library, columns: list[Sides]) -> tuple[Pairing, bool]:
    """Also says whether the pairs are more than coincidence."""
    heights = len(columns[0].old), len(columns[0].new)
    if sum(heights) > MOST_ROWS:
        raise TooMuch
    cells = []
    for sides in columns[: min(MOST_COLUMNS, _MOST_CELLS // max(1, sum(heights)))]:
        library.clock.check()
        cells.append(Sides(*library.keys(*sides)))
    keys = pairing.mixed(library, cells)
    old, new = pairing.by_keys(library, keys)
    is_exact = len(cells) == len(columns) or not any(pairing.has_repeats(library, side) for side in keys)
    is_edited = len(old) < min(heights) and len(cells) > 1
    if is_edited:
        left = library.others(old, heights[0]), library.others(new, heights[1])
        rest = [_taken(library, sides, left) for sides in cells]
        if key := _identifying_key(library, cells, rest):
            these, those = pairing.by_keys(library, key.keys)
            is_exact = is_exact and not _is_ambiguous(library, key.keys, _taken(library, keys, left))
            old, new = library.merge((old, new), (library.take(left[0], these), library.take(left[1], those)))
            keys = pairing.mixed(library, [cells[column] for column in key.columns])
    found = Pairing(len(old), old, new, pairing.is_reordered(library, keys, old, new), is_exact=is_exact)
    if found.count == min(heights):
        return found, True
    is_credible = is_edited and 2 * found.count >= min(heights) and _identifies(library, keys.old)
    # With two columns that each tell rows apart, a row that agrees with none in either is another row.
    found.tells_fates = is_credible and sum(_identifies(library, sides.old) for sides in cells) >= 2
    return found, is_credible


def _taken(library: Library, sides: Sides, positions: tuple[Positions, Positions]) -> Sides:
    return Sides(*map(library.take, sides, positions))


def _identifies(library: Library, keys: Keys) -> bool:
    library.clock.check()
    return 2 * len(library.distinct(keys)) > len(keys)


def _shared(library: Library, keys: Sides) -> int:
    library.clock.check()
    return len(library.find(*map(library.distinct, keys))[0])


def _identifying_key(library: Library, cells: list[Sides], rest: list[Sides]) -> _Key | None:
    """The columns that the rows left over still agree in, if those tell rows apart.

    Adding an unchanged column to a key parts no true pair, and adding a changed one does.
    """
    singles = [_Key([column], sides, _shared(library, sides)) for column, sides in enumerate(rest)]
    singles = sorted((key for key in singles if key.shared), key=lambda key: -key.shared)
    grown: list[_Key] = []
    for key in singles[:_STARTS]:
        if any(key.columns[0] in other.columns for other in grown):
            continue
        for single in singles:
            if single.columns[0] not in key.columns:
                keys = pairing.mixed(library, [key.keys, single.keys])
                if (shared := _shared(library, keys)) >= key.shared:
                    key = _Key(key.columns + single.columns, keys, shared)
        grown.append(key)
    for key in sorted(grown, key=lambda key: -key.shared * len(key.columns)):
        is_no_accident = 2 * len(key.columns) > len(cells) or 2 * key.shared >= min(map(len, key.keys))
        if is_no_accident and _identifies(library, pairing.mixed(library, [cells[at] for at in key.columns]).old):
            return key
    return None


def _is_ambiguous(library: Library, keys: Sides, whole: Sides) -> bool:
    """Whether rows that differ share a key that is on both sides."""
    for mine, others, contents in ((keys.old, keys.new, whole.old), (keys.new, keys.old, whole.new)):
        paired = library.find(library.distinct(others), mine)[1]
        if len(library.distinct(library.take(contents, paired))) > len(library.distinct(library.take(mine, paired))):
            return True
    return False
