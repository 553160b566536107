"""Puts the difference between two tables into words, with no value among them."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...conversation.changes import Fact
from ...kernel import schema
from . import objects, pairing
from .cells import Word
from .difference import Difference
from .matching import Match
from .pairing import Sides
from .wording import NAMES, counted, label, named


def facts(found: Difference, *, with_types: bool) -> list[Fact]:
    listed = [*_rows(found), *_columns(found), *(_types(found) if with_types else ())]
    listed += _values(found, found.match) if found.match else _unmatched(found)
    listed += _index(found)
    return listed + list(_notes(found, is_alone=not listed))


def height(old: int, new: int) -> Fact:
    return Fact(text=counted(new, "row") if old == new else f"{old:,} → {counted(new, 'row')}")


def _rows(found: Difference) -> Iterator[Fact]:
    old, new, paired = found.old.height, found.new.height, found.match and found.match.pairing
    kept = paired.count if paired and paired.tells_fates else min(old, new)
    if kept < max(old, new):
        yield height(old, new)
    if kept < old:
        yield Fact(text=f"−{old - kept:,}", loss=True)
    if kept < new:
        yield Fact(text=f"+{new - kept:,}")
    if paired and not paired.tells_fates:
        yield Fact(text=f"{counted(new - paired.count, 'row')} new or changed")
    if paired and paired.is_reordered:
        yield Fact(text="rows reordered")


def _columns(found: Difference) -> Iterator[Fact]:
    old, new, columns = found.old.names, found.new.names, found.columns
    renamed = [Word(f"{label(old[was])} → {label(new[now])}") for was, now in columns.renamed]
    for verb, names in (
        ("removed", [old[at] for at in columns.removed]),
        ("added", [new[at] for at in columns.added]),
        ("renamed", renamed),
    ):
        if names:
            yield named(f"{verb} column{'s' * (len(names) > 1)}", names, loss=verb == "removed")
    order = [now for _, now in sorted(columns.kept + columns.renamed)]
    if order != sorted(order):
        yield Fact(text="columns reordered")


def _within(found: Difference, text: str, positions: Sequence[int], *, loss: bool = False) -> Fact:
    """A lone column needs no name."""
    if found.new.is_column:
        return Fact(text=text, loss=loss)
    return named(f"{text} in", [found.new.names[position] for position in positions], loss=loss)


def _type_change(found: Difference, sides: Sides) -> str:
    if found.library.same_type(*sides):
        return ""
    was, now = (schema.dtype_text(found.library.dtype(column)) for column in sides)
    if was != now:
        return f"{was} → {now}"
    return "categories changed" if was.startswith(("category", "Categorical", "Enum")) else "type changed"


def _types(found: Difference) -> Iterator[Fact]:
    changes = defaultdict[str, list[int]](list)
    for pair in found.columns.kept:
        if change := _type_change(found, found.sides(pair)):
            changes[change].append(pair[1])
    if len(changes) > NAMES:
        changes = defaultdict(list, {"types changed": sorted(at for some in changes.values() for at in some)})
    for change, positions in changes.items():
        yield _within(found, change, positions)


def _counts(found: Difference, counts: dict[int, int], words: Callable[[int], str], loss: bool = False) -> list[Fact]:
    """A fact for each column, or one for all if they are many."""
    counts = {position: count for position, count in counts.items() if count > 0}
    if len(counts) > NAMES:
        return [_within(found, words(sum(counts.values())), list(counts), loss=loss)]
    return [_within(found, words(count), [position], loss=loss) for position, count in counts.items()]


def _values(found: Difference, match: Match) -> Iterator[Fact]:
    every = {now: tally for (_, now), tally in zip(found.columns.kept, match.tallies, strict=True)}
    changed = {position: tally for position, tally in every.items() if tally and tally.changed}
    if match.is_sure and match.pairing.is_exact:
        verb = " changed" * found.new.is_column
        gained = {position: tally.gained for position, tally in changed.items()}
        filled = {position: tally.filled for position, tally in changed.items()}
        yield from _counts(found, {at: t.changed for at, t in changed.items()}, lambda n: counted(n, "value") + verb)
        yield from _counts(found, gained, lambda count: counted(count, "new missing value"), loss=True)
        yield from _counts(found, filled, lambda count: f"{counted(count, 'missing value')} filled")
    elif changed:
        yield _within(found, "values changed" if match.is_sure else "values or their order changed", list(changed))
    if not (match.is_sure and match.pairing.is_exact and match.pairing.tells_fates):
        yield from _missing_totals(found)
    if skipped := [position for position, tally in every.items() if tally is None]:
        yield _within(found, "values not compared", skipped)


def _unmatched(found: Difference) -> Iterator[Fact]:
    if found.columns.kept:
        yield from _missing_totals(found)
        yield Fact(text="values not compared")


def _missing_totals(found: Difference) -> Iterator[Fact]:
    """These hold however the rows are paired."""
    more = {}
    with contextlib.suppress(*found.library.errors):
        for pair in found.columns.kept:
            was, now = (pairing.count_missing(found.library, column) for column in found.sides(pair))
            more[pair[1]] = now - was
    yield from _counts(found, more, lambda count: counted(count, "more missing value"), loss=True)
    yield from _counts(found, {at: -n for at, n in more.items()}, lambda count: counted(count, "fewer missing value"))


def _differ(found: Difference, old: Any, new: Any) -> bool:
    with contextlib.suppress(Exception):
        return objects.differences([old], [new], found.library.clock, strict=False)[0]
    return False


def _index(found: Difference) -> Iterator[Fact]:
    old, new = found.old, found.new
    if not (old.levels and new.levels):
        return
    levels = list(map(Sides, old.levels, new.levels))
    if found.columns.indexed:
        yield named("index set to", [old.names[position] for position in found.columns.indexed])
        return
    try:
        is_relabelled = len(old.levels) != len(new.levels) or _is_relabelled(found, levels)
    except found.library.errors:
        yield Fact(text="index not compared")
        return
    is_renamed = _differ(found, old.level_names, new.level_names)
    if new.is_numbered and (is_relabelled or is_renamed):
        yield Fact(text="index reset")
    elif is_relabelled:
        yield Fact(text="index changed")
    else:
        if is_renamed:
            yield Fact(text="index renamed")
        if change := next(filter(None, (_type_change(found, sides) for sides in levels)), ""):
            yield Fact(text=f"index {change}")


def _is_relabelled(found: Difference, levels: list[Sides]) -> bool:
    if not found.match:
        return found.new.is_numbered and not found.old.is_numbered
    paired = found.match.pairing
    return not paired.by_label and not all(pairing.is_same(found.library, paired, sides) for sides in levels)


def _notes(found: Difference, *, is_alone: bool) -> Iterator[Fact]:
    """A Series' name may be a row's label, so it is not given. The rest matter only if nothing else differs."""
    for what, was in found.old.notes.items():
        if (is_alone or what == "name") and what in found.new.notes and _differ(found, was, found.new.notes[what]):
            yield Fact(text=f"{what} changed")
