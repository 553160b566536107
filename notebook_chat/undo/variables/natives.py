"""Objects whose state lies outside Python. A change to one can at best be noticed."""

import contextlib
import functools
import gc
import operator
import pickle
import time
import types
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import xxhash

from . import arrays
from .kinds import Kind, all_alike, size_of

OUTSIDE = "Its state lies outside Python."

_SLOW_SECONDS = 0.5
_ON_THE_CPU = (1, 3)
_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs__", "__getnewargs_ex__")


class Sealed(Kind):
    """A connection, a figure, or anything else that cannot be looked into."""

    def __init__(self, *, is_resource: bool = False) -> None:
        self.is_resource = is_resource  # it is released when its last name goes, so it must not be held

    def is_unsure(self, state: Any) -> bool:
        return True


class File(Sealed):
    def read(self, value: Any) -> Any:
        with contextlib.suppress(Exception):
            return (value.closed,)
        return (False,)

    def is_unsure(self, state: Any) -> bool:
        return not state[0]

    def obstacle(self, old: Any, new: Any) -> str:
        return "A file that was closed cannot be opened again."


class Iterator(Kind):
    """Its state is how far it has come, if that shows, and then what it holds."""

    word = "advanced"

    def read(self, value: Any) -> Any:
        if type(value) is types.GeneratorType:
            frame = value.gi_frame
            position = "finished" if frame is None else frame.f_lasti if value.gi_suspended else "new"
        else:
            position = str(operator.length_hint(value)) if hasattr(type(value), "__length_hint__") else 0
        return (position, *gc.get_referents(value))

    def same(self, old: Any, new: Any) -> bool:
        return bool(old[0] == new[0]) if type(old[0]) is str else all_alike(old, new)

    def is_unsure(self, state: Any) -> bool:
        return type(state[0]) is not str

    def is_beyond_undo(self, state: Any) -> bool:
        return state[0] not in ("finished", "0")

    def obstacle(self, old: Any, new: Any) -> str:
        return "An iterator cannot be rewound."


@dataclass(slots=True)
class Print:
    digest: bytes | None = None
    size: int = 0


class Pickled(Kind):
    """Its own native code can pickle it, which tells whether it has changed."""

    is_costly = True

    def __init__(self) -> None:
        self._is_slow = False

    def read(self, value: Any) -> Print:
        return Print()

    def secure(self, value: Any, state: Print, copy: bool) -> None:
        if self._is_slow or state.digest:
            return
        began, digest = time.monotonic(), _Digest()
        with contextlib.suppress(Exception):
            _Fingerprinter(digest).dump(value)
            state.digest, state.size = digest.hash.digest(), digest.size
        self._is_slow = time.monotonic() - began > _SLOW_SECONDS

    def held(self, state: Print) -> Sequence[Any]:
        return ()

    def same(self, old: Print, new: Print) -> bool:
        return None in (old.digest, new.digest) or old.digest == new.digest

    def mark(self, state: Print) -> Any:
        return state.digest

    def size(self, state: Print) -> int:
        return size_of(()) + state.size

    def obstacle(self, old: Print, new: Print) -> str:
        return "" if self.same(old, new) else OUTSIDE

    def is_unsure(self, state: Print) -> bool:
        return state.digest is None

    def is_beyond_undo(self, state: Print) -> bool:
        return False


@functools.lru_cache(maxsize=1024)
def pickles_natively(kind: Any) -> bool:
    return not any(type(vars(owner).get(name)) is types.FunctionType for owner in kind.__mro__ for name in _PICKLING)


class _Digest:
    def __init__(self) -> None:
        self.hash, self.size = xxhash.xxh3_128(), 0

    def write(self, data: Any) -> None:
        raw = data.raw() if type(data) is pickle.PickleBuffer else data
        self.hash.update(raw)
        self.size += len(raw)


class _Fingerprinter(pickle.Pickler):
    def __init__(self, digest: _Digest) -> None:
        super().__init__(digest, protocol=5)
        self._digest = digest
        self.fast = True  # no memo, which would tell equal strings apart

    def reducer_override(self, value: Any) -> Any:
        kind: Any = type(value)
        if value is not id and (issubclass(kind, type) or kind in _NAMED):
            return id, (id(value),)
        if (kind.__module__, kind.__name__) == ("numpy", "ndarray") and not value.dtype.hasobject:
            self._digest.size += value.nbytes
            return id, (value.shape, arrays.digest(value))
        if not pickles_natively(kind):
            raise pickle.PicklingError  # someone's own code, which may be slow or do things
        return NotImplemented


_NAMED = (types.FunctionType, types.BuiltinFunctionType)


def is_any_on_gpu(values: Collection[Any]) -> bool:
    """By DLPack, in which PyTorch, CuPy, JAX and TensorFlow all say where an array is."""
    arrays = {kind for kind in set(map(type, values)) if hasattr(kind, "__dlpack_device__")}
    return any(_is_on_gpu(value) for value in values if type(value) in arrays)


def _is_on_gpu(array: Any) -> bool:
    with contextlib.suppress(Exception):  # DLPack has no name for some places, such as PyTorch's "meta"
        return array.__dlpack_device__()[0] not in _ON_THE_CPU
    return False
