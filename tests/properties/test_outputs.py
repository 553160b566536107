"""Reading outputs, which a saved notebook may hold in any state."""

import base64
from array import array
from html import escape

from hypothesis import given
from hypothesis import strategies as st

from notebook_chat import background
from notebook_chat.conversation.parts import ToolCall
from notebook_chat.kernel import outputs
from tests.properties.strategies import damaged

PLOTLY = "application/vnd.plotly.v1+json"
BUNDLES = [
    {PLOTLY: {"data": [{"type": "bar", "x": ["a"], "y": {"dtype": "i1", "bdata": "AQ=="}}], "layout": {"xaxis": {}}}},
    {
        "application/vnd.vegalite.v6.json": {
            "data": {"values": [{"a": 1}]},
            "layer": [{"mark": "bar", "encoding": {"x": {"field": "a", "bin": True}}}],
        }
    },
    {"application/vnd.bokehjs_exec.v0+json": "", "application/javascript": 'docs_json = {"a": {"roots": []}}'},
    {"text/html": ["<table><td colspan=99999999 rowspan=0>", "a"], "text/plain": "a"},
    {"application/json": {"a": "\ud800"}, "text/latex": "$x$", "image/svg+xml": "<svg/>"},
]


def text_of(data):
    return outputs.as_text(outputs.as_parts([{"data": data}]))


@given(damaged(BUNDLES))
def test_any_bundle_gives_parts_that_can_be_saved(data):
    card = ToolCall(title="Ran", output=outputs.as_parts([{"data": data}]))
    assert ToolCall.model_validate_json(card.model_dump_json()) == card


@given(st.lists(st.integers(-(2**31), 2**31 - 1), min_size=2, unique=True))
def test_a_packed_column_is_described_by_its_true_ends(values):
    column = {"dtype": "i4", "bdata": base64.b64encode(array("i", values)).decode()}
    assert f"y: {len(values)} values from {min(values)} to {max(values)}" in text_of(
        {PLOTLY: {"data": [{"y": column}]}}
    )


@given(st.lists(st.lists(st.text("a1_*<&#[`-.é", min_size=1), min_size=2, max_size=2), min_size=1))
def test_a_table_s_cells_reach_the_agent_as_they_are(rows):
    html = "".join(f"<tr><td>{escape(first)}<td>{escape(second)}" for first, second in rows)
    assert text_of({"text/html": f"<table>{html}</table>"}) == "\n".join(f"| {a} | {b} |" for a, b in rows)


def test_a_picture_that_came_with_a_chart_is_the_one_that_is_used():
    parts = background.submit(outputs.as_finished_parts([{"data": BUNDLES[0] | {"image/png": "AAAA"}}])).result()
    assert [image.data for image in outputs.images(parts)] == ["AAAA"]
