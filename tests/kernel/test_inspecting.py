"""What an agent is told of each kind of object."""

import collections
import dataclasses
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

from notebook_chat.kernel import preview, schema
from tests.kernel.support import told, tool_bot, use
from tests.support.scripted import until


@dataclasses.dataclass
class Settings:
    rate: float


class Plain:
    def __init__(self):
        self.rate = 0.25


@pytest.mark.parametrize(
    ("value", "free", "approved"),
    [
        (
            pd.DataFrame({"a": [1.5, None], "b": ["x", "x"]}),
            "pandas DataFrame 2 × 2\ncolumns:\n  a: float64",
            "'x' (2)",
        ),
        (pd.DataFrame([[1, [2]], [3, [4]]], columns=["a", "a"]), "a: int64\n  a: object", "holds list"),
        (pd.DataFrame({"a": []}), "DataFrame 0 × 1", "no rows"),
        (pd.Series(pd.to_datetime(["2024-03-01", None])), "Series 2\ndtype: datetime64", "1 missing, min 2024-03-01"),
        (pd.Series([True, None], dtype="boolean"), "dtype: boolean", "1 missing, 1 distinct"),
        (pd.Index(["jan"]), "Index 1", "'jan'"),
        (pl.DataFrame({"a": [1.5, 2.5]}), "polars DataFrame 2 × 1\ncolumns:\n  a: Float64", "mean 2.0"),
        (pl.Series("s", [7]), "Series 1\ndtype: Int64", "s\n7"),
        (pa.table({"a": [7]}), "Table 1 × 1\ncolumns:\n  a: int64", "a\n7"),
        (pa.chunked_array([[7], [8]]), "ChunkedArray 2\ndtype: int64", "7\n8"),
        (np.array([[1.0, np.nan, 5.0]]), "ndarray 1 × 3\ndtype: float64", "1 NaN, min 1.0, mean 3.0, max 5.0"),
        (np.array(7), "ndarray\ndtype: int64", "array(7)"),
        (xr.Dataset({"t": ("day", [7.5])}), "Dataset day: 1\nvariables:\n  t ('day',): float64", "7.5"),
        (xr.DataArray([7.5], dims="day"), "DataArray day: 1\ndtype: float64", "7.5"),
        (collections.Counter("aab"), "Counter of 2\nholds: int", "{'a': 2, 'b': 1}"),
        ({"k": [pd.DataFrame({"a": [1]})]}, "dict of 1\nholds: list of 1", "{'k': [<DataFrame 1 × 1>]}"),
        (Plain(), "Plain", "rate = 0.25"),
        (pa.table({"a": [[7]]}).to_pandas(types_mapper=pd.ArrowDtype), "a: list<item: int64>", "[7]"),
        (pd.DataFrame(np.zeros((1, 50))), "49: float64", "Only 40 of 50 columns"),
        (Settings(0.25), "fields: rate", "rate = 0.25"),
    ],
    ids=lambda given: "" if isinstance(given, str) else type(given).__name__,
)
def test_the_schema_is_free_and_the_preview_adds_values(value, free, approved):
    assert free in schema.describe("it", value)
    assert approved not in schema.describe("it", value)
    assert approved in preview.describe("it", value)


def test_large_objects_get_a_short_description_that_admits_to_sampling():
    long, wide = pd.DataFrame({"n": np.arange(2_000_000)}), pd.DataFrame(np.zeros((2, 5000)))
    looped = []
    looped += [looped] * 100
    for value in (long, wide, "x" * 10**7, b"x" * 10**7, dict.fromkeys(range(10**6)), looped, 10**5000):
        assert len(preview.describe("it", value)) < 25_000
    for value in (long, pl.from_pandas(long), long["n"].to_numpy()):
        assert "SAMPLE" in preview.describe("it", value)
        assert "1999999" in preview.describe("it", value)


def test_nothing_lazy_is_computed():
    computed = []
    plan = pl.LazyFrame({"a": [1]}).map_batches(lambda frame: computed.append(1) or frame)
    rows = (computed.append(1) for _ in range(3))
    relation = type("DuckDBPyRelation", (), {"__module__": "_duckdb", "__repr__": lambda _: computed.append(1)})()
    assert "a: Int64" in preview.describe("plan", plan)
    for value in (rows, relation, [plan, rows, relation]):
        assert "lazy" in preview.describe("it", value)
    assert computed == []


def test_an_endless_repr_is_given_up(make_chat, agents, define):
    class Endless:
        def __repr__(self):
            while True:
                pass

    define(endless=Endless())
    make_chat(tool_bot(), kernel="auto").ask(use("inspect_variable", name="endless", values=True))
    assert "so it was stopped" in told(agents)
    until(lambda: not any("inspect" in thread.name for thread in threading.enumerate()))


@pytest.mark.parametrize(("access", "unloaded"), [("ask", set()), ("off", {"mcp", "uvicorn"})])
def test_talking_imports_no_data_library_and_no_server_when_the_kernel_is_off(workspace, access, unloaded):
    unloaded = unloaded | {"pandas", "numpy", "polars", "matplotlib", "nest_asyncio2"}
    code = (
        "import sys\nfrom notebook_chat import Chat, Persona\n"
        f"chat = Chat(Persona('Bot', command={list(tool_bot().command)}), kernel={access!r})\n"
        "numbers = [1]\nchat.ask('#numbers', attach=[numbers])\n"
        f"print({unloaded} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
