"""What may be said of an object without approval: its type, shape and columns, and never a value.

Libraries are recognised by their classes' names, so none is imported. Keys, labels, categories, reprs and the text
of errors can all hold values, so none of them appears here.
"""

import contextlib
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from ..limits import shorten
from . import limits

Family = Literal["pandas", "polars", "arrow", "xarray", "array", "lazy", "container", "other"]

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
    **dict.fromkeys(["bigframes", "daft", "h5py.Dataset", "zarr.Array"], "lazy"),
}


def family(value: Any) -> Family:
    for kind in type(value).__mro__:
        package = _package(kind)
        if found := _FAMILIES.get(f"{package}.{kind.__name__}") or _FAMILIES.get(package):
            return found
    if issubclass(type(value), CONTAINERS):
        return "container"
    return "lazy" if issubclass(type(value), Iterator) else "other"


def headline(value: Any) -> str:
    """Its type and shape, in a few words."""
    name = type(value).__name__
    with contextlib.suppress(Exception):
        match family(value):
            case "lazy":
                return f"{name} (lazy)"
            case "container":
                return f"{name} of {len(value):,}"
            case "xarray":
                return f"{name} {' × '.join(f'{dim}: {size:,}' for dim, size in value.sizes.items())}".strip()
            case "pandas" | "polars" | "arrow" | "array":
                shape = value.shape if hasattr(type(value), "shape") else (len(value),)
                return f"{name} {' × '.join(f'{size:,}' for size in shape)}".strip()
    return name


def describe(name: str, value: Any) -> str:
    package = _package(type(value))
    origin = "" if package in ("builtins", "__main__") else f"{package} "
    try:
        details = _details(value)
    except Exception as error:
        details = [f"(its details could not be read: {type(error).__name__})"]
    return shorten("\n".join([f"{name}: {origin}{headline(value)}", *details]), limits.DESCRIPTION_CHARS)


def _details(value: Any) -> list[str]:
    kind = type(value)
    match family(value):
        case "pandas" if value.ndim == 2:
            index = f"index: {type(value.index).__name__}"
            return [*_columns(value.dtypes.items(), value.shape[1]), index]
        case "polars" if hasattr(kind, "schema"):
            return _columns(value.schema.items(), value.width)
        case "arrow" if hasattr(kind, "schema"):
            return _arrow_columns(value.schema)
        case "arrow":
            return [f"dtype: {value.type}"]
        case "xarray" if hasattr(kind, "data_vars"):
            arrays = ((f"{name} {array.dims}", array.dtype) for name, array in value.variables.items())
            return _columns(arrays, len(value.variables), "variables")
        case "pandas" | "polars" | "xarray" | "array":
            device = [f"device: {value.device}"] if _package(kind) == "torch" else []
            return [f"dtype: {_dtype(value.dtype)}", *device]
        case "lazy":
            return [*_lazy_details(value), "It is lazy, and was not computed."]
        case "container":
            items = islice(value.values() if isinstance(value, dict) else value, 100)
            held = list(dict.fromkeys(headline(item) for item in items))
            return [f"holds: {', '.join(held[:8])}{', …' if len(held) > 8 else ''}"] if held else []
    fields = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__pydantic_fields__", None)
    return [f"fields: {', '.join(fields)}"] if fields else []


def _lazy_details(value: Any) -> list[str]:
    kind = type(value)
    match _package(kind), kind.__name__:
        case "polars", _:
            columns = value.collect_schema()
        case "pyarrow", _:
            return _arrow_columns(value.schema)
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
    return _columns(columns.items(), len(columns))


def _arrow_columns(fields: Any) -> list[str]:
    return _columns(((field.name, field.type) for field in fields), len(fields))


def _columns(pairs: Any, count: int, noun: str = "columns") -> list[str]:
    lines = [f"  {str(name)[:100]}: {_dtype(dtype)}" for name, dtype in islice(pairs, limits.COLUMNS)]
    return [f"{noun}:", *lines, *([f"  … and {count - len(lines):,} more"] if count > len(lines) else [])]


def _dtype(dtype: Any) -> str:
    """A polars Enum lists its categories, and a pandas Sparse its fill value."""
    text = str(dtype)
    for spelling in ("Enum(", "Sparse["):
        if spelling in text:
            return text.partition(spelling)[0] + spelling[:-1]
    return text[:200]


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]
