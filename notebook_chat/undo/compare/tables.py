"""How two tables differ."""

from typing import Any

from ...conversation.changes import Fact
from .comparison import Comparison


def compare(old: Any, new: Any) -> Comparison | None:
    """None unless both are tables, or both are columns."""
    if not all(hasattr(value, "equals") for value in (old, new)):
        return None
    return Comparison([] if old.equals(new) else [Fact(text=f"{len(old):,} → {len(new):,} rows")])
