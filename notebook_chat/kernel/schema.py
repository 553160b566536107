"""What may be said of an object without approval: its type, shape and columns, and never a value.

Libraries are recognised by their classes' names, so none is imported. Keys, labels, categories, reprs and the text
of errors can all hold values, so none of them appears here.
"""

import contextlib
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from types import FunctionType
from typing import Any, Literal

from ..limits import shorten
from . import callables, estimators, fields, limits, regressions
from .fields import package_of

_NAME_CHARS = 300
_ITEMS_LOOKED_AT = 100
# Text that starts like a word, and cannot be taken for another type, for two columns, or for a name and its type.
_BARE = re.compile(r"(?!(?:None|True|False|nan|inf|NaT)$|\w+\(.*\)$|.*(?:: | \| ))[^\W\d](?:.*\S)?")

Family = Literal[
    "pandas",
    "polars",
    "arrow",
    "xarray",
    "array",
    "lazy",
    "container",
    "record",
    "callable",
    "estimator",
    "regression",
    "other",
]

CONTAINERS = (dict, list, tuple, set, frozenset, deque)

# By package, or by package and class.
_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(["pandas.DataFrame", "pandas.Series", "pandas.Index"], "pandas"),
    **dict.fromkeys(["polars.DataFrame", "polars.Series"], "polars"),
    **dict.fromkeys(["pyarrow.Table", "pyarrow.RecordBatch", "pyarrow.Array", "pyarrow.ChunkedArray"], "arrow"),
    **dict.fromkeys(["xarray.Dataset", "xarray.DataArray"], "xarray"),
    **dict.fromkeys(["numpy.ndarray", "torch.Tensor", "tensorflow.Tensor", "tensorflow.Variable"], "array"),
    **dict.fromkeys(["jax.Array", "jaxlib.ArrayImpl", "cupy.ndarray", "scipy._spbase", "scipy.spmatrix"], "array"),
    **dict.fromkeys(["polars.LazyFrame", "pyarrow.Dataset", "pyarrow.RecordBatchReader", "django.QuerySet"], "lazy"),
    **dict.fromkeys(["dask", "dask_expr", "pyspark", "ibis", "duckdb", "_duckdb", "vaex", "ray", "snowflake"], "lazy"),
    **dict.fromkeys(["statsmodels.ResultsWrapper", "statsmodels.Results"], "regression"),
    "sklearn.BaseEstimator": "estimator",
    **dict.fromkeys(["bigframes", "daft", "h5py.Dataset", "zarr.Array"], "lazy"),
}


def family_of(kind: type) -> Family | None:
    """For the types of libraries that we know."""
    for owner in kind.__mro__:
        package = package_of(owner)
        if found := _FAMILIES.get(f"{package}.{owner.__name__}") or _FAMILIES.get(package):
            return found
    return None


def family(value: Any) -> Family:
    if found := family_of(type(value)):
        return found
    if issubclass(type(value), Iterator):
        return "lazy"
    if callables.is_one(value):
        return "callable"
    if fields.is_record(value):
        return "record"
    return "container" if issubclass(type(value), CONTAINERS) else "other"


def headline(value: Any) -> str:
    """Its type and shape, in a few words."""
    name = type(value).__name__
    with contextlib.suppress(Exception):
        match family(value):
            case "lazy":
                return f"{name} (lazy)"
            case "callable":
                return "class" if isinstance(value, type) else "function"
            case "estimator":
                return f"{name} ({'fitted' if estimators.is_fitted(value) else 'not fitted'})"
            case "container":
                return f"{name} of {len(value):,}"
            case "xarray":
                return f"{name} {' × '.join(f'{dim}: {size:,}' for dim, size in value.sizes.items())}".strip()
            case "pandas" | "polars" | "arrow" | "array":
                shape = value.shape if hasattr(type(value), "shape") else (len(value),)
                return f"{name} {' × '.join(f'{size:,}' for size in shape)}".strip()
    return name


def label(name: Any) -> str:
    """A column's name: bare where it can only be read as that text, and otherwise as Python would write it."""
    if isinstance(name, tuple):
        parts = [repr(str(part)) if isinstance(part, str) else label(part) for part in name]
        return _cut(f"({', '.join(parts)}{',' * (len(parts) == 1)})")
    if not isinstance(name, str):
        return _cut(str(name) if package_of(type(name)) == "numpy" else repr(name))
    text = str.__str__(name)
    if not unicodedata.is_normalized("NFC", text):  # it looks like the name that one would type
        return _cut(ascii(str(text)))
    return _cut(text if _BARE.fullmatch(text) and text.isprintable() else repr(str(text)))


def describe(name: str, value: Any, first_column: int = 0) -> str:
    package = package_of(type(value))
    origin = "" if package in ("builtins", "__main__") or family(value) == "callable" else f"{package} "
    try:
        details = _details(value, first_column)
    except Exception as error:
        details = [f"(its details could not be read: {type(error).__name__})"]
    return shorten("\n".join([f"{name}: {origin}{headline(value)}", *details]), 2 * limits.DESCRIPTION_CHARS)


