"""Makes text from anywhere fit to be sent, saved or quoted."""

import re

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def encodable(text: str) -> str:
    """Half a surrogate pair can be neither sent nor saved."""
    return text.encode(errors="replace").decode()


def without_colours(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


def fenced(code: str, language: str = "") -> str:
    """A Markdown code block that `code` cannot end early."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"
