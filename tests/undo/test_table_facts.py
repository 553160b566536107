"""What is said of two tables, case by case."""

import datetime
import pickle
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from notebook_chat.undo.compare import clock, tables
from notebook_chat.undo.compare.libraries.arrow import Arrow
from notebook_chat.undo.compare.libraries.base import Library

pytestmark = pytest.mark.filterwarnings("error")

LIBRARIES = {
    "pandas": lambda frame: frame.reset_index(drop=True),
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata(),
}


class Touchy:
    """Fails the test even where errors are caught."""

    def __eq__(self, *_):
        pytest.fail("A method of a cell was run")

    __ne__ = __hash__ = __repr__ = __str__ = __eq__


@pytest.fixture(params=LIBRARIES.values(), ids=LIBRARIES)
def convert(request):
    return request.param


@pytest.fixture
def sales():
    return pd.DataFrame(
        {
            "order": [f"A-{number}" for number in range(8)],
            "month": ["Jan", "Feb"] * 4,
            "amount": [5.5, np.nan, 7.25, 1.0, np.nan, 3.0, 9.0, 2.0],
            "units": [1, 2, 1, 3, 1, 2, 2, 1],
        }
    )


def said(old, new):
    """Losses are marked with "!"."""
    return [f"{'!' * fact.loss}{fact}" for fact in tables.compare(old, new).facts]


def shown(old, new):
    rows = tables.compare(old, new).detail.rows
    return [(row.label, row.fate, *((pair.old, pair.new) for pair in row.values)) for row in rows]


EDITS = {
    "nothing": (lambda d: d.copy(), []),
    "filter": (lambda d: d.dropna(), ["8 → 6 rows", "!−2"]),
    "head": (lambda d: d.head(1), ["8 → 1 row", "!−7"]),
    "sort": (lambda d: d.sort_values("amount"), ["rows reordered"]),
    "concat": (lambda d: pd.concat([d, d.head(2)]), ["8 → 10 rows", "+2"]),
    "deduplicated": (lambda d: d.drop_duplicates("units"), ["8 → 3 rows", "!−5"]),
    "swapped row": (
        lambda d: pd.concat([d[1:], d[:1].assign(order="B", amount=0.5).set_axis([8])]),
        ["8 rows", "!−1", "+1"],
    ),
    "fill and filter": (
        lambda d: d.fillna(0)[2:],
        ["8 → 6 rows", "!−2", "1 value in amount", "1 missing value filled in amount"],
    ),
    "blanked": (
        lambda d: d.assign(amount=d.amount.where(d.amount > 2)),
        ["2 values in amount", "!2 new missing values in amount"],
    ),
    "sort, change and add": (
        lambda d: d.assign(units=d.units + 1, tax=0.2).sort_values("amount"),
        ["rows reordered", "added column tax", "8 values in units"],
    ),
    "dropped columns": (lambda d: d[["order", "amount"]], ["!removed columns month, units"]),
    "renamed": (lambda d: d.rename(columns={"units": "n"}), ["renamed column units → n"]),
    "replaced column": (
        lambda d: d.drop(columns="units").assign(n=7),
        ["!removed column units", "added column n"],
    ),
    "all renamed, and filtered": (
        lambda d: d.add_prefix("x").dropna(),
        ["8 → 6 rows", "!−2", "renamed columns order → xorder, month → xmonth, amount → xamount, units → xunits"],
    ),
    "columns turned": (lambda d: d[d.columns[::-1]], ["columns reordered"]),
}


@pytest.mark.parametrize(("edit", "facts"), EDITS.values(), ids=EDITS)
def test_an_edit_is_told_the_same_with_or_without_an_index(sales, edit, facts):
    new = edit(sales)
    assert said(sales, new) == facts
    for convert in LIBRARIES.values():
        assert [fact for fact in said(convert(sales), convert(new)) if fact != "index reset"] == facts


def test_an_emptied_table_has_lost_every_row(sales, convert):
    table = convert(sales)
    assert said(table, table[:0]) == ["8 → 0 rows", "!−8"]
    assert said(table[:0], table) == ["0 → 8 rows", "+8"]


def test_looking_changes_neither_table(sales):
    old = sales.set_index(["month", "order"])
    new = old.iloc[::-1].fillna(0)
    before = pickle.dumps([old, new])
    assert "2 values in amount" in said(old, new)
    assert pickle.dumps([old, new]) == before


