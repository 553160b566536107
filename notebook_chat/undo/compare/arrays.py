"""How two NumPy arrays differ."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...conversation.changes import Detail, Fact, Row
from ...kernel import schema
from . import cells, ndarrays
from .clock import Clock, TooMuch
from .comparison import Comparison
from .wording import counted

_PIECE_BYTES = 1 << 18  # a piece of each array stays in the processor's cache
_PIECE_OBJECTS = 1 << 14


@dataclass
class _Tally:
    changed: int = 0
    gained: int = 0
    filled: int = 0
    first: list[tuple[int, ...]] = field(default_factory=list)
    is_whole: bool = False


def compare(old: Any, new: Any) -> Comparison:
    with warnings.catch_warnings(action="ignore"), sys.modules["numpy"].errstate(all="ignore"):
        facts = _form_facts(old, new)
        if old.shape != new.shape:
            return Comparison(facts + _reshaping_facts(old, new))
        tally = _tally(old, new)
        return Comparison(facts + _value_facts(tally, old, new), _detail(tally, old, new) if tally.first else None)


def _form_facts(old: Any, new: Any) -> list[Fact]:
    facts = []
    if type(old) is not type(new) and _is_masked(old) != _is_masked(new):
        facts.append(Fact(text="mask added" if _is_masked(new) else "mask removed"))
    elif type(old) is not type(new):
        facts.append(Fact(text=f"{type(old).__name__} → {type(new).__name__}"))
    if old.shape != new.shape:
        was, now = (" × ".join(f"{size:,}" for size in array.shape) or "()" for array in (old, new))
        facts.append(Fact(text=f"shape {was} → {now}"))
    if old.dtype != new.dtype:
        facts.append(Fact(text=f"{schema.dtype_text(old.dtype)} → {schema.dtype_text(new.dtype)}"))
    return facts


def _reshaping_facts(old: Any, new: Any) -> list[Fact]:
    """Positions no longer correspond, so no value can be said to have changed."""
    if new.size < old.size:
        return [Fact(text=f"−{counted(old.size - new.size, 'value')}", loss=True)]
    return [Fact(text=f"+{counted(new.size - old.size, 'value')}")] if new.size > old.size else []


def _value_facts(tally: _Tally, old: Any, new: Any) -> list[Fact]:
    if not tally.changed:
        return [] if tally.is_whole else [Fact(text="not all values compared")]
    bound = "" if tally.is_whole else "at least "
    share = f"{tally.changed:,} of {counted(new.size, 'value')}" if new.size > 1 else "value"
    facts = [Fact(text=f"{bound}{share} changed")]
    if tally.gained:
        facts.append(Fact(text=f"{bound}{counted(tally.gained, f'new {_gap(new)}')}", loss=True))
    if tally.filled:
        facts.append(Fact(text=f"{bound}{counted(tally.filled, _gap(old))} filled"))
    return facts


def _gap(array: Any) -> str:
    return "NaN" if array.dtype.kind in "fc" and not _is_masked(array) else "missing value"


def _is_masked(array: Any) -> bool:
    return "numpy.ma" in sys.modules and issubclass(type(array), sys.modules["numpy.ma"].MaskedArray)


def _parts(array: Any) -> tuple[Any, Any]:
    """Its values, and its mask or None, as plain arrays with at least one axis."""
    numpy = sys.modules["numpy"]
    values = numpy.atleast_1d(numpy.ndarray.view(array, type=numpy.ndarray))
    has_mask = _is_masked(array) and array.mask is not numpy.ma.nomask
    return values, numpy.atleast_1d(array.mask) if has_mask else None


def _tally(old: Any, new: Any) -> _Tally:
    numpy, tally, clock = sys.modules["numpy"], _Tally(), Clock()
    parts = [*_parts(old), *_parts(new)]
    if not old.size or (ndarrays.share_values(parts[0], parts[2]) and parts[1] is parts[3]):
        return _Tally(is_whole=True)
    # Going against the order in memory is many times slower.
    is_turned = old.nbytes > _PIECE_BYTES and all(abs(part.strides[0]) < abs(part.strides[-1]) for part in parts[::2])
    if is_turned:
        parts = [None if part is None else part.T for part in parts]
    is_slow = old.dtype.hasobject or new.dtype.hasobject
    size = _PIECE_OBJECTS if is_slow else max(1, _PIECE_BYTES // max(1, old.itemsize, new.itemsize))
    with contextlib.suppress(TooMuch, TypeError):  # NumPy cannot compare some types, such as years with seconds
        for corner, piece in _pieces(parts[0].shape, size):
            clock.check()
            was, was_hidden, now, now_hidden = (None if part is None else part[piece] for part in parts)
            mask = ndarrays.differences(was, now, clock)
            if was_hidden is not None or now_hidden is not None:
                was_hidden, now_hidden = _flags(was_hidden, mask), _flags(now_hidden, mask)
                mask = mask | (was_hidden != now_hidden)
            if not (count := int(numpy.count_nonzero(mask))):
                continue
            tally.changed += count
            _count_gaps(tally, _either(ndarrays.missing(was), was_hidden), _either(ndarrays.missing(now), now_hidden))
            if room := cells.ROWS - len(tally.first):
                places = (numpy.argwhere(mask)[:room] + corner).tolist()
                tally.first += [tuple(place[::-1] if is_turned else place)[: old.ndim] for place in places]
        tally.is_whole = True
    return tally


def _pieces(shape: tuple[int, ...], size: int) -> Iterator[tuple[tuple[int, ...], tuple[slice, ...]]]:
    """Boxes of at most `size` elements, in order, each with its first position."""
    axis, inner = len(shape) - 1, 1
    while axis and inner * shape[axis] <= size:
        axis, inner = axis - 1, inner * shape[axis]
    step, rest = size // inner, (0,) * (len(shape) - axis - 1)
    for outer in sys.modules["numpy"].ndindex(shape[:axis]):
        lead = tuple(slice(position, position + 1) for position in outer)
        for start in range(0, shape[axis], step):
            yield (*outer, start, *rest), (*lead, slice(start, start + step))


def _flags(hidden: Any, like: Any) -> Any:
    """A record has a flag for each field, and counts as masked if any is set."""
    numpy = sys.modules["numpy"]
    if hidden is None:
        return numpy.zeros_like(like)
    return hidden != numpy.zeros((), hidden.dtype) if hidden.dtype.names else hidden


def _either(one: Any, other: Any) -> Any:
    return other if one is None else one if other is None else one | other


def _count_gaps(tally: _Tally, was: Any, now: Any) -> None:
    count = sys.modules["numpy"].count_nonzero
    both = 0 if was is None or now is None else int(count(was & now))
    tally.gained += 0 if now is None else int(count(now)) - both
    tally.filled += 0 if was is None else int(count(was)) - both


def _detail(tally: _Tally, old: Any, new: Any) -> Detail:
    rows = [
        Row(
            label=f"[{', '.join(map(str, place)) or '()'}]",
            fate="changed",
            values=[cells.changed(_item(old, place), _item(new, place))],
        )
        for place in sorted(tally.first)
    ]
    total = f"{'' if tally.is_whole else 'at least '}{tally.changed:,}"
    caption = "" if tally.is_whole and tally.changed == len(rows) else f"{len(rows)} of {total} values that differ."
    return Detail(label="position", columns=["value"], rows=rows, caption=caption)


def _item(array: Any, place: tuple[int, ...]) -> Any:
    (values, hidden), place = _parts(array), place or (0,)
    is_hidden = hidden is not None and _flags(hidden[place], None)
    return cells.Word(f"masked ({cells.text(values[place])})") if is_hidden else values[place]
