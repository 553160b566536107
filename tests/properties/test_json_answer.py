import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.conversation.json_answer import NoAnswer, Said, Wanted, find
from notebook_chat.conversation.parts import Notice, Question, Text, Thinking, ToolCall

TRICKY = ["{", "}", "[", "]", '"', "\\", "```", "```json\n", "\n", ": ", " is ", "1", "null", "é", " ", "~~~"]
texts = st.lists(st.sampled_from(TRICKY), max_size=6).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(texts, v, max_size=3), max_leaves=6)
containers = st.lists(values, min_size=2, max_size=3) | st.dictionaries(texts, values, min_size=1, max_size=3)
indents = st.sampled_from([None, 2])
PROSE = [
    "Sure! I looked at 3 files.",
    "See [1] and [the docs](https://example.com), or df[0].",
    "It lies in [0, 1), and {} means none.",
    "The 5\" pipe isn't {quite} right.",
    "```python\nx = {'a': [1]}\n[2]\n```",
    "[Note] $$\\frac{1}{2}$$",
]
prose = st.lists(st.sampled_from(PROSE), max_size=3)
wrappings = st.sampled_from(["{}", "```json\n{}\n```", "```\n{}\n```", "````JSON\r\n{}\r\n````", "```json {}```"])


def said(*parts):
    return Said.of([Text(text=part) if isinstance(part, str) else part for part in parts])


@given(values, indents, wrappings, prose, prose, st.lists(st.tuples(wrappings, values), max_size=2))
def test_the_last_value_that_stands_apart_is_the_answer(value, indent, wrapping, before, after, examples):
    shown = [wrap.format(json.dumps(example)) for wrap, example in examples]
    text = "\n\n".join([*shown, *before, wrapping.format(json.dumps(value, indent=indent)), *after])
    assert json.loads(find(said("```json\n0\n```", ToolCall(title="Look"), text), Wanted())) == value


@given(containers, indents, prose, st.sampled_from(["The answer is {}.", "So: `{}`"]))
def test_an_answer_is_found_at_the_end_of_the_last_sentence(value, indent, before, sentence):
    text = "\n\n".join(
        [*(each for each in before if "[0, 1)" not in each), sentence.format(json.dumps(value, indent=indent))]
    )
    assert json.loads(find(said(text), Wanted())) == value


@given(containers, containers, indents, wrappings, st.data())
def test_neither_an_example_nor_a_piece_stands_in_for_a_broken_answer(example, value, indent, wrapping, data):
    whole = json.dumps([value], indent=indent)
    broken = whole[: data.draw(st.integers(whole.index(json.dumps(value)[0], 1) + 1, len(whole) - 1))]
    text = f"For example:\n```json\n{json.dumps(example)}\n```\nMine:\n{wrapping.format(broken)}"
    with pytest.raises(ValueError):
        json.loads(find(said(text), Wanted()))


@given(containers, wrappings, st.sampled_from([Thinking(text="Hm"), Notice(title="Steered")]), st.data())
def test_an_answer_that_is_cut_in_two_is_put_together(value, wrapping, between, data):
    answer = json.dumps(value)
    text = wrapping.format(answer)
    cut = text.index(answer) + data.draw(st.integers(1, len(answer) - 1))
    assert json.loads(find(said(text[:cut], between, text[cut:]), Wanted())) == value


def test_what_follows_an_interruption_replaces_what_came_before():
    steered = said("```json\n41\n```", Notice(title="Steered"), "Then:\n```json\n12", Thinking(text="Hm"), "34\n```")
    assert find(steered, Wanted()) == "1234"


@given(st.lists(st.lists(st.sampled_from(TRICKY), max_size=30).map("".join), max_size=3))
def test_what_is_found_in_any_text_is_part_of_it(passages):
    with contextlib.suppress(NoAnswer):
        found = find(said(*passages), Wanted())
        assert found in "".join(passages) or found in "\n\n".join(passages)


@pytest.mark.parametrize(
    ("parts", "kind"),
    [
        (["I cannot do that in under 5 minutes."], "number"),
        (["The total is 1,234."], "number"),
        (["```json\n42\n```\nConfidence: 90"], "number"),
        (["That is not true, see [1]."], "array"),
        (["I choose [3, 4], and not [1, 2]."], "array"),
        (['```json\n{"a": 0}\n```\nThat was an example. Mine is {"a": 1}.'], "object"),
        (["I could not count them. Exit code: 1"], "number"),
        (["The ratio is 3:2"], "number"),
        (["The answer is 42.\nNo, I do not know."], "number"),
        (["I cannot tell whether that is true."], "boolean"),
        (["As shown in [1, 2], there are none."], "array"),
        (['It would look like {"name": "example"}, but there is none.'], "object"),
        (["```json\n42\n```\nSorry, it should be 43."], "number"),
        (["```json\n42\n```\nRather:\n```text\n43\n```"], "number"),
        (["Let me read the file.", ToolCall(title="Read", status="failed")], "string"),
        (["12", Notice(title="Steered"), "34"], "number"),
        (["It lies in Nor", Notice(title="Steered"), "way."], "string"),
        (["41", Question(message="Sure?"), "No, I take that back."], "number"),
    ],
)
def test_a_value_that_may_not_be_the_answer_is_not_taken(parts, kind):
    with pytest.raises(NoAnswer):
        find(said(*parts), Wanted(frozenset({kind})))
