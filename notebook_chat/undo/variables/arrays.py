"""The states of NumPy arrays. Values belong to the array that owns the memory, so its views go back with it."""

import contextlib
import ctypes
import pickle
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import xxhash

from .kinds import Kind, size_of

NO_COPY = "It was written to in a way that pandas' copy-on-write does not see."

_CHUNK_BYTES = 1 << 20


class Layout(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any

    @classmethod
    def of(cls, array: Any) -> "Layout":
        return cls(array.__array_interface__["data"][0], array.shape, array.strides, array.dtype)


@dataclass(slots=True)
class ArrayState:
    layout: Layout
    writeable: bool
    owner: Any  # the array whose memory it views, or None
    size: int
    is_mapped: bool  # onto a file, which looking would read whole
    live: Any  # until it is secured
    digest: bytes | None = None
    copy: Any = None


def state_in(state: Any) -> ArrayState | None:
    """Also for an instance of a subclass."""
    inner = state[0] if type(state) is tuple and state else state
    return inner if type(inner) is ArrayState else None


def reuse(state: ArrayState, earlier: ArrayState) -> None:
    """Secures it with the earlier copy, if that still holds the same values."""
    if state.live is not None and digest(state.live) == earlier.digest:
        state.copy, state.digest, state.live = earlier.copy, earlier.digest, None


def plain(array: Any) -> Any:
    numpy = sys.modules["numpy"]
    return array if type(array) is numpy.ndarray else numpy.ndarray.view(array, type=numpy.ndarray)


def _ancestry(array: Any) -> tuple[Any, Any]:
    """The outermost array that this one views, if any, and what holds the memory of that."""
    numpy, owner, base = sys.modules["numpy"], None, array
    while True:
        if issubclass(type(base), numpy.ndarray):
            owner, base = base, numpy.ndarray.base.__get__(base)
        elif type(base) is memoryview:
            base = base.obj
        elif type(base).__name__ == "DummyArray":  # as_strided
            base = base.base
        else:
            return None if owner is array else owner, base


class Array(Kind):
    is_costly = True

    def read(self, value: Any) -> ArrayState:
        array, (owner, memory) = plain(value), _ancestry(value)
        is_mapped = type(memory).__name__ == "mmap"
        has_values = owner is None and not is_mapped
        size, live = (array.nbytes, array) if has_values else (0, None)
        return ArrayState(Layout.of(array), array.flags.writeable, owner, size, is_mapped, live)

    def secure(self, value: Any, state: ArrayState, copy: bool) -> None:
        if (array := state.live) is not None:
            # A digest of addresses means something only while those objects live.
            if copy or array.dtype.kind == "O":
                state.copy = array.copy(order="K")
            state.digest, state.live = digest(array), None

    def drop_copy(self, state: ArrayState) -> None:
        if state.layout.dtype.kind != "O":
            state.copy = None

    def copy_size(self, state: ArrayState) -> int:
        return state.size

    def held(self, state: ArrayState) -> Sequence[Any]:
        if state.owner is not None:
            return (state.owner,)
        array = state.copy if state.live is None else state.live
        return () if array is None else _objects_in(array)

    def same(self, old: ArrayState, new: ArrayState) -> bool:
        if (old.layout, old.writeable) != (new.layout, new.writeable):
            return False
        return old.digest == new.digest

    def mark(self, state: ArrayState) -> Any:
        return state.layout[:3], state.digest

    def write(self, value: Any, state: ArrayState) -> None:
        ndarray = sys.modules["numpy"].ndarray
        with warnings.catch_warnings(action="ignore"):  # newer NumPy frowns on what the step itself has done
            for name in ("dtype", "shape"):
                if (wanted := getattr(state.layout, name)) != getattr(plain(value), name):
                    getattr(ndarray, name).__set__(value, wanted)
        if state.copy is not None and (value.flags.writeable or value.flags.owndata):
            if not value.flags.writeable:  # on memory that it was lent, NumPy refuses even to set it again
                value.flags.writeable = True
            plain(value)[...] = state.copy
        if value.flags.writeable != state.writeable:
            with _unlocked(state.owner):  # a view can be opened only while its owner is
                value.flags.writeable = state.writeable

    def size(self, state: ArrayState) -> int:
        items = self.held(state) if state.layout.dtype.kind == "O" else ()
        return state.size + size_of(items)

    def obstacle(self, old: ArrayState, new: ArrayState) -> str:
        if (old.layout.address, old.size) != (new.layout.address, new.size):
            return "It was resized in place."
        return NO_COPY if old.digest != new.digest and old.copy is None else ""

    def is_unsure(self, state: ArrayState) -> bool:
        return state.is_mapped and state.writeable


@contextlib.contextmanager
def _unlocked(array: Any) -> Iterator[None]:
    if is_locked := array is not None and not array.flags.writeable:
        array.flags.writeable = True
    try:
        yield
    finally:
        if is_locked:
            array.flags.writeable = False


def _objects_in(array: Any) -> Sequence[Any]:
    if array.dtype.kind == "O":
        flat: Sequence[Any] = array.ravel(order="K")
        return flat
    if array.dtype.hasobject and array.dtype.names:
        return [item for name in array.dtype.names for item in _objects_in(array[name])]
    return ()


def digest(array: Any) -> bytes:
    if array.dtype.kind == "T":  # its text lies elsewhere
        return xxhash.xxh3_128_digest(pickle.dumps(array.tolist()))
    flat = array.ravel(order="K")
    memory = (ctypes.c_char * flat.nbytes).from_address(Layout.of(flat).address) if flat.nbytes else b""
    return xxhash.xxh3_128_digest(memoryview(memory))


def same_values(one: Any, other: Any) -> bool:
    """Bit for bit, and for objects by identity."""
    if (one.shape, one.dtype) != (other.shape, other.dtype):
        return False
    if Layout.of(one) == Layout.of(other):
        return True
    step = max(1, _CHUNK_BYTES // max(1, one.itemsize))
    if one.ndim > 1:
        rows = max(1, step * len(one) // max(1, one.size))
        if rows == 1:
            return all(map(same_values, one, other))
        step = rows
    pieces = [slice(start, start + step) for start in range(0, len(one), step)] if one.ndim else [...]
    if one.dtype.kind == "T":
        return all(one[piece].tolist() == other[piece].tolist() for piece in pieces)
    return all(one[piece].tobytes() == other[piece].tobytes() for piece in pieces)


def former(layout: Layout, owner: ArrayState) -> Any:
    """An array laid out so, as it was when its owner was in that state, which has a copy."""
    if layout == owner.layout:
        return owner.copy
    interface = owner.copy.__array_interface__
    start = layout.address - owner.layout.address + interface["data"][0]
    window = _Window(owner.copy, {"version": 3, "shape": layout.shape, "strides": layout.strides})
    is_object = layout.dtype.kind == "O"
    window.__array_interface__ |= {
        "data": (start, True),
        "typestr": "|O" if is_object else f"|V{layout.dtype.itemsize}",
    }
    array = sys.modules["numpy"].asarray(window)
    return array if is_object else array.view(layout.dtype)


def has_former(layout: Layout, owner: ArrayState) -> bool:
    if owner.copy is None:
        return False
    is_addressable = not layout.dtype.hasobject or layout.dtype.kind == "O"
    spans = [
        (mine, its)
        for mine, its, size in zip(owner.copy.strides, owner.layout.strides, owner.layout.shape, strict=True)
        if size > 1
    ]
    return layout == owner.layout or (is_addressable and all(mine == its for mine, its in spans))


@dataclass
class _Window:
    keeps_alive: Any
    __array_interface__: dict[str, Any]
