"""The ends and the statistics of a pandas, polars or Arrow table. Columns go by position, as names may repeat."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

from . import limits, schema
from .brief import Brief, Verbatim, end_positions

_ENDS = limits.PREVIEW_ROWS
_CELL_CHARS = 60

Columns = list[tuple[str, Any]]  # each with its heading


def describe(table: Any, first: int) -> str:
    """From the column at position `first`."""
    family, count = schema.family(table), len(table)
    split, cells, statistics = _LIBRARIES[family]
    width = (getattr(table, "shape", ())[1:] or (1,))[0]
    positions = range(width)[min(first, width) :][: limits.PREVIEW_COLUMNS] if width > 1 else range(width)
    columns, rows = split(table, positions), end_positions(count, _ENDS)
    shown = [(heading, cells(column, rows)) for heading, column in columns]
    if family == "pandas" and hasattr(table, "iloc"):
        shown.insert(0, ("(index)", list(table.index[rows])))
    title = "All rows:" if count <= 2 * _ENDS else f"First and last {_ENDS} rows:"
    sections = ["\n".join([title, *lines(shown, count)]) if count else "It has no rows."]
    if statistics and count and columns:
        step, title = sampling(count, len(columns))
        sections.append("\n".join([title, *(f"  {name}: {statistics(column, step)}" for name, column in columns)]))
    if len(positions) < width:
        rest = f" The next start at first_column={positions.stop}." if positions.stop < width else ""
        sections.insert(0, f"Only {len(positions)} of {width:,} columns are previewed.{rest}")
    return "\n\n".join(sections)


def lines(columns: Sequence[tuple[str, Sequence[Any]]], count: int) -> list[str]:
    """A heading and rows. If the columns hold fewer than `count`, the missing rows are those in the middle."""
    rows = [" | ".join(map(_cell, row)) for row in zip(*(cells for _, cells in columns), strict=True)]
    if rows and len(rows) < count:
        rows.insert(len(rows) // 2, f"… {count - len(rows):,} rows …")
    return [" | ".join(heading for heading, _ in columns), *rows]


def sampling(count: int, width: int, noun: str = "row") -> tuple[int, str]:
    if count * width <= limits.EXACT_STATISTICS_CELLS or count <= limits.SAMPLED_ROWS:
        return 1, f"Statistics of all {count:,} {noun}s:"
    # A round step would keep landing on the same hour or weekday of periodic data.
    step = next(n for n in range(count // limits.SAMPLED_ROWS + 1, count) if math.gcd(n, 2 * 3 * 5 * 7) == 1)
    return step, f"Statistics of a SAMPLE of {math.ceil(count / step):,} {noun}s (one in {step:,}), not of the whole:"


def _cell(value: Any) -> str:
    return Brief(_CELL_CHARS, 2 * _CELL_CHARS).of(value).replace("\n", "\\n")


def _spread(column: Any) -> list[str]:
    return [f"{name} {_cell(getattr(column, name)())}" for name in ("min", "median", "mean", "max")]


def _pandas_columns(table: Any, positions: range) -> Columns:
    if table.ndim == 2:
        return [(schema.label(table.columns[position]), table.iloc[:, position]) for position in positions]
    return [("(values)" if table.name is None else schema.label(table.name), table)]


def _pandas_cells(column: Any, rows: list[int]) -> list[Any]:
    by_position = getattr(column, "iloc", column)  # an Index has no other
    return [by_position[row] for row in rows]


def _pandas_statistics(whole: Any, step: int) -> str:
    column = whole.iloc[::step] if hasattr(whole, "iloc") else whole[::step].to_flat_index().to_series()
    missing = int(column.isna().sum())
    facts = [f"{missing:,} missing"]
    if missing == len(column):
        return facts[0]
    try:
        if column.dtype.kind in "iufmM":
            facts += _spread(column)
        elif str(column.dtype) == "object" and (kinds := set(map(type, column.dropna()))) != {str}:
            facts.append(f"holds {', '.join(sorted(kind.__name__ for kind in kinds))}")
        else:
            counts = column.value_counts()
            facts += [f"{(counts > 0).sum():,} distinct", f"commonest {_cell(counts.index[0])} ({counts.iloc[0]:,})"]
    except (TypeError, NotImplementedError):
        facts.append("no other statistics for its type")
    return ", ".join(facts)


def _polars_columns(table: Any, positions: range) -> Columns:
    series = [table.to_series(position) for position in positions] if hasattr(table, "columns") else [table]
    return [(schema.label(column.name), column.alias("value")) for column in series]  # a name can be read as a pattern


def _polars_cells(column: Any, rows: list[int]) -> list[Any]:
    chosen = column.gather(rows) if rows else column.clear()
    if chosen.dtype.is_temporal():  # Python's own types stop at microseconds
        return [None if text is None else Verbatim(text) for text in chosen.dt.to_string("iso")]
    return list(chosen.to_list())


def _polars_statistics(whole: Any, step: int) -> str:
    column = whole.gather_every(step)
    facts, known = [f"{column.null_count():,} missing"], column.drop_nulls()
    if column.dtype.is_float() and (nans := known.is_nan().sum()):
        facts, known = [*facts, f"{nans:,} NaN"], known.drop_nans()
    if known.is_empty():
        return ", ".join(facts)
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return ", ".join([*facts, *_spread(known)])
    if column.dtype.is_nested() or column.dtype.is_object():
        return f"{facts[0]}, no other statistics for its type"
    counts = known.value_counts(sort=True)
    return f"{facts[0]}, {len(counts):,} distinct, commonest {_cell(counts[0, 0])} ({counts[0, 1]:,})"


def _arrow_columns(table: Any, positions: range) -> Columns:
    if not hasattr(table, "schema"):
        return [("(values)", table)]
    return [(schema.label(table.schema.field(position).name), table.column(position)) for position in positions]


def _arrow_cells(column: Any, rows: list[int]) -> list[Any]:
    def value(scalar: Any) -> Any:
        if scalar.is_valid and getattr(scalar.type, "unit", "") == "ns":  # Python's own types stop at microseconds
            with contextlib.suppress(NotImplementedError, ValueError):
                return Verbatim(scalar.cast("string").as_py())
        return scalar.as_py()

    return [value(column[row]) for row in rows]


_LIBRARIES: dict[
    str, tuple[Callable[[Any, range], Columns], Callable[[Any, list[int]], list[Any]], Callable[[Any, int], str] | None]
] = {
    "pandas": (_pandas_columns, _pandas_cells, _pandas_statistics),
    "polars": (_polars_columns, _polars_cells, _polars_statistics),
    "arrow": (_arrow_columns, _arrow_cells, None),
}
