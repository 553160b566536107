from hypothesis import strategies as st

from notebook_chat.conversation.messages import Charge, Message
from notebook_chat.conversation.parts import Diff, Notice, Text, Thinking, ToolCall

text = st.text(max_size=30)
dollars = st.integers(0, 10**7).map(lambda millionths: millionths / 1e6)
parts = st.one_of(
    st.builds(Text, text=text),
    st.builds(Thinking, text=text),
    st.builds(Notice, title=text),
    st.builds(
        ToolCall,
        title=text,
        status=st.just("completed"),
        output=st.lists(st.builds(Diff, path=text, new=text), max_size=1),
    ),
)
replies = st.builds(
    Message,
    role=st.just("persona"),
    revision=st.just(0),
    author=st.sampled_from(["Ada", "Bo"]),
    model=st.sampled_from([None, "swift", "deep"]),
    tokens=st.none() | st.integers(1, 10**6),
    cost=st.none() | dollars,
    cost_basis=st.sampled_from(["reported", "estimated", "at_least", "simulated"]),
    charge=st.none() | st.builds(Charge, amount=dollars, unit=st.sampled_from(["EUR", "credits"])),
    parts=st.lists(parts, min_size=1, max_size=2),
)

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(place for key, child in children for place in places(child, (*path, key)))]


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


@st.composite
def damaged(draw, samples):
    """One of `samples`, with any JSON in up to three places. Wholly random JSON would be refused at the first key."""
    value = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(0, 3))):
        value = replaced(value, draw(st.sampled_from(places(value))), draw(json_values))
    return value
