"""Needs neither NumPy nor Arrow."""

import sys
from typing import Any

from .. import objects
from ..cells import Word
from ..clock import Clock
from .base import MIXER, Column, Keys, Library, Mask, Positions, Table


class Polars(Library):
    piece = 1 << 20  # each call costs much

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._pl = sys.modules["polars"]
        self.errors = (Exception, self._pl.exceptions.PanicException)

    def table(self, value: Any) -> Table:
        if isinstance(value, self._pl.Series):
            return Table(len(value), [None], [value], is_column=True, notes={"name": value.name})
        return Table(value.height, value.columns, value.get_columns())

    def to_arrow(self, column: Column) -> Any:
        return column.to_arrow()

    def size(self, column: Column) -> int:
        return int(column.estimated_size()) if column.dtype.is_nested() else 0

    def _objects(self, column: Column) -> Any:
        return self.unpackable(column).to_list()

    def are_equal(self, old: Column, new: Column) -> bool:
        return old.dtype == new.dtype and not old.dtype.is_object() and bool(old.equals(new))

    def take(self, column: Column, positions: Positions | list[int]) -> Column:
        return column.gather(positions)

    def items(self, column: Column) -> list[Any]:
        if getattr(column.dtype, "time_unit", None) == "ns":  # Python's times end at microseconds
            style = "polars" if column.dtype == self._pl.Duration else "iso"
            return [Word("null" if item is None else item) for item in column.dt.to_string(style)]
        return [Word("null") if item is None else item for item in column.to_list()]

    def _alike(self, old: Column, new: Column) -> tuple[Column, Column] | None:
        """Both in one type, if polars can compare them."""
        pl, types = self._pl, (old.dtype, new.dtype)
        if any(dtype.is_object() for dtype in types):
            return None
        if old.dtype == new.dtype:
            return old, new
        are_text = [dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in types]
        if all(are_text):
            return old.cast(pl.String), new.cast(pl.String)
        if any(are_text):  # only missing values can be alike
            return self._presence(old), self._presence(new) * 2
        if all(dtype == pl.Datetime for dtype in types) and len({dtype.time_zone is None for dtype in types}) == 1:
            unit = max((dtype.time_unit for dtype in types), key=["ms", "us", "ns"].index)
            return old.dt.epoch(unit), new.dt.epoch(unit)
        if all(dtype.is_integer() or dtype == pl.Boolean for dtype in types):
            return old.cast(pl.Int128), new.cast(pl.Int128)
        if all(dtype.is_numeric() or dtype == pl.Boolean for dtype in types):
            return old.cast(pl.Float64), new.cast(pl.Float64)
        return None

    def _presence(self, column: Column) -> Column:
        return (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null().cast(self._pl.UInt8)

    def differences(self, old: Column, new: Column) -> Mask:
        if not (alike := self._alike(old, new)):
            found = objects.differences(
                self._objects(old), self._objects(new), self.clock, strict=old.dtype == new.dtype
            )
            return self._pl.Series(found, dtype=self._pl.Boolean)
        mask = alike[0].ne_missing(alike[1])
        for whole, real in ((old, new), (new, old)):
            if whole.dtype.is_integer() and real.dtype.is_float():  # as floats, large neighbours look equal
                mask |= real.cast(whole.dtype, strict=False).ne_missing(whole)
        return mask

    def missing(self, column: Column) -> Mask | None:
        if column.dtype.is_float():
            return column.is_nan().fill_null(True)
        return column.is_null() if column.null_count() else None

    def count(self, mask: Mask) -> int:
        return int(mask.sum())

    def where(self, mask: Mask) -> Positions:
        return mask.arg_true()

    def integers(self, positions: Positions) -> list[int]:
        return list(positions)

    def others(self, positions: Positions, height: int) -> Positions:
        return self._pl.repeat(True, height, eager=True).scatter(positions.sort(), False).arg_true()

    def merge(
        self, one: tuple[Positions, Positions], other: tuple[Positions, Positions]
    ) -> tuple[Positions, Positions]:
        first, second = (self._pl.concat(halves) for halves in zip(one, other, strict=True))
        order = second.arg_sort()
        return first.gather(order), second.gather(order)

    def is_rising(self, positions: Positions) -> bool:
        return bool(positions.is_sorted())

    def keys(self, old: Column, new: Column) -> tuple[Keys, Keys]:
        if alike := self._alike(old, new):
            return alike[0].hash(), alike[1].hash()
        these, those = objects.codes(self._objects(old), self._objects(new), self.clock)
        return self._pl.Series(these, dtype=self._pl.UInt64), self._pl.Series(those, dtype=self._pl.UInt64)

    def mix(self, one: Keys, other: Keys) -> Keys:
        return one.hash(MIXER) ^ other

    def distinct(self, keys: Keys) -> Keys:
        return keys.sort().unique()  # quicker than a hash table

    def occurrences(self, keys: Keys) -> Keys:
        return (keys.rank("ordinal") - keys.rank("min")).cast(self._pl.UInt64)

    def singles(self, keys: Keys) -> Mask:
        return keys.is_unique()

    def find(self, among: Keys, wanted: Keys) -> tuple[Positions, Positions]:
        there, here = among.to_frame("key").with_row_index("there"), wanted.to_frame("key").with_row_index("here")
        found = here.join(there, on="key", maintain_order="left")
        return found["there"], found["here"]
