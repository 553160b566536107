"""Reads values out of an agent's JSON, where anything may be missing or of another type."""

import math
from typing import Any

Json = dict[str, Any]


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def number(value: Any, *keys: str) -> float | None:
    """A count or an amount: never negative, and never too large to add up."""
    found = dig(value, *keys)
    usable = isinstance(found, int | float) and not isinstance(found, bool) and 0 <= found < 1e15
    return found if usable and math.isfinite(found) else None


def count(value: Any, *keys: str) -> int | None:
    found = number(value, *keys)
    return None if found is None else int(found)


def objects(value: Any, *keys: str) -> list[Json]:
    found = dig(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