def test_equal_values_of_another_type_are_only_a_change_of_type(sales, convert):
    (fact,) = said(convert(sales), convert(sales.astype({"units": float})))
    assert fact.lower() in ("int64 → float64 in units", "int64 → double in units")
    assert len(said(convert(sales), convert(sales.astype({"month": "category"})))) == 1


def test_an_integer_that_a_float_rounds_has_changed(convert):
    old = pd.DataFrame({"id": [2**53 + 1, 4]})
    assert said(convert(old), convert(old.astype(float)))[1:] == ["1 value in id"]


@pytest.mark.parametrize("parse", [pd.to_numeric, pd.to_datetime])
def test_text_that_could_not_be_parsed_is_a_loss(convert, parse):
    old = pd.DataFrame({"year": ["2020", "?", None]})
    new = old.assign(year=parse(old.year, errors="coerce"))
    assert said(convert(old), convert(new))[1:] == ["2 values in year", "!1 new missing value in year"]


def test_another_time_zone_holds_the_same_instants(convert):
    old = pd.DataFrame({"at": pd.date_range("2020", periods=3, tz="UTC", unit="ns")})
    assert len(said(convert(old), convert(old.assign(at=old["at"].dt.tz_convert("Asia/Tokyo").dt.as_unit("ms"))))) == 1
    assert said(convert(old), convert(old.assign(at=old["at"].dt.tz_localize(None))))[1:] == ["3 values in at"]


def test_changes_to_the_index_are_named(sales):
    by_order = sales.set_index("order")
    assert said(sales, by_order) == ["index set to order"]
    assert said(by_order, by_order.reset_index()) == ["added column order", "index reset"]
    assert said(by_order, by_order.rename_axis("id")) == ["index renamed"]
    assert said(by_order, by_order.rename(index=str.lower)) == ["index changed"]
    assert said(sales, sales.set_axis(sales.index + 1).copy()) == ["index changed"]
    assert said(sales, sales.set_axis(sales.index.astype(float))) == ["index int64 → float64"]
    assert said(sales, sales.dropna().reset_index(drop=True)) == ["8 → 6 rows", "!−2", "index reset"]


def test_labels_that_were_reset_on_the_way_do_not_mislead(sales):
    assert said(sales, sales.dropna().reset_index(drop=True)[1:]) == ["8 → 5 rows", "!−3", "index changed"]


def test_rows_are_matched_by_their_dates(sales):
    old = sales.set_axis(pd.date_range("2020", periods=8, tz="UTC"))
    assert said(old, old.dropna().assign(units=1)) == ["8 → 6 rows", "!−2", "3 values in units"]


def test_labels_outweigh_values_that_are_found_again_by_chance():
    old = pd.Series([0, 1, 0, 1, 0, 1])
    assert said(old, 1 - old[2:]) == ["6 → 4 rows", "!−2", "4 values changed"]


@pytest.mark.parametrize("keys", ["month", ["month", "order"], ["units", "month"], "amount"])
def test_repeated_nested_and_missing_labels_are_matched(sales, keys):
    old = sales.assign(n=range(8), m=1).set_index(keys)
    assert said(old, old.iloc[3:].assign(m=2)) == ["8 → 5 rows", "!−3", "5 values in m"]
    assert said(old, old.iloc[::-1]) == ["rows reordered"]


def test_dropping_one_of_several_like_rows_moves_none(convert):
    old = pd.DataFrame({"x": [1, 2, 1, 3]})
    assert said(convert(old), convert(old[1:]))[:3] in (["4 → 3 rows", "!−1"], ["4 → 3 rows", "!−1", "index reset"])


def test_rows_that_cannot_be_told_apart_get_no_count_of_values():
    old = pl.DataFrame({"id": [1, 1, 2, 3, 4], "x": [10, 20, 30, 30, 30]})
    assert said(old, pl.DataFrame({"id": [1, 2, 3], "x": [0, 30, 30]})) == ["5 → 3 rows", "!−2", "values changed in x"]
    assert said(pl.Series([1, 2, 3, 4]), pl.Series([2, 9, 4])) == ["4 → 3 rows", "!−1", "1 row new or changed"]


def test_columns_with_one_name_are_paired_in_order():
    old = pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"])
    assert said(old, old.replace(2, 5)) == ["1 value in a"]
    assert said(old, old.iloc[:, [0, 2]]) == ["!removed column a"]


