"""Names as one would type them, and the name that a mistyped one was meant to be."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import zip_longest

_SHORTEST_SLIP = 4  # most short words are one letter from another
_QUOTES_AND_DASHES = str.maketrans("‘’“”‐‑–—", "''\"\"----")


def as_typed(name: str) -> str:
    """Without case, accents, invisible marks, or the differences between kinds of spaces, quotes and dashes."""
    if name.isascii():
        return name.lower()
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_QUOTES_AND_DASHES)
    return "".join(each for each in letters if unicodedata.category(each) != "Cf" and not "\u0300" <= each <= "\u036f")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to add to an error, if any of `known` is close."""
    typed = {as_typed(each): each for each in known}
    close = get_close_matches(as_typed(name), typed, 1)
    return f" Did you mean {typed[close[0]]!r}?" if close else ""


def slip_for(word: str, known: Iterable[str]) -> str | None:
    """The name that `word` differs from only in case, accents or one slip. A message waits on this, so it is strict."""
    typed, wanted = {as_typed(each): each for each in known}, as_typed(word)
    if wanted in typed:
        return typed[wanted]
    return next((typed[each] for each in typed if len(each) >= _SHORTEST_SLIP and _is_slip(wanted, each)), None)


def _is_slip(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped. Another digit makes another thing: `run2` is not `run1`."""
    same = next((at for at, (a, b) in enumerate(zip_longest(one, other)) if a != b), 0)
    one, other = one[same:], other[same:]
    if one[:1].isdigit() and other[:1].isdigit():
        return False
    return one[1:] in (other, other[1:]) or one == other[1:] or one == other[1::-1] + other[2:]
