"""Estimates a reply's cost from its tokens, for agents that report none."""

from ..conversation.messages import Message
from ..hosts import background

_unpriced: set[str] = set()  # a failed look-up searches every provider, so is not repeated


async def estimate(message: Message) -> None:
    split, model = message.token_split, message.model
    if not model or model in _unpriced or split is None or split.input is None or split.output is None:
        return
    await background.load("genai_prices")
    from genai_prices import Usage, calc_price

    read, written = split.cache_read or 0, split.cache_write or 0
    usage = Usage(
        input_tokens=split.input + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=split.output,
    )
    try:
        price = calc_price(usage, model.rpartition("/")[2].partition("[")[0])
    except (LookupError, ValueError):
        _unpriced.add(model)
    else:
        message.cost, message.cost_basis = round(float(price.total_price), 9), "estimated"
