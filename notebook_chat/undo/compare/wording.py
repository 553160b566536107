"""Phrases that tables and arrays share."""

from collections.abc import Sequence
from typing import Any

from ...conversation.changes import Fact
from ...conversation.texts import encodable
from ...kernel import schema
from . import cells, objects

NAMES = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def label(name: Any) -> str:
    """Any object can name a column."""
    kinds: list[Any] = list(map(type, name if type(name) is tuple else (name,)))
    is_known = all(objects.is_scalar(kind) or issubclass(kind, str) for kind in kinds)
    return encodable(schema.label(name)) if is_known else f"<{type(name).__name__}>"


def named(text: str, names: Sequence[Any], *, loss: bool = False) -> Fact:
    shown = names if len(names) <= NAMES + 1 else names[:NAMES]
    rest = [f"and {len(names) - len(shown):,} more"] * (len(shown) < len(names))
    listed = [str(name) if type(name) is cells.Word else label(name) for name in shown]
    return Fact(text=encodable(text), names=listed + rest, loss=loss)
