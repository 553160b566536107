"""The first rows that differ between two tables, old beside new."""

from typing import Any, NamedTuple

from ...conversation.changes import Detail, Pair, Row
from . import cells
from .difference import Difference
from .libraries.base import Library, Positions, Table
from .matching import Match
from .wording import counted, label

_LANDMARKS = 2  # unchanged columns, to know a changed row by


class _Place(NamedTuple):
    """Of a row or a column. None is for a table that lacks it."""

    old: int | None
    new: int | None


def detail(found: Difference) -> Detail | None:
    if not (match := found.match):
        return None
    rows, has_more = _rows(found, match)
    columns, left_out = _columns(found, match, has_whole_rows=any(None in row for row in rows))
    if not (rows and columns):
        return None
    values = [_values(found, rows, column) for column in columns]
    old_labels = _labels(found.library, found.old, [row.old for row in rows if row.old is not None])
    new_labels = _labels(found.library, found.new, [row.new for row in rows if row.old is None and row.new is not None])
    notes = [f"The first {cells.ROWS} rows that differ."] * has_more
    notes += [f"Not shown: {counted(left_out, 'more changed column')}."] * (left_out > 0)
    if not match.is_sure:
        notes.append("Rows are compared by position, and may have moved.")
    elif not match.pairing.is_exact:
        notes.append("Rows that could not be told apart are paired in their order.")
    elif not match.pairing.tells_fates:
        notes.append("A changed row may show as removed and added.")
    index_names = [label(name) for name in found.old.level_names if name is not None]
    return Detail(
        label=", ".join(index_names) or "row",
        columns=[_heading(found, column) for column in columns],
        rows=[
            Row(label=text, fate="added" if old is None else "removed" if new is None else "changed", values=pairs)
            for text, (old, new), *pairs in zip(old_labels + new_labels, rows, *values, strict=True)
        ],
        caption=" ".join(notes),
    )


def _rows(found: Difference, match: Match) -> tuple[list[_Place], bool]:
    """In the old table's order, with the added ones last."""
    library, paired, tallies = found.library, match.pairing, [tally for tally in match.tallies if tally]

    def at(positions: Positions | None, pairs: list[int]) -> list[int]:
        return pairs if positions is None or not pairs else library.integers(library.take(positions, pairs))

    def left(positions: Positions | None, height: int) -> list[int]:
        if positions is None or paired.count == height:
            return list(range(paired.count, height)[: cells.ROWS])
        return library.integers(library.others(positions, height)[: cells.ROWS])

    pairs = sorted({pair for tally in tallies for pair in tally.first})
    old_left, new_left = left(paired.old, found.old.height), left(paired.new, found.new.height)
    least = max([len(pairs), *(tally.changed for tally in tallies)])
    if not (pairs or old_left or new_left) and (found.columns.added or found.columns.removed):
        pairs, least = list(range(min(paired.count, cells.ROWS))), paired.count
    pairs = pairs[: cells.ROWS]
    rows = [*map(_Place, at(paired.old, pairs), at(paired.new, pairs)), *(_Place(old, None) for old in old_left)]
    rows = sorted(rows, key=lambda row: row.old or 0) + [_Place(None, new) for new in new_left]
    return rows[: cells.ROWS], least + found.old.height + found.new.height - 2 * paired.count > cells.ROWS


def _columns(found: Difference, match: Match, *, has_whole_rows: bool) -> tuple[list[_Place], int]:
    """Also says how many that differ are left out."""
    columns = found.columns
    kept = list(zip(columns.kept, match.tallies, strict=True))
    differing = [_Place(*pair) for pair, tally in kept if tally and tally.changed]
    differing += [_Place(None, new) for new in columns.added] + [_Place(old, None) for old in columns.removed]
    same = sorted([pair for pair, tally in kept if not (tally and tally.changed)] + columns.renamed)
    shown = differing[: cells.COLUMNS - min(1, len(same))]
    room = cells.COLUMNS - len(shown)
    shown += [_Place(*pair) for pair in same[: room if has_whole_rows else min(room, _LANDMARKS)]]
    left_out = len(set(differing).difference(shown))
    return sorted(shown, key=lambda column: (column.old is None, column.old or 0, column.new or 0)), left_out


def _heading(found: Difference, column: _Place) -> str:
    if found.new.is_column:
        return "value"
    return label(found.old.names[column.old or 0] if column.new is None else found.new.names[column.new])


def _labels(library: Library, table: Table, positions: list[int]) -> list[str]:
    if not (table.levels and positions):
        return list(map(str, positions))
    levels = [library.items(library.take(level, positions)) for level in table.levels]
    return [", ".join(map(cells.text, parts)) for parts in zip(*levels, strict=True)]


def _values(found: Difference, rows: list[_Place], column: _Place) -> list[Pair]:
    library = found.library

    def read(table: Table, position: int | None, wanted: list[int | None]) -> dict[int | None, Any]:
        there = [row for row in wanted if row is not None]
        if position is None or not there:
            return {}
        return dict(zip(there, library.items(library.take(table.columns[position], there)), strict=True))

    old = read(found.old, column.old, [row.old for row in rows])
    new = read(found.new, column.new, [row.new for row in rows])
    both = [(was, now) for was, now in rows if was in old and now in new and was is not None and now is not None]
    changed = set()
    if both and column.old is not None and column.new is not None:
        these = library.take(found.old.columns[column.old], [was for was, _ in both])
        those = library.take(found.new.columns[column.new], [now for _, now in both])
        changed = {both[at] for at in library.integers(library.where(library.differences(these, those)))}

    def pair(was: int | None, now: int | None) -> Pair:
        if was in old and now in new:
            return cells.changed(old[was], new[now]) if (was, now) in changed else cells.unchanged(new[now])
        return Pair(old=cells.text(old[was]) if was in old else None, new=cells.text(new[now]) if now in new else None)

    return [pair(*row) for row in rows]
