"""Which typed words count as a variable's name, mistyped."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.kernel.spelling import as_typed, slip_for

WORDS = st.text("abc", min_size=1, max_size=6)


def one_slip_from(word):
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    added_or_changed = {start + letter + end[skip:] for start, end in cuts for letter in "abc" for skip in (0, 1)}
    dropped_or_swapped = {start + rest for start, end in cuts for rest in (end[1:], end[1::-1] + end[2:])}
    return added_or_changed | dropped_or_swapped


@given(st.data(), WORDS)
def test_a_near_miss_is_exactly_one_slip_from_a_name_that_is_not_short(data, name):
    word = data.draw(WORDS | st.sampled_from(sorted(one_slip_from(name))))
    is_near = word == name or (len(name) >= 4 and word in one_slip_from(name))
    assert slip_for(word.upper(), [name]) == (name if is_near else None)


@given(st.text("aÉéßñ한글がー \u202f’"))
def test_a_name_is_typed_alike_however_it_is_composed(name):
    assert as_typed(unicodedata.normalize("NFD", name)) == as_typed(unicodedata.normalize("NFC", name))
