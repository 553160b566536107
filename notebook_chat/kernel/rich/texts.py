"""Text as outputs hold it."""

import re
from typing import Any

from ...conversation.screen import Screen
from ...conversation.texts import encodable
from ...limits import TOOL_OUTPUT_CHARS, shorten

_SPELLED_COLOUR = re.compile(r"\^\[\[[\d;]*m")  # as IPython's tracebacks have them under Pygments 3


def joined(text: Any) -> str:
    """A saved notebook keeps text as a list of lines."""
    return text if isinstance(text, str) else "".join(map(str, text)) if isinstance(text, list) else ""


def plain(text: str) -> str:
    """As a terminal would leave it: no colours, and only the last state of a progress bar."""
    screen = Screen(2 * TOOL_OUTPUT_CHARS)
    screen.write(_SPELLED_COLOUR.sub("", text))
    return encodable(shorten(str(screen), TOOL_OUTPUT_CHARS))


def brief(text: object, limit: int = 120) -> str:
    """On one line."""
    words = " ".join(str(text).split())
    return words if len(words) <= limit else f"{words[:limit]}…"


def quoted(text: object) -> str:
    return f'"{brief(text)}"'


def named(kind: str, name: object) -> str:
    return f"{kind} {quoted(name)}" if name else kind


def some(items: list[str], most: int, separator: str = ", ") -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return separator.join([*items[:most], *more])
