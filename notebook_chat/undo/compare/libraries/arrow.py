"""Needs no NumPy. pandas' Arrow-backed columns come here too."""

import contextlib
import importlib
import sys
from typing import Any

from .. import objects
from ..cells import Word
from ..clock import Clock
from .base import MIXER, Column, Keys, Library, Mask, Positions, Table


class Arrow(Library):
    most_rows = 2_100_000  # its hash tables are slower

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._pa, self._pc = sys.modules["pyarrow"], importlib.import_module("pyarrow.compute")

    def table(self, value: Any) -> Table:
        if not hasattr(type(value), "schema"):
            return Table(len(value), [None], [value], is_column=True)
        fields = {
            item.name: (item.nullable, item.metadata) for item in value.schema if item.metadata or not item.nullable
        }
        return Table(len(value), value.schema.names, value.columns, notes={"metadata": [value.schema.metadata, fields]})

    def to_arrow(self, column: Column) -> Any:
        return column

    def dtype(self, column: Column) -> Any:
        return column.type

    def size(self, column: Column) -> int:
        return int(column.get_total_buffer_size() if "_view" in str(column.type) else column.nbytes)

    def _objects(self, column: Column) -> Any:
        return self.unpackable(column).to_pylist()

    def share_values(self, old: Column, new: Column) -> bool:
        if old.type != new.type or self._pa.types.is_nested(old.type) or self._pa.types.is_dictionary(old.type):
            return old is new  # their parts have offsets and buffers of their own
        return self._places(old) == self._places(new)

    def _places(self, column: Column) -> list[Any]:
        return [
            (chunk.offset, len(chunk), [None if buffer is None else buffer.address for buffer in chunk.buffers()])
            for chunk in getattr(column, "chunks", [column])
        ]

    def _plain(self, column: Column) -> Column:
        """In a type that Arrow's functions take."""
        pa, kind = self._pa, column.type
        if pa.types.is_dictionary(kind):
            return self._plain(column.cast(kind.value_type))
        if pa.types.is_run_end_encoded(kind):
            return self._plain(self._pc.run_end_decode(column))
        wider = {"string_view": pa.large_string, "binary_view": pa.large_binary, "halffloat": pa.float32}
        return column.cast(wider[str(kind)]()) if str(kind) in wider else column

    def take(self, column: Column, positions: Positions | list[int]) -> Column:
        if isinstance(positions, list):
            positions = self._pa.array(positions, self._pa.int64())
        if getattr(column, "num_chunks", 1) > 1 and len(positions):  # Arrow joins all the chunks that it is given
            low, high = (end.as_py() for end in self._pc.min_max(positions).values())
            column, positions = column[low : high + 1], self._pc.subtract(positions.cast("int64"), low)
        return (column if self._pa.types.is_dictionary(column.type) else self._plain(column)).take(positions)

    def items(self, column: Column) -> list[Any]:
        if self._pa.types.is_timestamp(column.type):  # Python's times end at microseconds
            return [Word(item or "null") for item in column.cast("string").to_pylist()]
        return [Word("null") if item is None else item for item in column.to_pylist()]

    def _alike(self, old: Column, new: Column) -> tuple[Column, Column] | None:
        """Both in one type, if Arrow can compare them and no value is lost on the way."""
        pa, old, new = self._pa, self._plain(old), self._plain(new)
        kinds = old.type, new.type
        if any(pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) for kind in kinds):
            return None
        if old.type == new.type:
            return None if pa.types.is_null(old.type) or pa.types.is_interval(old.type) else (old, new)
        if sum(pa.types.is_string(kind) or pa.types.is_large_string(kind) for kind in kinds) == 1:
            return self._pc.if_else(self.missing(old), 0, 1), self._pc.if_else(self.missing(new), 0, 2)  # never alike
        with contextlib.suppress(pa.ArrowException):
            if all(map(pa.types.is_timestamp, kinds)) and (old.type.tz is None) == (new.type.tz is None):
                shared = pa.timestamp(
                    max((kind.unit for kind in kinds), key=["s", "ms", "us", "ns"].index), old.type.tz
                )
            else:
                schemas = [pa.schema([("", kind)]) for kind in kinds]
                shared = pa.unify_schemas(schemas, promote_options="permissive").types[0]
            return old.cast(shared), new.cast(shared)
        return None

    def differences(self, old: Column, new: Column) -> Mask:
        pa, pc = self._pa, self._pc
        if not (alike := self._alike(old, new)):
            if old.type == new.type and self._whole(old).equals(self._whole(new)):
                return pa.repeat(False, len(old))
            found = objects.differences(self._objects(old), self._objects(new), self.clock, strict=old.type == new.type)
            return pa.array(found, pa.bool_())
        old, new = alike
        mask = pc.not_equal(old, new)
        if pa.types.is_floating(old.type):
            mask = pc.and_not(mask, pc.and_(pc.is_nan(old), pc.is_nan(new)))
        return self._whole(pc.coalesce(mask, pc.xor(old.is_null(), new.is_null())) if mask.null_count else mask)

    def _whole(self, column: Column) -> Column:
        return column.combine_chunks() if isinstance(column, self._pa.ChunkedArray) else column

    def missing(self, column: Column) -> Mask | None:
        return self._whole(self._plain(column).is_null(nan_is_null=True))

    def count(self, mask: Mask) -> int:
        return int(mask.true_count)

    def both(self, one: Mask, other: Mask) -> Mask:
        return self._pc.and_(one, other)

    def where(self, mask: Mask) -> Positions:
        return self._pc.indices_nonzero(mask).cast("int64")

    def integers(self, positions: Positions) -> list[int]:
        return list(positions.to_pylist())

    def others(self, positions: Positions, height: int) -> Positions:
        every = self.where(self._pa.repeat(True, height))
        return self.where(self._pc.invert(self._pc.is_in(every, positions)))

    def merge(
        self, one: tuple[Positions, Positions], other: tuple[Positions, Positions]
    ) -> tuple[Positions, Positions]:
        first, second = (self._pa.concat_arrays(halves) for halves in zip(one, other, strict=True))
        order = self._pc.sort_indices(second)
        return first.take(order), second.take(order)

    def is_rising(self, positions: Positions) -> bool:
        return len(positions) < 2 or not self._pc.less(positions[1:], positions[:-1]).true_count

    def keys(self, old: Column, new: Column) -> tuple[Keys, Keys]:
        pa, pc = self._pa, self._pc
        if not (alike := self._alike(old, new)):
            these, those = objects.codes(self._objects(old), self._objects(new), self.clock)
            return pa.array(these, pa.uint64()), pa.array(those, pa.uint64())
        chunks = [chunk for side in alike for chunk in getattr(side, "chunks", [side])]
        joined = pa.chunked_array(chunks, alike[0].type)
        if pa.types.is_floating(joined.type):  # one zero and one NaN, of the many that bits can spell
            joined = pc.if_else(pc.is_nan(joined), float("nan"), pc.add(joined.cast("double"), 0.0))
        if pa.types.is_floating(joined.type) or joined.type in (pa.int64(), pa.uint64()):
            keys = self._whole(joined).view(pa.uint64()).fill_null(pa.scalar(MIXER, pa.uint64()))
        else:
            encoded = joined.dictionary_encode("encode").chunks
            keys = self._whole(pa.chunked_array([chunk.indices for chunk in encoded], pa.int32())).cast("uint64")
        return keys[: len(old)], keys[len(old) :]

    def mix(self, one: Keys, other: Keys) -> Keys:
        pc, (mixer, half) = self._pc, (self._pa.scalar(number, self._pa.uint64()) for number in (MIXER, 32))
        for _ in range(2):
            one = pc.multiply(pc.bit_wise_xor(one, pc.shift_right(one, half)), mixer)
        return pc.add(one, other)

    def distinct(self, keys: Keys) -> Keys:
        return keys.unique()

    def occurrences(self, keys: Keys) -> Keys:
        return self._pc.subtract(self._pc.rank(keys, tiebreaker="first"), self._pc.rank(keys, tiebreaker="min"))

    def singles(self, keys: Keys) -> Mask:
        return self._pc.equal(self._pc.rank(keys, tiebreaker="max"), self._pc.rank(keys, tiebreaker="min"))

    def find(self, among: Keys, wanted: Keys) -> tuple[Positions, Positions]:
        found = self._pc.index_in(wanted, among)
        return found.drop_null().cast("int64"), self.where(found.is_valid())
