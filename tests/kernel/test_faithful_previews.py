"""A preview drops, merges and renames nothing without saying so."""

import collections
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.kernel import preview, schema
from tests.kernel.support import told, tool_bot, use

NANOS = 1_700_000_000_123_456_789
LEVELS = pd.MultiIndex.from_tuples([("eu", 1), ("eu", 2)], names=["region", "shop"])

CASES = {
    "repeated names": (pd.DataFrame([[1, 2]], columns=["a", "a"]), "repeated names: a (2)"),
    "repeated in Arrow": (pa.table([[1], [2]], names=["a", "a"]), "a | a\n1 | 2"),
    "number and text as names": (pd.DataFrame([[1, 2]], columns=[1, "1"]), "  1: int64\n  '1': int64"),
    "spaces in names": (pd.DataFrame({"a ": [1], "": [1], "b\nc": [1]}), "'a ': int64\n  '': int64\n  'b\\nc'"),
    "long name": (pd.DataFrame({"q" * 120 + " (2024)": [1]}), "q" * 120 + " (2024): int64"),
    "endless name": (pd.DataFrame({"q" * 5000: [1]}), "(5,000 characters)"),
    "levels of an index": (pd.DataFrame({"a": [5, 6]}, index=LEVELS), "shop: int64"),
    "labels on every row": (pd.Series([5, 6], index=LEVELS), "('eu', 1) | 5\n('eu', 2) | 6"),
    "levels of columns": (pd.DataFrame([[5, 6]], columns=LEVELS), "('eu', 1) | ('eu', 2)"),
    "number and text as values": (pd.Series([1, "1", None, "None"]), "0 | 1\n1 | '1'\n2 | None\n3 | 'None'"),
    "digits": (pd.DataFrame({"a": [0.1 + 0.2, 1e-12]}), "0 | 0.30000000000000004\n1 | 1e-12"),
    "long text": (pd.DataFrame({"a": ["x" * 500]}), "(500 characters)"),
    "rows between": (pd.DataFrame({"a": range(100)}), "4 | 4\n… 90 rows …\n95 | 95"),
    "end of an index": (pd.Index(range(100, 200)), "199"),
    "column named statistic": (pl.DataFrame({"statistic": [1.5, 2.5]}), "statistic: 0 missing, min 1.5"),
    "column named count": (pl.DataFrame({"count": ["a", "a"], "^.*$": [1, 2]}), "commonest 'a' (2)"),
    "NaN beside null": (pl.Series([1.0, float("nan"), None]), "1 missing, 1 NaN"),
    "nanoseconds": (pl.Series([NANOS]).cast(pl.Datetime("ns")), ".123456789"),
    "long type": (pl.DataFrame({"a": [{f"field_{n}": 1 for n in range(99)}]}), " characters)"),
    "digits in an array": (np.array([0.1 + 0.2, 1e-12]), "[0.30000000000000004, 1e-12]"),
    "masked": (np.ma.array([1.0, 99.0, np.nan], mask=[0, 1, 0]), "1 masked, 1 NaN, min 1.0, mean 1.0, max 1.0"),
    "masked field": (np.ma.array([(1, 2)], dtype=[("a", "i4"), ("b", "i4")], mask=[(0, 1)]), "(a=1, b=masked)"),
    "structured": (np.zeros(1, [(f"field_{n}", "i4") for n in range(30)]), "field_29: int32"),
    "record": (np.array([(1, "a")], [("n", "i4"), ("s", "U1")]), "[(n=1, s='a')]"),
    "middle of an array": (np.arange(1000), "… 990 more …"),
    "rounded by its library": (xr.DataArray([0.123456789012]), "may round"),
    "rest of a list": (list(range(100)), "… 80 more]"),
    "kinds of containers": ([(1,), set(), collections.deque([1]), frozenset([1])], "(1,), set(), deque([1]), frozen"),
    "kinds beyond the first": ([1] * 100 + ["a"], "the first 100"),
    "long string": ("x" * 10_000, "(10,000 characters)"),
    "long bytes": (b"x" * 10_000, "(10,000 bytes)"),
    "long number": (10**150 + 1, str(10**150 + 1)),
}


@pytest.mark.parametrize(("value", "said"), CASES.values(), ids=CASES)
def test_it_is_shown_or_said_to_be_left_out(value, said):
    assert said in preview.describe("it", value)


def test_the_persons_display_options_change_nothing():
    table = pd.DataFrame({"a": [1234.5678]})
    with pd.option_context("display.float_format", "{:.0f}".format), np.printoptions(precision=1):
        assert "0 | 1234.5678" in preview.describe("it", table)
        assert "[[1234.5678]]" in preview.describe("it", table.to_numpy())


NAMES = st.one_of(st.text("1a '\n:(,)é\u0301e\xa0.", max_size=4), st.sampled_from([1, 1.5, None, "None", (1,), "(1,)"]))


@given(st.lists(NAMES, min_size=1, max_size=30, unique_by=repr))
def test_columns_that_differ_are_named_differently_each_on_one_line(names):
    table = pd.DataFrame([[0] * len(names)], columns=pd.Index(names, dtype=object, tupleize_cols=False))
    assert len(set(re.findall(r"^  (.*): int64$", schema.describe("it", table), re.M))) == len(names)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, pl.LazyFrame])
def test_every_column_of_a_wide_table_can_be_reached(make_chat, agents, define, make):
    define(wide=make({f"c{number}": [number + 0.5] for number in range(300)}))
    chat = make_chat(tool_bot(), kernel="auto")
    chat.ask(use("inspect_variable", name="wide"))
    assert "100 more, from first_column=200" in told(agents)
    chat.ask(use("inspect_variable", name="wide", first_column=290, values=True))
    assert "c299: " in told(agents)
    assert "299.5" in told(agents) or make is pl.LazyFrame
