"""Kiro's own messages for commands, context and credits, in the forms of both its engines."""

from . import raw
from .raw import Json

METADATA, COMMANDS = "_kiro.dev/metadata", "_kiro.dev/commands/available"


def figures(method: str, params: Json) -> tuple[float | None, float | None]:
    """The fraction of the context in use, and the credits that the turn took."""
    if method == METADATA:
        percent = raw.number(params, "contextUsagePercentage")
        amounts = [raw.number(entry, "value") for entry in raw.objects(params, "meteringUsage") if _is_credit(entry)]
    else:
        said = raw.dig(params, "update", "_meta", "kiro")
        percent = raw.number(raw.dig(said, "contextUsage") or said, "usagePercentage")
        amounts = [
            raw.number(entry, "usage") for entry in raw.objects(said, "promptTurnSummaries") if _is_credit(entry)
        ]
    return (
        None if percent is None else min(1.0, percent / 100),
        round(sum(filter(None, amounts)), 9) if amounts else None,
    )


def _is_credit(entry: Json) -> bool:
    return entry.get("unit", "credit") in ("credit", "credits")
