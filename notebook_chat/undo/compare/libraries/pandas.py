"""A column is a NumPy array, an extension array, the `range` of a RangeIndex, or a level of a MultiIndex.

An Index keeps whatever it has computed, such as a hash table, so nothing is asked of the user's own.
"""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ....kernel.fields import package_of
from .. import ndarrays, objects
from ..clock import Clock
from .arrow import Arrow
from .base import MIXER, Column, Keys, Library, Mask, Positions, Table


@dataclass
class _Level:
    """It is spelt out only where it is read."""

    values: Column
    codes: Any

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Column:
        return sys.modules["pandas"].api.extensions.take(self.values, self.codes[rows], allow_fill=True)

    @property
    def dtype(self) -> Any:
        return self.values.dtype


class Pandas(Library):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._pd, self._np = sys.modules["pandas"], sys.modules["numpy"]

    @cached_property
    def _arrow(self) -> Arrow:
        return Arrow(self.clock)

    def table(self, value: Any) -> Table:
        if isinstance(value, self._pd.MultiIndex):
            return Table(len(value), list(value.names), self._levels(value))
        if isinstance(value, self._pd.Index):
            notes = {"name": value.name, "frequency": getattr(value, "freqstr", None)}
            return Table(len(value), [None], self._levels(value), is_column=True, notes=notes)
        index, levels = value.index, self._levels(value.index)
        notes = {"attrs": value.attrs, "flags": value.flags.allows_duplicate_labels}
        notes["index frequency"] = getattr(index, "freqstr", None)
        if value.ndim == 1:
            names, columns, notes["name"] = [None], [value._values], value.name
        else:
            names, columns = value.columns.tolist(), list(value._iter_column_arrays())
            notes["name of the columns"] = list(value.columns.names)
        is_numbered = list(index.names) == [None] and self._counts_from_zero(levels[0])
        return Table(len(value), names, columns, value.ndim == 1, index, levels, list(index.names), is_numbered, notes)

    def _levels(self, index: Any) -> list[Column]:
        if isinstance(index, self._pd.RangeIndex):
            return [range(index.start, index.stop, index.step)]
        if isinstance(index, self._pd.MultiIndex):
            return [self._level(level, codes) for level, codes in zip(index.levels, index.codes, strict=True)]
        return [index._values]

    def _level(self, values: Any, codes: Any) -> _Level:
        return _Level(self._solid(self._levels(values)[0]), codes)

    def _counts_from_zero(self, labels: Column) -> bool:
        if type(labels) is range:
            return labels == range(len(labels))
        if not (self._is_numpy(labels) and labels.dtype.kind == "i"):
            return False
        return not len(labels) or (labels[0] == 0 and labels[-1] == len(labels) - 1 and self.is_rising(labels))

    def _is_numpy(self, column: Column) -> bool:
        return isinstance(column, self._np.ndarray)

    def _solid(self, column: Column) -> Column:
        if type(column) is _Level:
            return column[:]
        return self._np.arange(column.start, column.stop, column.step) if type(column) is range else column

    def to_arrow(self, column: Column) -> Any:
        return sys.modules["pyarrow"].array(self._solid(column), from_pandas=True)

    def dtype(self, column: Column) -> Any:
        return self._np.dtype("int64") if type(column) is range else column.dtype

    def size(self, column: Column) -> int:
        return self._arrow.size(column._pa_array) if hasattr(column, "_pa_array") else 0

    def same_type(self, old: Column, new: Column) -> bool:
        old, new = (column.values if type(column) is _Level else column for column in (old, new))
        is_coded = [isinstance(column, self._pd.Categorical) for column in (old, new)]
        if not any(is_coded):
            return super().same_type(old, new)
        if not all(is_coded) or old.ordered != new.ordered or len(old.categories) != len(new.categories):
            return False
        these, those = (self._solid(self._levels(column.categories)[0]) for column in (old, new))
        return self.share_values(these, those) or not self.differences(these, those).any()

    def share_values(self, old: Column, new: Column) -> bool:
        if old is new or type(old) is not type(new):
            return old is new
        if type(old) is range:
            return bool(old == new)
        if type(old) is _Level:
            return self.share_values(old.codes, new.codes) and self.share_values(old.values, new.values)
        if self._is_numpy(old):
            return ndarrays.share_values(old, new)
        if hasattr(old, "_pa_array"):
            return self._arrow.share_values(old._pa_array, new._pa_array)
        parts = [name for name in ("_ndarray", "_data", "_mask") if self._is_numpy(getattr(old, name, None))]
        is_shared = all(ndarrays.share_values(getattr(old, name), getattr(new, name)) for name in parts)
        return bool(parts) and is_shared and self.same_type(old, new)

    def share_index(self, old: Table, new: Table) -> bool:
        return old.index is not None and new.index is not None and bool(old.index.is_(new.index))

    def locate_labels(self, old: Table, new: Table) -> Positions | None:
        np, was, now = self._np, old.levels[0], new.levels[0]
        if _Level in (type(was), type(now)) or not self.same_type(was, now):
            return None
        now = self._solid(now)
        if type(was) is range:
            found = now if was == range(len(was)) else self._pd.RangeIndex(was).get_indexer(now)
            if found.min() < 0 or found.max() >= old.height:
                return None
        elif now.dtype.kind in "iumM" and self._is_numpy(getattr(now, "_ndarray", now)):
            if hasattr(now, "_ndarray"):
                was, now = was._ndarray, now._ndarray
            if not (self.is_rising(was) and self.is_rising(now)):
                return None
            found = np.minimum(np.searchsorted(was, now), old.height - 1)
            if (was[found] != now).any():
                return None
        else:
            return None
        is_once_each = self.is_rising(found) or len(self.others(found, old.height)) == old.height - new.height
        return found if is_once_each else None

    def cut(self, column: Column, start: int, stop: int) -> Column:
        return self._solid(column[start:stop])

    def take(self, column: Column, positions: Positions | list[int]) -> Column:
        positions = self._np.asarray(positions, self._np.intp)
        if type(column) is range:
            return column.start + positions * column.step
        return column[positions] if isinstance(column, self._np.ndarray | _Level) else column.take(positions)

    def items(self, column: Column) -> list[Any]:
        return list(column)

    def _plain(self, column: Column) -> Column:
        if isinstance(column, self._pd.Categorical):
            return self._level(column.categories, column.codes)[:]
        return self._np.asarray(column) if isinstance(column, self._pd.arrays.SparseArray) else self._solid(column)

    def _alike(self, old: Column, new: Column) -> tuple[Any, Any]:
        """Both as NumPy arrays that can be compared, but for what stands in the places of missing values."""
        np, sides = self._np, (old, new)
        kinds = {side.dtype.kind for side in sides}
        if any(other.dtype.kind in "biufcmM" and self._is_text(one) for one, other in (sides, sides[::-1])):
            return np.zeros(len(old), bool), np.ones(len(new), bool)  # only missing values can be alike
        if all(map(self._is_numpy, sides)):
            return sides
        if kinds <= set(ndarrays.NUMBERS) and all(self._is_numpy(s) or hasattr(s.dtype, "numpy_dtype") for s in sides):
            old, new = (s if self._is_numpy(s) else s.to_numpy(s.dtype.numpy_dtype, na_value=0) for s in sides)
            return old, new
        if all(hasattr(side, "asi8") for side in sides):
            are_instants = kinds == {"M"} and (old.tz is None) == (new.tz is None)
            if are_instants or kinds == {"m"} or old.dtype == new.dtype:
                return old._ndarray, new._ndarray
        if type(old) is type(new) and package_of(type(old)) != "pandas":  # its items may be made anew each time
            return old._values_for_factorize()[0], new._values_for_factorize()[0]
        return np.asarray(old.astype(object)), np.asarray(new.astype(object))

    def _is_text(self, column: Column) -> bool:
        is_known = column.dtype == object or isinstance(column.dtype, self._pd.StringDtype)
        return is_known and self._pd.api.types.infer_dtype(column) == "string"

    def _coded(self, old: Column, new: Column) -> bool:
        return isinstance(old, self._pd.Categorical) and self.same_type(old, new)

    def differences(self, old: Column, new: Column) -> Mask:
        if self._coded(old, new):
            return old.codes != new.codes
        old, new = self._plain(old), self._plain(new)
        if self._is_numpy(old) and self._is_numpy(new) and old.dtype == new.dtype:
            return ndarrays.differences(old, new, self.clock)
        if hasattr(old, "_pa_array") and hasattr(new, "_pa_array"):
            return self._arrow.differences(old._pa_array, new._pa_array).to_numpy(zero_copy_only=False)
        mask = ndarrays.differences(*self._alike(old, new), self.clock, strict=False)
        was, now = self._gaps(old), self._gaps(new)
        return self._np.where(was | now, was != now, mask)

    def missing(self, column: Column) -> Mask | None:
        return ndarrays.missing(column) if self._is_numpy(column) else self._np.asarray(column.isna())

    def _gaps(self, column: Column) -> Mask:
        mask = self.missing(column)
        return self._np.zeros(len(column), bool) if mask is None else mask

    def count(self, mask: Mask) -> int:
        return int(self._np.count_nonzero(mask))

    def where(self, mask: Mask) -> Positions:
        return self._np.flatnonzero(mask)

    def integers(self, positions: Positions) -> list[int]:
        return list(positions.tolist())

    def others(self, positions: Positions, height: int) -> Positions:
        mask = self._np.ones(height, bool)
        mask[positions] = False
        return self.where(mask)

    def merge(
        self, one: tuple[Positions, Positions], other: tuple[Positions, Positions]
    ) -> tuple[Positions, Positions]:
        first, second = (self._np.concatenate(halves) for halves in zip(one, other, strict=True))
        order = second.argsort(kind="stable")
        return first[order], second[order]

    def is_rising(self, positions: Positions) -> bool:
        return bool((positions[1:] > positions[:-1]).all())

    def keys(self, old: Column, new: Column) -> tuple[Keys, Keys]:
        np, old, new = self._np, self._solid(old), self._solid(new)
        if self._coded(old, new):
            return old.codes.astype(np.uint64), new.codes.astype(np.uint64)
        old, new = self._plain(old), self._plain(new)
        if hasattr(old, "_pa_array") and hasattr(new, "_pa_array"):
            these, those = self._arrow.keys(old._pa_array, new._pa_array)
            return these.to_numpy(), those.to_numpy()
        these, those = self._alike(old, new)
        kinds = {these.dtype.kind, those.dtype.kind}
        if kinds <= set("biuf") or kinds in ({"m"}, {"M"}):
            joined = np.concatenate([these, those])
            keys = (
                (joined.astype(float) + 0.0).view(np.uint64) if joined.dtype.kind == "f" else joined.astype(np.uint64)
            )
            keys[np.concatenate([self._gaps(old), self._gaps(new)])] = MIXER
        elif {*map(type, these), *map(type, those)} <= {str, float, type(None), type(self._pd.NA)}:
            keys = self._pd.factorize(np.concatenate([these, those], dtype=object))[0].astype(np.uint64)
        else:
            these, those = objects.codes(these, those, self.clock)
            keys = np.array(these + those, np.uint64)
        return keys[: len(old)], keys[len(old) :]

    def mix(self, one: Keys, other: Keys) -> Keys:
        for _ in range(2):
            one = (one ^ (one >> self._np.uint64(32))) * self._np.uint64(MIXER)
        return one + other

    def distinct(self, keys: Keys) -> Keys:
        keys = self._np.sort(keys)  # quicker than a hash table
        return self._np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])

    def occurrences(self, keys: Keys) -> Keys:
        return self._pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(self._np.uint64)

    def singles(self, keys: Keys) -> Mask:
        return ~self._pd.Index(keys).duplicated(keep=False)

    def find(self, among: Keys, wanted: Keys) -> tuple[Positions, Positions]:
        found = self._pd.Index(among).get_indexer(wanted)
        return found[found >= 0], self.where(found >= 0)
