"""The states of pandas and polars objects. pandas has no public way to put a frame back in place, so this knows how
it keeps one: a manager with the axes, and with blocks of columns."""

import sys
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import arrays
from .kinds import Kind, all_alike, size_of, token

_OWN_BOOKKEEPING = ("_mgr", "_item_cache", "_cacher", "_is_copy")


def copies_on_write() -> bool:
    pandas = sys.modules["pandas"]
    return int(pandas.__version__.partition(".")[0]) >= 3 or pandas.options.mode.copy_on_write is True


@dataclass(slots=True)
class FrameState:
    manager: Any  # a shallow copy. Under copy-on-write, holding it makes pandas copy whatever it is about to write to
    axes: tuple[Any, ...]
    blocks: tuple[Any, ...]  # the values of each
    fields: dict[str, Any]


class Frame(Kind):
    """A DataFrame or a Series."""

    weighs_what_it_drops = True

    def read(self, value: Any) -> FrameState:
        own, manager = vars(value), value._mgr
        skipped = {*_OWN_BOOKKEEPING, *type(value)._accessors}
        fields = {name: item for name, item in own.items() if name not in skipped}
        blocks = tuple(block.values for block in manager.blocks)
        return FrameState(manager.copy(deep=False), tuple(manager.axes), blocks, fields)

    def held(self, state: FrameState) -> Sequence[Any]:
        return (*state.axes, *state.blocks, *state.fields.values())

    def same(self, old: FrameState, new: FrameState) -> bool:
        """The blocks' own states tell what is written into them. Reading a frame may regroup its blocks."""
        if old.fields.keys() != new.fields.keys() or not all_alike([*old.fields.values()], [*new.fields.values()]):
            return False
        if not all(map(_same_axis, old.axes, new.axes)):
            return False
        places = ([block.mgr_locs.as_array.tobytes() for block in state.manager.blocks] for state in (old, new))
        if next(places) == next(places):
            return all(map(_same_column, old.blocks, new.blocks))
        return all(map(_same_column, _columns(old), _columns(new)))

    def write(self, value: Any, state: FrameState) -> None:
        manager = state.manager.copy(deep=False)
        manager.axes = list(state.axes)
        for block, values in zip(manager.blocks, state.blocks, strict=True):
            block.values = values
        own = vars(value)
        ties = {name: own[name] for name in ("_cacher", "_is_copy") if name in own}
        cache: dict[str, Any] = {"_item_cache": {}} if "_item_cache" in own else {}
        own.clear()
        own.update(state.fields, _mgr=manager, **ties, **cache)

    def size(self, state: FrameState) -> int:
        return size_of(()) * (2 + len(state.blocks))

    def kept_size(self, old: FrameState, new: FrameState) -> int:
        """The columns that the frame has let go of."""
        still = {_place(leaf) for column in _columns(new) for leaf in _leaves(column)}
        gone = [leaf for column in _columns(old) for leaf in _leaves(column) if _place(leaf) not in still]
        return self.size(old) + sum(leaf.nbytes for leaf in gone)


def former(value: Any, state: FrameState, former_part: Callable[[Any], Any]) -> Any:
    """A frame like the one that was in that state, for reading only."""
    manager, pandas = state.manager.copy(deep=False), sys.modules["pandas"]
    manager.axes = [former_part(axis) for axis in state.axes]
    for block, values in zip(manager.blocks, state.blocks, strict=True):
        block.values = former_part(values)
    frame = (pandas.DataFrame if manager.ndim == 2 else pandas.Series)._from_mgr(manager, manager.axes)
    if manager.ndim == 1:
        object.__setattr__(frame, "_name", state.fields.get("_name"))
    return frame


def untie(value: Any, is_gone: Callable[[Any], bool]) -> None:
    """pandas 2 warns of writing to a frame's part for as long as that frame lives, also if only Undo keeps it."""
    own = getattr(value, "__dict__", {})
    if type(whole := own.get("_is_copy")) is weakref.ref and is_gone(whole()):
        own["_is_copy"] = None


def _same_axis(old: Any, new: Any) -> bool:
    return old is new or (old.dtype == new.dtype and bool(old.identical(new)))


def _columns(state: FrameState) -> list[Any]:
    manager = state.manager
    if manager.ndim == 1:
        return list(state.blocks)
    columns: list[Any] = [None] * len(state.axes[0])
    for block, values in zip(manager.blocks, state.blocks, strict=True):
        for row, position in enumerate(block.mgr_locs):
            columns[position] = values if values.ndim == 1 else values[row]
    return columns


def _is_numpy(value: Any) -> bool:
    return issubclass(type(value), sys.modules["numpy"].ndarray)


def _leaves(values: Any) -> list[Any]:
    """The NumPy and Arrow arrays behind a column."""
    if _is_numpy(values) or type(values).__module__.startswith("pyarrow"):
        return [values]
    if hasattr(type(values), "_from_backing_data") and hasattr(values, "_ndarray"):
        return [values._ndarray]
    if isinstance(values, sys.modules["pandas"].api.extensions.ExtensionArray):
        return [leaf for item in getattr(values, "__dict__", {}).values() for leaf in _leaves(item)]
    return []


def _place(leaf: Any) -> Any:
    return arrays.Layout.of(leaf).address if _is_numpy(leaf) else id(leaf)


def _same_column(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if (
        type(old) is not type(new)
        or old.dtype != new.dtype
        or isinstance(old, sys.modules["pandas"].arrays.SparseArray)
    ):
        return False
    if hasattr(old.dtype, "categories") and not old.dtype.categories.equals(new.dtype.categories):
        return False
    these, those = _leaves(old), _leaves(new)
    return len(these) == len(those) > 0 and all(map(_same_leaf, these, those))


def _same_leaf(old: Any, new: Any) -> bool:
    return old is new or (arrays.same_values(old, new) if _is_numpy(old) else bool(old.equals(new)))


class Index(Kind):
    """Only its names can change."""

    def read(self, value: Any) -> Any:
        is_range = hasattr(value, "_range")
        return (8 if is_range else 8 * len(value), *value.names)

    def write(self, value: Any, state: Any) -> None:
        value.names = state[1:]

    def size(self, state: Any) -> int:
        return int(state[0])


class Backed(Kind):
    """The native part of pandas' dates and categories."""

    def __init__(self, base: Any) -> None:
        self._base = base

    def read(self, value: Any) -> Any:
        return value._ndarray, value._dtype

    def write(self, value: Any, state: Any) -> None:
        self._base.__init__(value, *state)


class Polars(Kind):
    """A clone shares its memory until either is written to."""

    def read(self, value: Any) -> Any:
        return value.clone()

    def held(self, state: Any) -> Sequence[Any]:
        return ()

    def same(self, old: Any, new: Any) -> bool:
        these, those = _series(old), _series(new)
        return len(these) == len(those) and all(map(_same_series, these, those))

    def mark(self, state: Any) -> Any:
        columns = _series(state)
        return [(column.name, str(column.dtype), token(column.hash().cum_sum().sum())) for column in columns]

    def write(self, value: Any, state: Any) -> None:
        vars(value).update(vars(state.clone()))

    def size(self, state: Any) -> int:
        return int(state.estimated_size())


def _series(value: Any) -> list[Any]:
    return list(value.get_columns()) if hasattr(value, "get_columns") else [value]


def _same_series(old: Any, new: Any) -> bool:
    if (old.name, old.dtype) != (new.name, new.dtype):
        return False
    return all_alike(old.to_list(), new.to_list()) if old.dtype.is_object() else bool(old.equals(new))
