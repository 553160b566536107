"""Which kind of state each type has. Libraries are recognised by their classes' names, so none is imported."""

import array
import datetime
import decimal
import enum
import fractions
import functools
import io
import pathlib
import pickle
import random
import re
import struct
import types
import uuid
import weakref
from collections import defaultdict
from typing import Any

from ...kernel import schema
from ...kernel.fields import package_of
from . import arrays, frames, instances, natives, tensors
from .kinds import CONTAINERS, PLAIN, Bulk, ByValue, Holder, Kind

_POINTER = struct.calcsize("P")

_VALUES: tuple[type, ...] = (
    *PLAIN,
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo, decimal.Decimal, fractions.Fraction),
    *(enum.Enum, enum.EnumType, pathlib.PurePath, re.Match, re.Pattern, uuid.UUID, range),
    *(types.ModuleType, types.CodeType, types.FrameType, types.TracebackType, types.GenericAlias, types.UnionType),
    *(types.MemberDescriptorType, types.GetSetDescriptorType, types.MethodDescriptorType, types.WrapperDescriptorType),
)
# What never changes, and machinery that is not data: by package, or by package and class.
_INERT = {
    *("IPython", "ipykernel", "notebook_chat", "logging", "typing", "_typing", "_abc", "_thread", "sympy", "polars"),
    *("pyarrow", "numpy.number", "numpy.bool", "numpy.bool_", "numpy.datetime64", "numpy.dtype", "numpy.ufunc"),
    *("numpy._ArrayFunctionDispatcher", "numpy.MaskedConstant", "builtins.ellipsis", "builtins.NotImplementedType"),
    *("pandas.ExtensionDtype", "pandas.BaseOffset", "pandas.Period", "pandas.Interval", "pandas.NAType"),
    *("torch.dtype", "torch.device", "collections._tuplegetter", "dataclasses", "matplotlib.Colormap"),
    *("sklearn.KDTree", "sklearn.BallTree"),  # they count their own searches
}
_SEALED = {
    *("matplotlib.Artist", "seaborn._BaseGrid", "traitlets.HasTraits", "ctypes", "_ctypes", "asyncio", "_asyncio"),
    *("threading.Thread", "concurrent", "multiprocessing", "tensorflow", "keras", "cupy", "cudf"),
}
_RELEASING = ("close", "dispose", "shutdown", "__del__")
_HOLDERS: tuple[type, ...] = (
    *(types.MethodType, types.BuiltinFunctionType, types.MethodWrapperType, types.MappingProxyType, slice),
    *(staticmethod, classmethod, property, map, zip, filter, enumerate),
    *(type({}.keys()), type({}.values()), type({}.items())),
)


def _put_bytes(value: Any, state: bytes) -> None:
    value[:] = array.array(value.typecode, state) if isinstance(value, array.array) else state


def _text_buffer(base: Any) -> Kind:
    def get(value: Any) -> Any:
        return () if value.closed else (base.getvalue(value), base.tell(value))

    def put(value: Any, state: Any) -> None:
        if state:
            base.__init__(value, state[0])
            base.seek(value, state[1])

    return ByValue(get, put)


def _generator(get: Any, put: Any) -> Kind:
    return ByValue(lambda value: pickle.dumps(get(value)), lambda value, s: put(value, pickle.loads(s)), "advanced")


_BY_BASE: dict[type, Kind] = {
    **CONTAINERS,
    defaultdict: CONTAINERS[dict],
    **dict.fromkeys(_HOLDERS, Holder()),
    **dict.fromkeys([bytearray, array.array], ByValue(lambda value: memoryview(value).tobytes(), _put_bytes)),
    io.BytesIO: _text_buffer(io.BytesIO),
    io.StringIO: _text_buffer(io.StringIO),
    random.Random.__base__ or object: _generator(
        lambda value: _RANDOM.getstate(value), lambda v, s: _RANDOM.setstate(v, s)
    ),
    functools.partial: Holder(lambda value: (value.func, value.args, value.keywords)),
    weakref.ref: Holder(lambda value: [weakref.ref.__call__(value)]),
    memoryview: Holder(),
    BaseException: Holder(lambda value: value.args),
    types.FunctionType: instances.Function(),
    types.CellType: instances.ClosureCell(),
    type: instances.Class(),
}
_RANDOM: Any = random.Random.__base__

