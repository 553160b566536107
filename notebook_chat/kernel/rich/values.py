"""Says what a chart's column of values holds."""

import math
import re
import sys
from array import array
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from .texts import quoted, some

_MOST_CATEGORIES = 8
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?)?")
_MIDNIGHT = re.compile(r"[T ]00:00:00(\.0*)?$|\.0+$")


def unpacked(content: bytes, code: str, order: str = "little") -> Sequence[float]:
    numbers = array(code, content)
    if order != sys.byteorder:
        numbers.byteswap()
    return numbers


def number(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    return str(value)


def summary(values: Sequence[Any], shape: Sequence[int] = (), *, milliseconds: bool = False) -> str:
    """With `milliseconds`, numbers are moments in time."""
    if values and all(isinstance(row, list) for row in values):
        widths = {len(row) for row in values}
        inner = [*(shape or [len(values)]), *widths] if len(widths) == 1 else []
        return summary([value for row in values for value in row], inner, milliseconds=milliseconds)
    size = " × ".join(f"{length:,}" for length in shape or [len(values)])
    count = f"{size} value{'s' * (size != '1')}"
    present = [value for value in values if value is not None and (type(value) is not float or math.isfinite(value))]
    missing = f", {len(values) - len(present):,} missing or infinite" if len(present) < len(values) else ""
    if not present:
        return count + missing
    kinds = set(map(type, present))
    if kinds <= {int, float}:
        low, high = map(_moment if milliseconds else number, (min(present), max(present)))
    elif kinds == {str} and all(map(_DATE.fullmatch, present)):
        low, high = (_MIDNIGHT.sub("", end) for end in (min(present), max(present)))
    else:
        distinct = list(dict.fromkeys(map(str, present)))
        listed = some([*map(quoted, distinct[:_MOST_CATEGORIES]), *distinct[_MOST_CATEGORIES:]], _MOST_CATEGORIES)
        return f"{count}{missing}, {len(distinct):,} distinct: {listed}"
    return f"{count} from {low} to {high}{missing}" if low != high else f"{count} of {low}{missing}"


def _moment(milliseconds: float) -> str:
    try:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return number(milliseconds)
    return _MIDNIGHT.sub("", moment.replace(tzinfo=None).isoformat())
