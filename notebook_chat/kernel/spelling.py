"""Names as one would type them, and the name that a mistyped one was meant to be."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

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