def test_many_columns_share_one_fact():
    old = pd.DataFrame(np.ones((2, 30))).add_prefix("c")
    assert said(old, old * 2) == ["60 values in c0, c1, c2, and 27 more"]
    assert tables.compare(old, old * 2).detail.caption == "Not shown: 22 more changed columns."


def pandas_columns():
    days = pd.date_range("2020", periods=3)
    kinds = ["Int64", "Float64", "float32", "complex128", "int64[pyarrow]", "category", "Sparse[float]", object]
    yield from (pd.Series([1, 2, 3]).astype(kind) for kind in kinds)
    texts = [object, "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string()), "category"]
    yield from (pd.Series(["a", "b", "c"], dtype=kind) for kind in texts)
    yield from map(pd.Series, [days, days.tz_localize("UTC"), days - days[0], days.to_period()])
    yield pd.Series(pd.interval_range(0.0, 3.0))
    yield pd.Series([[1], {"a": [2]}, np.arange(3)])
    yield pd.Series([Touchy(), Touchy(), Touchy()])
    yield pd.Series([[1], [2, 3], []], dtype=pd.ArrowDtype(pa.list_(pa.int64())))


def other_columns():
    for values in (
        [1.5, float("inf"), 0.0],
        [b"a", b"b", b""],
        [Decimal("1.5"), Decimal("2.5"), Decimal("0.1")],
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        [datetime.time(hour) for hour in (1, 2, 3)],
        [datetime.timedelta(days) for days in (1, 2, 3)],
        [[1.0], [float("nan")], []],
        [{"a": 1, "b": [1]}, {"a": 1, "b": [2]}, {"a": None, "b": []}],
    ):
        yield pl.Series([*values, None])
        yield pa.chunked_array([pa.array([*values, None])[:2], pa.array([*values, None])[2:]])
    texts = ["a", "b", "c", None]
    yield from (pl.Series(texts, dtype=kind) for kind in (pl.String, pl.Categorical, pl.Enum(texts[:3])))
    yield from (pa.array(texts), pa.array(texts).dictionary_encode())
    yield from (pl.Series([1, 2, 3, None]).cast(kind) for kind in (pl.Datetime("ns"), pl.Duration("ns")))
    yield pa.array([1, 2, 3, None], pa.timestamp("ns"))
    yield pl.Series([Touchy(), Touchy(), [1], None], dtype=pl.Object)


def check_type(pick):
    """Its fourth value is missing."""
    old = pick([0, 1, 2, 3])
    assert said(old, pick([0, 1, 2, 3])) == []
    assert said(old, pick([3, 1, 0]))[:3] == ["4 → 3 rows", "!−1", "rows reordered"]
    assert said(old, pick([1, 3, 2, 3])) == ["2 values changed", "!1 new missing value"]
    assert all(was != now for *_, (was, now) in shown(old, pick([1, 3, 2, 3])))


@pytest.mark.parametrize("column", list(pandas_columns()), ids=lambda column: str(column.dtype))
def test_each_type_of_pandas_is_compared(column):
    check_type(lambda rows: pd.Series(column.reindex(range(4)).array.take(rows), dtype=column.reindex(range(4)).dtype))


@pytest.mark.parametrize("column", list(other_columns()), ids=lambda c: str(getattr(c, "type", None) or c.dtype))
def test_each_type_of_polars_and_arrow_is_compared(column):
    check_type(column.gather if isinstance(column, pl.Series) else column.take)


def test_copies_of_containers_are_equal_and_other_objects_only_to_themselves():
    def make():
        loop = []
        loop.append(loop)
        return pd.Series([[1, np.nan], {"a": {2}}, np.arange(3), Decimal("sNaN"), np.int64(1), Touchy(), loop])

    assert [row[0] for row in shown(make(), make())] == ["5", "6"]
    assert said(pd.Series([1, None, "a"]), pd.Series([True, np.nan, "a"])) == ["2 values changed"]


def test_no_value_is_in_a_fact():
    old = pd.DataFrame({"kind": pd.Categorical(["secret1", "secret2"])}, index=["secret3", "secret4"])
    assert said(old, old.assign(kind=old.kind.cat.add_categories("secret5"))) == ["categories changed in kind"]
    assert said(old.loc["secret3"].astype(str), old.loc["secret4"].astype(str)) == ["1 value changed", "name changed"]
    text = pl.Series(["secret"])
    assert said(text, text.cast(pl.Enum(["secret"]))) == ["String → Enum(…)"]


def test_what_is_beside_the_values_counts_too(sales):
    noted = sales.copy()
    noted.attrs["source"] = Touchy()
    assert said(sales, noted) == ["attrs changed"]
    assert said(sales, sales.rename_axis(columns="field")) == ["name of the columns changed"]
    table = pa.table({"a": [1]})
    assert said(table, table.replace_schema_metadata({"a": "b"})) == ["metadata changed"]
    assert said(table, table.to_batches()[0]) == ["Table → RecordBatch"]


def test_an_index_is_compared_as_a_column_and_a_column_not_with_a_table(sales):
    assert said(pd.RangeIndex(5), pd.Index([0, 2, 4])) == ["5 → 3 rows", "!−2"]
    nested = sales.set_index(["month", "order"]).index
    assert said(nested, nested[::-1]) == ["rows reordered"]
    assert tables.compare(sales, sales.amount) is None
    assert said(pd.DataFrame(), pd.DataFrame()) == []
    assert said(pd.DataFrame(), sales[["units"]]) == ["0 → 8 rows", "+8", "added column units"]


def test_tables_of_two_libraries_are_compared(sales):
    assert said(sales, pl.from_pandas(sales.dropna())) == ["pandas → polars", "8 → 6 rows", "!−2"]


def test_the_detail_has_old_beside_new(sales):
    new = pd.concat([sales.fillna(0).drop(index=[2, 4]), sales[:1].set_axis([9])])
    assert tables.compare(sales, new).detail.columns == ["order", "month", "amount", "units"]
    assert [(label, fate, amount) for label, fate, _, _, amount, _ in shown(sales, new)] == [
        ("1", "changed", ("NaN", "0.0")),
        ("2", "removed", ("7.25", None)),
        ("4", "removed", ("NaN", None)),
        ("9", "added", (None, "5.5")),
    ]
    assert shown(sales, sales.assign(tax=1))[0] == ("0", "changed", ("A-0", "A-0"), ("Jan", "Jan"), (None, "1"))


def test_the_detail_stops_at_twenty_rows(convert):
    old = pd.DataFrame({"id": range(70_000), "x": 0})
    new = old.assign(x=(old.id % 3000 == 2999).astype("int64"))
    facts, detail = tables.compare(convert(old), convert(new))
    assert list(map(str, facts)) == ["23 values in x"]
    assert [row.label for row in detail.rows] == [str(3000 * n + 2999) for n in range(20)]
    assert detail.caption == "The first 20 rows that differ."


def test_cells_are_short_encodable_and_visibly_different():
    old = pd.Series([0.1 + 0.2, "x" * 500 + "a", "a ", "1", "\ud800", 1 / 3], dtype=object)
    new = pd.Series([0.3, "x" * 500 + "b", "a", 1, "", 2 / 3], dtype=object)
    assert [pair for *_, pair in shown(old, new)] == [
        ("0.30000000000000004", "0.3"),
        (f"…{'x' * 15}a", f"…{'x' * 15}b"),
        ("'a '", "a"),
        ("'1'", "1"),
        (r"'\ud800'", "''"),
        ("0.33333333", "0.66666667"),
    ]


def test_too_many_rows_to_match_give_fewer_facts(sales, convert, monkeypatch):
    for library in (Library, Arrow):
        monkeypatch.setattr(library, "most_rows", 10)
    facts = said(convert(sales), convert(sales.dropna()))
    assert facts == ["8 → 6 rows", "!−2", "2 fewer missing values in amount", "values not compared"]
    facts = said(convert(sales), convert(sales[::-1]))
    assert facts == ["values or their order changed in order, month, amount, units"]


def test_running_out_of_time_is_never_taken_for_no_change(sales, convert, monkeypatch):
    monkeypatch.setattr(clock, "SECONDS", 0)
    assert said(convert(sales), convert(sales.assign(units=0)))[0].startswith("values not compared")


@pytest.mark.parametrize(("library", "make"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_a_library_needs_no_other(library, make):
    code = f"""
import sys
sys.modules.update(dict.fromkeys({{"numpy", "pandas", "polars", "pyarrow"}} - {{"{library}"}}))
from {library} import {make} as make
from notebook_chat.undo.compare import tables
old, new = make({{"id": list("abcdd"), "x": [1.0, 2, 3, 4, 4]}}), make({{"id": list("cad"), "x": [3.0, None, 4]}})
facts, detail = tables.compare(old, new)
assert len(detail.rows) == 3 and str(facts[-1]) == "1 new missing value in x", facts
"""
    subprocess.run([sys.executable, "-c", code], check=True)
