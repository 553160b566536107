"""The `%%chat` cell magic."""

from collections.abc import Callable
from typing import Any


def register(shell: Any, find_chat: Callable[[str | None], Any]) -> None:
    """`find_chat(name)` gives the open Chat with that name=, or the newest one for None, or None."""
