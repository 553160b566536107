import pytest
from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.conversation.routing import is_command, mentions, recipients, without_address

NAMES = ["Claude", "Codex", "Code", "Code Reviewer", "C++", "Zoë", "审阅"]
names = st.sampled_from(NAMES)
prose = st.text("abc xyz.,?\n", max_size=20)
cases = st.sampled_from([str.lower, str.upper, str])


@given(st.lists(st.tuples(prose, names, cases)), prose)
def test_every_mention_is_found_once_in_order_in_any_letter_case(pieces, ending):
    text = "".join(f"{before} @{case(name)}, " for before, name, case in pieces) + ending
    assert mentions(text, NAMES) == list(dict.fromkeys(name for _, name, _ in pieces))


@given(
    names,
    st.sampled_from(
        ["`@{}`", "```\n@{}\n```", "```py\n@{}", "me@{}", "@{}.com", "@{}/pkg", "@{}_x", "@{}(1)", "x.org/@{}"]
    ),
    prose,
)
def test_text_that_only_looks_like_a_mention_is_none(name, form, before):
    assert mentions(f"{before} {form.format(name)}", [name]) == []


@given(st.lists(names, unique=True), prose, st.none() | names, st.booleans(), st.booleans())
def test_mentions_win_and_among_several_people_nothing_else_reaches_a_persona(mentioned, text, active, picked, several):
    to = recipients(
        "".join(f"@{name}: " for name in mentioned) + text, NAMES, active, picked=picked, mention_only=several
    )
    assert to == (mentioned or ([active] if active and (picked or not several) else []))


@given(st.lists(names, min_size=1), prose)
def test_an_address_never_hides_a_slash_command(addressed, argument):
    text = without_address("".join(f"@{name} " for name in addressed) + f"/compact {argument}", NAMES)
    assert text == f"/compact {argument}"
    assert is_command(text, ["compact"])


@pytest.mark.parametrize("text", ["/usr/bin/python is missing", "/ 2", "a /compact", "/unlisted"])
def test_text_that_only_looks_like_a_command_is_none(text):
    assert not is_command(text, ["compact"])


@given(st.text())
def test_any_text_routes_to_known_names_and_keeps_its_ending(text):
    assert set(mentions(text, NAMES)) <= set(NAMES)
    assert text.endswith(without_address(text, NAMES))
