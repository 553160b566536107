"""The figures of a reply that took several prompts."""

from typing import Any

from .messages import Charge, Heading, TokenSplit

FIGURES = ("tokens", "tokens_at_least", "token_split", "cost", "cost_basis", "charge")
NO_FIGURES = {name: Heading.model_fields[name].default for name in FIGURES}
_BASES = ("reported", "estimated", "at_least", "simulated")  # a sum is as unsure as its least sure part


def figures_of(heading: Heading) -> dict[str, Any]:
    return {name: getattr(heading, name) for name in FIGURES}


def added(earlier: Heading, latest: Heading, *, ended: bool) -> dict[str, Any]:
    """A part whose figure is unknown makes the sum a lower bound. Until `latest` has `ended`, its own may yet come."""
    parts = (earlier, latest)
    over = parts if ended else (earlier,)
    counted, priced = [part for part in parts if part.tokens], [part for part in parts if part.cost is not None]
    bases = [part.cost_basis for part in parts] + ["at_least" for part in over if priced and part.cost is None]
    return {
        "tokens": sum(part.tokens or 0 for part in counted) or None,
        "tokens_at_least": any(part.tokens_at_least for part in counted)
        or bool(counted and not all(part.tokens for part in over)),
        "token_split": _splits([part.token_split for part in counted]),
        "cost": round(sum(part.cost or 0 for part in priced), 9) if priced else None,
        "cost_basis": max(bases, key=_BASES.index),
        "charge": _charges(earlier.charge, latest.charge),
    }


def _splits(splits: list[TokenSplit | None]) -> TokenSplit | None:
    if not splits or None in splits:
        return None
    columns = {name: [getattr(split, name) for split in splits] for name in TokenSplit.model_fields}
    return TokenSplit(**{name: sum(filter(None, each)) for name, each in columns.items() if set(each) != {None}})


def _charges(earlier: Charge | None, latest: Charge | None) -> Charge | None:
    if earlier and latest and earlier.unit == latest.unit:
        return Charge(amount=round(earlier.amount + latest.amount, 9), unit=latest.unit)
    return latest or earlier
