"""Chooses how to pair two tables' rows: by label, by position or by content.

Labels and positions are cheap, but mislead after a sort and a `reset_index`. So each is a guess, which stands if the
columns bear it out.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from . import content, pairing
from .libraries.base import Library, Table
from .pairing import Pairing, Sides, Tally

_SAMPLE = 1000
_PROBED_COLUMNS = 16


@dataclass
class Match:
    pairing: Pairing
    tallies: list[Tally | None]  # for each column. None if it could not be compared
    is_sure: bool = True  # or else the rows may have moved, and are compared where they stand

    @property
    def cells(self) -> int:
        return sum(self.pairing.count if tally is None else tally.changed for tally in self.tallies)


def match(library: Library, old: Table, new: Table, columns: list[Sides]) -> Match | None:
    """None if there is no telling which row is which."""
    shortest, same_height = min(old.height, new.height), old.height == new.height
    has_stayed = same_height and (library.share_index(old, new) or any(library.share_values(*c) for c in columns))
    if has_stayed or not shortest or (same_height and not columns):
        return measure(library, Pairing(shortest), columns)

    def cost(found: Match) -> int:
        return found.cells + (max(old.height, new.height) - found.pairing.count) * len(columns)

    guesses, borne_out = [], None
    for guess in _guesses(library, old, new, columns):
        found = measure(library, guess, columns)
        if 2 * guess.count >= shortest and _is_borne_out(library, found, columns):
            guess.is_exact, borne_out = True, found
            if guess.count == shortest:  # or else rows may only have new labels, which positions will show
                break
        if guess.by_label or same_height:
            guesses.append(found)
    if borne_out:
        return borne_out
    best = min(guesses, key=cost, default=None)
    if not columns:
        return best
    try:
        paired, evidence = content.match(library, columns)
    except library.errors:
        if best and not best.pairing.by_label:
            best.is_sure = all(tally and 2 * tally.changed < shortest for tally in best.tallies)
        return best
    # Few different values are easily found again by chance, which must not overrule labels.
    is_labelled = best and best.pairing.by_label and best.pairing.is_exact and best.pairing.count == shortest
    if best and not (evidence.is_telling or (evidence.is_complete and not is_labelled)):
        return best
    library.clock.allow_a_little()
    found = measure(library, paired, columns)
    return best if best and cost(best) <= cost(found) else found


def measure(library: Library, paired: Pairing, columns: list[Sides]) -> Match:
    found = Match(paired, [None] * len(columns))
    for position, sides in enumerate(columns):
        with contextlib.suppress(*library.errors):
            found.tallies[position] = pairing.tally(library, paired, sides)
    return found


def _guesses(library: Library, old: Table, new: Table, columns: list[Sides]) -> Iterator[Pairing]:
    if old.levels and not new.is_numbered and len(old.levels) == len(new.levels):
        with contextlib.suppress(*library.errors):
            if (found := _by_label(library, old, new)) and (found.count or old.level_names == new.level_names):
                yield found
                if found.old is None:
                    return
    in_place = Pairing(min(old.height, new.height))
    with contextlib.suppress(*library.errors):
        # With another height it is a head or an extension only if some column starts the same.
        if old.height == new.height or any(pairing.is_same(library, in_place, c) for c in columns[:_PROBED_COLUMNS]):
            yield in_place


def _by_label(library: Library, old: Table, new: Table) -> Pairing | None:
    levels, in_place = list(map(Sides, old.levels, new.levels)), Pairing(old.height, by_label=True)
    if old.height == new.height and all(pairing.is_same(library, in_place, sides) for sides in levels):
        return in_place
    if (found := library.locate_labels(old, new)) is not None:
        return Pairing(new.height, found, is_reordered=not library.is_rising(found), by_label=True)
    if old.height + new.height > library.most_rows:
        return None
    keys = pairing.mixed(library, [Sides(*library.keys(*sides)) for sides in levels])
    these, those = pairing.by_keys(library, keys)
    is_exact = not any(pairing.has_repeats(library, side) for side in keys)
    is_reordered = pairing.is_reordered(library, keys, these, those)
    return Pairing(len(these), these, those, is_reordered, by_label=True, is_exact=is_exact)


def _is_borne_out(library: Library, found: Match, columns: list[Sides]) -> bool:
    """Whether nothing differs, or the columns that do not differ tell neighbouring rows apart."""
    if not any(tally and tally.changed for tally in found.tallies):
        return not columns or any(found.tallies)
    kept = [sides for sides, tally in zip(columns, found.tallies, strict=True) if tally and not tally.changed]
    stop, keys = min(_SAMPLE, found.pairing.count), None
    for sides in kept[: content.MOST_COLUMNS]:
        with contextlib.suppress(*library.errors):
            sample = pairing.rows(library, sides.new, found.pairing.new, 0, stop)
            more = library.keys(sample, library.cut(sample, 0, 0))[0]
            keys = more if keys is None else library.mix(keys, more)
            if stop > 1 and not pairing.has_repeats(library, keys):
                return True
    return False
