"""What is said of two arrays."""

import tracemalloc

import numpy as np
import pytest

from notebook_chat.undo.compare import arrays, clock

pytestmark = pytest.mark.filterwarnings("error")


class Touchy:
    """Fails the test even where errors are caught."""

    def __eq__(self, *_):
        pytest.fail("A method of an element was run")

    __ne__ = __hash__ = __repr__ = __str__ = __eq__


def said(old, new):
    """Losses are marked with "!"."""
    return [f"{'!' * fact.loss}{fact}" for fact in arrays.compare(old, new).facts]


def shown(old, new):
    return [(row.label, row.values[0].old, row.values[0].new) for row in arrays.compare(old, new).detail.rows]


def test_changed_values_and_nan_are_counted():
    old, new = np.array([[1, np.nan], [np.nan, 0.3]]), np.array([[np.nan, np.nan], [2, 0.1 + 0.2]])
    assert said(old, new) == ["3 of 4 values changed", "!1 new NaN", "1 NaN filled"]
    assert shown(old, new) == [("[0, 0]", "1.0", "NaN"), ("[1, 0]", "NaN", "2.0"), ("[1, 1]", "0.3", str(0.1 + 0.2))]


def test_shapes_and_types_are_named():
    old = np.arange(6, dtype="int64")
    assert said(old, old.reshape(2, 3)) == ["shape 6 → 2 × 3"]
    assert said(old, old[:4]) == ["shape 6 → 4", "!−2 values"]
    assert said(old[:0], old[:1]) == ["shape 0 → 1", "+1 value"]
    assert said(old, old.astype(float)) == ["int64 → float64"]
    assert said(old, old.astype(object)) == ["int64 → object"]
    assert said(old + 2**53, (old + 2**53).astype(float))[1:] == ["3 of 6 values changed"]
    assert said(old, old.astype("U1"))[1:] == ["6 of 6 values changed"]
    assert said(old[:0], old[:0].copy()) == []


@pytest.mark.parametrize(
    "old",
    [
        np.array([True, False, True]),
        np.array([1, 2, np.nan], "float16"),
        np.array([1, 2j, np.nan]),
        np.array(["2020", "2021", "NaT"], "datetime64[ns]"),
        np.array([1, 2, "NaT"], "timedelta64[s]"),
        np.array(["a", "\ud800", ""]),
        np.array([b"a", b"b", b""]),
        np.array([b"a", b"b", b"c"], "V1"),
        np.array(["a", "b", None], np.dtypes.StringDType(na_object=None)),
        np.array([(1, [1, 2], None), (1, [1, 3], None), (1, [np.nan, 0], Touchy())], "i4, (2,)f8, O"),
        np.array([Touchy(), Touchy(), {"a": [np.nan]}]),
        np.array([[1], [1, 2], np.arange(2)], object),
        np.ma.array([1, 2, 3], mask=[False, False, True]),
    ],
    ids=lambda array: str(array.dtype),
)
def test_each_type_is_compared(old):
    assert said(old, old.copy()) == []
    assert said(old, old[[1, 1, 2]]) == ["1 of 3 values changed"]
    ((position, was, now),) = shown(old, old[[1, 1, 2]])
    assert position == "[0]"
    assert was.encode() != now.encode()


def test_an_array_with_no_axes_has_one_value():
    assert said(np.array(1.0), np.array(np.nan)) == ["value changed", "!1 new NaN"]
    assert shown(np.array(1), np.array(2)) == [("[()]", "1", "2")]


def test_a_masked_value_is_missing():
    old = np.array([1, 2, 3])
    new = np.ma.masked_equal(old, 2)
    assert said(old, new) == ["mask added", "1 of 3 values changed", "!1 new missing value"]
    assert shown(old, new) == [("[1]", "2", "masked (2)")]
    records = np.ma.zeros(2, "i4, f8")
    assert said(records, np.ma.array(records, mask=[(0, 1), (0, 0)], copy=True))[1:] == ["!1 new missing value"]


@pytest.mark.parametrize("shape", [(100_000,), (3, 50_000), (50_000, 3), (7, 90, 200)])
@pytest.mark.parametrize("view", [np.asarray, np.transpose, lambda array: array[::-2]])
def test_counts_and_positions_hold_in_any_layout(shape, view):
    rng = np.random.default_rng(0)
    old = rng.random(shape)
    new = np.where(rng.random(shape) < 0.01, 2, old)
    old, new = view(old), view(new)
    (fact,), detail = arrays.compare(old, new)
    assert fact.text == f"{(old != new).sum():,} of {old.size:,} values changed"
    assert len({row.label for row in detail.rows} & set(map(str, np.argwhere(old != new).tolist()))) == 20
    assert detail.caption == f"20 of {(old != new).sum():,} values that differ."


def test_a_large_array_needs_no_large_temporary():
    old, new = np.broadcast_to(0.0, (2000, 2000)), np.broadcast_to(1.0, (2000, 2000))
    tracemalloc.start()
    try:
        assert said(old, new) == ["4,000,000 of 4,000,000 values changed"]
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_running_out_of_time_is_never_taken_for_no_change(monkeypatch):
    monkeypatch.setattr(clock, "SECONDS", 0)
    assert said(np.zeros(3), np.ones(3)) == ["not all values compared"]
