"""Printed text is reduced as a terminal reduces it, and paged without loss."""

import json

import pyte
from hypothesis import given, settings
from hypothesis import strategies as st

from notebook_chat.conversation.screen import Screen
from notebook_chat.tools import pages

seeded = settings(derandomize=True, max_examples=200, deadline=None)
PIECES = st.lists(
    st.sampled_from(["a", "bc", "def", "\n", "\r", "\x1b[A", "\x1b[31m", "\x1b[K", "\x1b[2K"]), max_size=40
)


@seeded
@given(PIECES, st.integers(1, 9))
def test_a_screen_shows_what_a_terminal_does_however_the_text_is_cut(pieces, size):
    text, screen, terminal = "".join(pieces), Screen(), pyte.Screen(130, 45)
    for start in range(0, len(text), size):
        screen.write(text[start : start + size])
        str(screen)
    pyte.Stream(terminal).feed(text.replace("\n", "\r\n"))
    ours, theirs = (
        "\n".join(line.rstrip() for line in lines).rstrip() for lines in (str(screen).split("\n"), terminal.display)
    )
    assert ours == theirs


@seeded
@given(st.lists(st.tuples(st.sampled_from(["x", "é", "📈", "\n", "a line\n"]), st.integers(0, 30_000)), max_size=4))
def test_pages_are_small_and_join_up_to_the_text(runs):
    text = "".join(piece * count for piece, count in runs)
    start, middle, end = pages.split(text)
    assert start + "".join(middle) + end == text
    for answer in [pages.opening(text, "id"), *(pages.page(text, "id", n + 1) for n in range(len(middle)))]:
        assert len(json.dumps(answer, ensure_ascii=False).encode()) <= 15_500 and answer.count("\n") < 2_000
