"""Makes text from anywhere fit to be sent, saved or quoted."""

import re
from bisect import bisect_left

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def encodable(text: str) -> str:
    """Half a surrogate pair can be neither sent nor saved."""
    return text.encode(errors="replace").decode()


def without_colours(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


def shared_start(one: str, other: str) -> int:
    """How many characters both begin with."""
    if other.startswith(one):
        return len(one)
    return bisect_left(range(len(one)), True, key=lambda last: not other.startswith(one[: last + 1]))


def fenced(code: str, language: str = "") -> str:
    """A Markdown code block that `code` cannot end early."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"