def _details(value: Any, first: int) -> list[str]:
    kind = type(value)
    match family(value):
        case "pandas" if value.ndim == 2:
            return [*_columns(value.dtypes.items(), value.shape[1], first), _index(value.index)]
        case "pandas":
            return [f"dtype: {dtype_text(value.dtype)}", _index(getattr(value, "index", value))]
        case "polars" if hasattr(kind, "schema"):
            return _columns(value.schema.items(), value.width, first)
        case "arrow" if hasattr(kind, "schema"):
            return _arrow_columns(value.schema, first)
        case "arrow":
            return [f"dtype: {dtype_text(value.type)}"]
        case "xarray" if hasattr(kind, "data_vars"):
            arrays = ((f"{name} {array.dims}", array.dtype) for name, array in value.variables.items())
            return _columns(arrays, len(value.variables), first, "variables")
        case "array" if names := getattr(value.dtype, "names", None):
            return _columns(((name, value.dtype[name]) for name in names), len(names), first, "fields")
        case "polars" | "xarray" | "array":
            device = [f"device: {value.device}"] if package_of(kind) == "torch" else []
            return [f"dtype: {dtype_text(value.dtype)}", *device]
        case "lazy":
            return [*_lazy_details(value, first), "It is lazy, and was not computed."]
        case "container":
            return _held(value)
        case "callable":
            return _callable(value)
        case "estimator":
            return [line for path, part in estimators.with_parts(value) for line in _estimator(path, part)]
        case "regression":
            result = regressions.stand_in(value)
            return [f"model: {type(result.model).__name__}", f"params: {headline(result.params)}"]
    unread = fields.members(kind, property, cached_property)
    return [*_listed("fields", fields.names(value)), *_listed("properties, not read", unread)]


def _lazy_details(value: Any, first: int) -> list[str]:
    kind = type(value)
    match package_of(kind), kind.__name__:
        case "polars", _:
            columns = value.collect_schema()
        case "pyarrow", _:
            return _arrow_columns(value.schema, first)
        case "dask" | "dask_expr", "DataFrame":
            columns = value.dtypes
        case "dask" | "h5py" | "zarr", "Array" | "Dataset":
            return [f"shape: {value.shape}", f"dtype: {value.dtype}"]
        case "pyspark", "DataFrame":
            columns = dict(value.dtypes)
        case "ibis", "Table":
            columns = value.schema()
        case "duckdb" | "_duckdb", "DuckDBPyRelation":
            columns = {name: dtype.id for name, dtype in zip(value.columns, value.types, strict=True)}
        case _:
            return []
    return _columns(columns.items(), len(columns), first)


def _arrow_columns(columns: Any, first: int) -> list[str]:
    return _columns(((column.name, column.type) for column in columns), len(columns), first)


def _columns(pairs: Any, count: int, first: int, noun: str = "columns") -> list[str]:
    lines, names, room = [], Counter[str](), limits.DESCRIPTION_CHARS
    for name, dtype in islice(pairs, first, first + limits.COLUMNS):
        names[shown := label(name)] += 1
        lines.append(f"  {shown}: {dtype_text(dtype)}")
        if (room := room - len(lines[-1])) < 0:
            break
    if (end := first + len(lines)) < count:
        lines.append(f"  … and {count - end:,} more, from first_column={end}")
    repeated = _listed("repeated names", [f"{name} ({times})" for name, times in names.items() if times > 1])
    return [f"{noun}, from position {first:,}:" if first else f"{noun}:", *lines, *repeated]


def _index(index: Any) -> str:
    """A level's name was once a column's."""
    dtypes = [level.dtype for level in index.levels] if hasattr(index, "levels") else [index.dtype]
    pairs = zip(index.names, map(dtype_text, dtypes), strict=True)
    levels = [dtype if name is None else f"{label(name)}: {dtype}" for name, dtype in pairs]
    return f"index: {type(index).__name__} ({', '.join(levels)})"


def _held(container: Any) -> list[str]:
    items = islice(container.values() if isinstance(container, dict) else container, _ITEMS_LOOKED_AT)
    title = "holds" if len(container) <= _ITEMS_LOOKED_AT else f"the first {_ITEMS_LOOKED_AT} hold"
    return _listed(title, list(dict.fromkeys(map(headline, items))), 8)


def _callable(value: Any) -> list[str]:
    lines = [callables.signature(value)]
    if isinstance(value, type):
        lines += _listed("methods", fields.members(value, FunctionType, classmethod, staticmethod))
        lines += _listed("properties", fields.members(value, property, cached_property))
        lines += _listed("bases", [base.__name__ for base in value.__bases__ if base is not object])
    return lines


def _estimator(path: str, model: Any) -> list[str]:
    shapes = {
        name: "" if family(item) == "other" else headline(item) for name, item in estimators.learnt(model).items()
    }
    lines = _listed("parameters", list(estimators.parameters(model)))
    lines += _listed("fitted values", [f"{name} ({shape})" if shape else name for name, shape in shapes.items()])
    lines += _listed("computed on use, not read", estimators.unread(model))
    return [f"{path}: {headline(model)}", *(f"  {line}" for line in lines)] if path else lines


def _listed(title: str, names: list[str], most: int = limits.COLUMNS) -> list[str]:
    more = [f"… and {len(names) - most:,} more"] if len(names) > most else []
    return [f"{title}: {', '.join([*names[:most], *more])}"] if names else []


def dtype_text(dtype: Any) -> str:
    """A polars Enum lists its categories, and a pandas Sparse its fill value."""
    text = str(dtype)
    for spelling, closing in (("Enum(", ")"), ("Sparse[", "]")):
        if spelling in text:
            before = text.partition(spelling)[0]
            return f"{_cut(before)}{spelling}…{closing}{' …' if before else ''}"
    return _cut(text)


def _cut(text: str) -> str:
    """Long names tend to differ at their end."""
    half = _NAME_CHARS // 2
    return text if len(text) <= _NAME_CHARS else f"{text[:half]}…{text[-half:]} ({len(text):,} characters)"
