"""Estimates a reply's cost from its tokens, for agents that report none. Each call has its own price tier."""

import math
from collections.abc import Sequence

from ... import heavy
from ...conversation.messages import Message, TokenSplit

_SMALL_CALL_TOKENS = 1000

_unpriced: set[str] = set()  # a failed look-up searches every provider, so is not repeated


def estimate(message: Message, calls: Sequence[int], largest: int | None = None) -> None:
    """`calls` has the size of each model call, if they are known. If not, `largest` may bound them."""
    split, total = message.token_split, message.tokens
    if not (split and total) or split.input is None or split.output is None:
        return
    if calls:
        _set(message, [_price(message.model, split, size / sum(calls)) for size in calls])
        return
    lowest, highest = (
        _per_token(message.model, split, size / total) for size in (_SMALL_CALL_TOKENS, largest or total)
    )
    _set(message, [lowest])
    if lowest is not None and highest is not None and not math.isclose(lowest, highest, rel_tol=1e-3):
        message.cost_basis = "at_least"


def guess(model: str | None, size: int, size_before: int, output: float) -> float | None:
    """For a call of which only the size is known: what the call before it held is taken to come from the cache."""
    cached = size_before if size > size_before else 0
    written = round(min(output, size - cached))
    return _price(model, TokenSplit(input=size - cached - written, cache_read=cached, output=written), 1)


def _set(message: Message, prices: Sequence[float | None]) -> None:
    if None not in prices:
        message.cost = round(sum(filter(None, prices)), 9)
        message.cost_basis = "at_least" if message.tokens_at_least else "estimated"


def _per_token(model: str | None, split: TokenSplit, share: float) -> float | None:
    """The whole of `split`, at the tier of a call that is `share` of it."""
    price = _price(model, split, min(1, share))
    return price and price / min(1, share)


def _price(model: str | None, split: TokenSplit, share: float) -> float | None:
    if not model or model in _unpriced:
        return None
    fresh, read, written, output = (
        share * (count or 0) for count in (split.input, split.cache_read, split.cache_write, split.output)
    )
    usage = heavy.genai_prices.Usage(
        input_tokens=fresh + read + written, cache_read_tokens=read, cache_write_tokens=written, output_tokens=output
    )
    try:
        return float(heavy.genai_prices.calc_price(usage, model.rpartition("/")[2].partition("[")[0]).total_price)
    except (LookupError, ValueError):
        _unpriced.add(model)
        return None