_BY_NAME: dict[str, Kind] = {
    **dict.fromkeys(["pandas.DataFrame", "pandas.Series"], frames.Frame()),
    "pandas.Index": frames.Index(),
    **dict.fromkeys(["pandas.BaseGroupBy", "pandas.BaseWindow"], Holder(lambda value: [value.obj])),
    **dict.fromkeys(["polars.DataFrame", "polars.Series"], frames.Polars()),
    **{
        f"pyarrow.{name}": Bulk(lambda value: value.get_total_buffer_size())
        for name in ("Table", "RecordBatch", "Array", "ChunkedArray")
    },
    **dict.fromkeys(["jax.Array", "jaxlib.ArrayImpl"], Bulk(lambda value: value.nbytes)),
    "numpy.Generator": Holder(lambda value: [value.bit_generator], "advanced"),
    "numpy.BitGenerator": _generator(lambda value: value.state, lambda value, state: setattr(value, "state", state)),
    "numpy.RandomState": _generator(lambda value: value.get_state(legacy=False), lambda value, s: value.set_state(s)),
    "numpy.void": Holder(lambda value: [value.base]),
    "functools._lru_cache_wrapper": Holder(lambda value: [value.__wrapped__]),
    "torch.Tensor": tensors.Tensor(),
    "torch.UntypedStorage": tensors.Storage(),
    "torch.Generator": _generator(
        lambda value: value.get_state().tolist(), lambda v, s: v.set_state(v.get_state().new(s))
    ),
}
_ARRAY = arrays.Array()
SEALED, RESOURCE = natives.Sealed(), natives.Sealed(is_resource=True)


def kind_of(value: object) -> Kind | None:
    """None for one that never changes, and holds nothing that does."""
    kind: Any = type(value)
    return _for_type(kind)


def is_resource(value: Any) -> bool:
    """Something open, which holding on to would keep open."""
    kind = kind_of(value)
    return isinstance(kind, natives.Sealed) and kind.is_resource and kind.is_unsure(kind.read(value))


@functools.lru_cache(maxsize=1024)
def _for_type(kind: type) -> Kind | None:
    if kind in _BY_BASE:
        return _BY_BASE[kind]
    if kind is object or issubclass(kind, _VALUES):
        return None
    if issubclass(kind, type):
        return _BY_BASE[type]
    names = [name for owner in kind.__mro__ for name in (f"{package_of(owner)}.{owner.__name__}", package_of(owner))]
    if known := next((_BY_NAME[name] for name in names if name in _BY_NAME), None):
        return known
    base = _native_base(kind)
    if issubclass(kind, io.IOBase) and base not in _BY_BASE:
        return natives.File(is_resource=True)
    is_iterator = hasattr(base, "__next__") and base not in _BY_BASE
    if is_iterator and (kind is types.GeneratorType or not hasattr(kind, "close")):
        return natives.Iterator()
    is_inert = package_of(kind) in _INERT or any(name in _INERT for name in names if "." in name)
    if is_inert and not hasattr(kind, "__next__") and not _is_open_handle(kind):
        return None
    if not _SEALED.isdisjoint(names):
        return SEALED
    if not instances.is_own(kind.__module__) and "xarray.DataWithCoords" not in names and _is_open_handle(kind):
        return RESOURCE if any(hasattr(kind, name) for name in _RELEASING[:-1]) else SEALED
    inner = _inner(base, kind)
    if inner and base is kind and not kind.__dictoffset__:
        return inner
    return instances.Instance(kind, inner)


def _is_open_handle(kind: type) -> bool:
    is_ours = package_of(kind) in ("IPython", "ipykernel", "notebook_chat", "logging")
    return not is_ours and any(hasattr(kind, name) for name in _RELEASING)


def _inner(base: type, kind: type) -> Kind | None:
    """For the part of an object that is not its attributes."""
    if base is object:
        return None
    for owner in base.__mro__:
        if owner in _BY_BASE and (owner is base or owner in (BaseException, tuple)):
            return _BY_BASE[owner]
    match package_of(base), base.__name__:
        case "numpy", "ndarray":
            return _ARRAY
        case "pandas", "NDArrayBacked":
            return frames.Backed(base)
    is_lazy = schema.family_of(kind) == "lazy"
    return natives.Pickled() if natives.pickles_natively(kind) and not is_lazy else SEALED


def _native_base(kind: type) -> type:
    """The nearest class whose instances are larger than their attributes account for."""
    while (parent := kind.__base__) and kind not in _BY_BASE:
        own = vars(kind)
        slots = sum(type(member) is types.MemberDescriptorType for member in own.values()) if "__slots__" in own else 0
        slots += (kind.__dictoffset__ > 0 >= parent.__dictoffset__) + (
            kind.__weakrefoffset__ > 0 >= parent.__weakrefoffset__
        )
        if kind.__basicsize__ > parent.__basicsize__ + slots * _POINTER or kind.__itemsize__ > parent.__itemsize__:
            break
        kind = parent
    return kind
