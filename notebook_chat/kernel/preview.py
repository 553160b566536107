"""An object's values, in brief. The work does not grow with the object's size."""

import contextlib
import math
import reprlib
from itertools import islice
from typing import Any

from ..limits import shorten
from . import limits, schema

_ENDS = limits.PREVIEW_ROWS


def describe(name: str, value: Any) -> str:
    """Its schema, then its values."""
    try:
        values = _values(value)
    except Exception as error:
        values = f"(its values could not be read: {type(error).__name__}: {error})"
    if schema.family(value) in ("pandas", "polars", "arrow") and _is_wide(value):
        values = f"Only the first {limits.PREVIEW_COLUMNS} columns are previewed.\n{values}"
    return f"{schema.describe(name, value)}\n\n{shorten(values, limits.DESCRIPTION_CHARS)}".strip()


def _is_wide(table: Any) -> bool:
    return any(width > limits.PREVIEW_COLUMNS for width in getattr(table, "shape", ())[1:])


def _values(value: Any) -> str:
    match schema.family(value):
        case "lazy":
            return ""
        case "pandas":
            return _pandas(value)
        case "polars":
            return _polars(value)
        case "arrow":
            return _arrow(value)
        case "array" if type(value).__module__.startswith("numpy"):
            return _numpy(value)
    return _Brief().repr(value)


def _pandas(value: Any) -> str:
    if not hasattr(value, "iloc"):  # an Index
        return _Brief().repr(value[: 4 * _ENDS].tolist())
    columns = slice(limits.PREVIEW_COLUMNS)

    def rows(which: Any) -> Any:
        chosen = value.iloc[which]
        return chosen.to_frame() if chosen.ndim == 1 else chosen.iloc[:, columns]

    count, ends = len(value), rows(_end_positions(len(value)))
    sections = [f"{_ends_title(count)}\n{ends.to_string(max_colwidth=60)}"]
    if ends.size:
        step, title = _sampling(count, ends.shape[1])
        sample = rows(slice(None, None, step))
        lines = [f"  {name}: {_pandas_statistics(column)}" for name, column in sample.items()]
        sections.append("\n".join([title, *lines]))
    return "\n\n".join(sections)


def _pandas_statistics(column: Any) -> str:
    missing = int(column.isna().sum())
    facts = [f"{missing:,} missing"]
    if missing == len(column):
        return facts[0]
    if column.dtype.kind in "iufmM":
        facts += [f"min {column.min()}", f"median {column.median()}", f"mean {column.mean()}", f"max {column.max()}"]
    elif str(column.dtype) == "object" and (kinds := set(map(type, column.dropna()))) != {str}:
        facts.append(f"holds {', '.join(sorted(kind.__name__ for kind in kinds))}")
    else:
        with contextlib.suppress(TypeError, NotImplementedError):  # nested values cannot be counted
            counts = column.value_counts()
            commonest = f"commonest {str(counts.index[0])[:60]!r} ({counts.iloc[0]:,})"
            facts += [f"{(counts > 0).sum():,} distinct", commonest]
    return ", ".join(facts)


def _polars(value: Any) -> str:
    frame = value if hasattr(value, "columns") else value.to_frame()
    frame = frame[frame.columns[: limits.PREVIEW_COLUMNS]]
    sections = [f"{_ends_title(len(frame))}\n{_rows(frame[_end_positions(len(frame))].to_dicts())}"]
    if not frame.is_empty():
        step, title = _sampling(*frame.shape)
        sections.append(f"{title}\n{_rows(frame.gather_every(step).describe(percentiles=[0.5]).to_dicts())}")
    return "\n\n".join(sections)


def _arrow(value: Any) -> str:
    if hasattr(value, "schema"):
        value = value.select(range(min(value.num_columns, limits.PREVIEW_COLUMNS)))
    rows = [value.slice(position, 1).to_pylist()[0] for position in _end_positions(len(value))]
    return f"{_ends_title(len(value))}\n{_rows(rows)}"


def _numpy(value: Any) -> str:
    text = _Brief().repr(value)
    if value.dtype.kind not in "iuf" or not value.size:
        return text
    step, title = _sampling(value.size, 1, "element")
    sample = value.flat[::step]
    known = sample[sample == sample]
    facts = [f"min {known.min()}", f"mean {known.mean(dtype='float64')}", f"max {known.max()}"] if known.size else []
    return f"{text}\n\n{title} {', '.join([f'{sample.size - known.size:,} NaN', *facts])}"


def _end_positions(count: int) -> list[int]:
    return sorted({*range(min(count, _ENDS)), *range(max(0, count - _ENDS), count)})


def _ends_title(count: int) -> str:
    return "All rows:" if count <= 2 * _ENDS else f"First and last {_ENDS} rows:"


def _sampling(count: int, width: int, noun: str = "row") -> tuple[int, str]:
    if count * width <= limits.EXACT_STATISTICS_CELLS or count <= limits.SAMPLED_ROWS:
        return 1, f"Statistics of all {count:,} {noun}s:"
    # A round step would keep landing on the same hour or weekday of periodic data.
    step = next(n for n in range(count // limits.SAMPLED_ROWS + 1, count) if math.gcd(n, 2 * 3 * 5 * 7) == 1)
    return step, f"Statistics of a SAMPLE of {math.ceil(count / step):,} {noun}s (one in {step:,}), not of the whole:"


def _rows(rows: list[Any]) -> str:
    brief = _Brief()
    brief.maxstring, brief.maxdict = 60, limits.PREVIEW_COLUMNS + 1
    return "\n".join(map(brief.repr, rows))


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother, self.maxlong = 3, 2000, 4000, 100
        self.maxlist = self.maxdict = 20

    def repr1(self, x: Any, level: int) -> str:
        family = schema.family(x)
        if family == "lazy" or (family not in ("container", "other") and level < self.maxlevel):
            return f"<{schema.headline(x)}>"
        if isinstance(x, bytes | bytearray):
            return repr(x[:200]) + "..." * (len(x) > 200)
        has_repr = any("__repr__" in vars(kind) for kind in type(x).__mro__[:-1])
        if not has_repr and level == self.maxlevel:  # the default gives only an address
            public = {key: item for key, item in getattr(x, "__dict__", {}).items() if not key.startswith("_")}
            return f"attributes: {self.repr1(public, level - 1)}"
        if family != "container":
            return super().repr1(x, level)
        if level <= 0:
            return f"<{schema.headline(x)}>"
        # reprlib would sort a whole dict or set, and take a subclass's whole repr.
        if isinstance(x, dict):
            pairs = islice(x.items(), self.maxdict)
            items = [f"{self.repr1(key, level - 1)}: {self.repr1(item, level - 1)}" for key, item in pairs]
        else:
            items = [self.repr1(item, level - 1) for item in islice(x, self.maxlist)]
        opening, closing = "{}" if isinstance(x, dict | set | frozenset) else "()" if isinstance(x, tuple) else "[]"
        return opening + ", ".join([*items, *(["..."] if len(x) > len(items) else [])]) + closing
