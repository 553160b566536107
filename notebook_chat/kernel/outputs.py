"""Turns a cell's outputs, in the notebook's format, into what a card shows and what an agent reads."""

from collections.abc import Iterable
from typing import Any

from ..conversation.parts import IMAGE_TYPES, Html, Image, Output, Text
from . import limits
from .rich.texts import joined as joined
from .rich.texts import plain as plain


def as_parts(outputs: Iterable[Any]) -> list[Output]:
    return _within_limits(part for output in outputs for part in _parts(output))


async def as_finished_parts(outputs: Iterable[Any]) -> list[Output]:
    """For a run that has ended, so this may take its time: charts get their data and their pictures."""
    outputs = list(outputs)
    bundles = {index: data for index, output in enumerate(outputs) if (data := _rich_data(output))}
    if not bundles:
        return as_parts(outputs)
    from .rich.finishing import finished  # noqa: PLC0415 (slow to import)

    done = dict(zip(bundles, await finished(list(bundles.values())), strict=True))
    return _within_limits(
        part for index, output in enumerate(outputs) for part in (done[index] if index in done else _parts(output))
    )


def as_text(parts: Iterable[Output]) -> str:
    texts = [
        "[image]" if isinstance(part, Image) else getattr(part, "text", "")
        for part in parts
        if not isinstance(part, Image) or part.mime in IMAGE_TYPES
    ]
    return "\n".join(text.rstrip("\n") for text in texts)


def images(parts: Iterable[Output]) -> list[Image]:
    """Those that a model can take."""
    return [part for part in parts if isinstance(part, Image) and part.mime in IMAGE_TYPES]


def _rich_data(output: Any) -> dict[str, Any] | None:
    data = output.get("data") if isinstance(output, dict) else None
    return data if isinstance(data, dict) and data.keys() - {"text/plain"} else None


def _parts(output: Any) -> list[Output]:
    if data := _rich_data(output):
        from .rich.bundles import quick_parts  # noqa: PLC0415 (slow to import)

        return quick_parts(data)
    if not isinstance(output, dict):
        return []
    data, trace = output.get("data"), output.get("traceback")
    said = data.get("text/plain") if isinstance(data, dict) else output.get("text")
    text = plain("\n".join(map(str, trace)) if isinstance(trace, list) else joined(said))
    return [Text(text=text)] if text.strip() else []


def _within_limits(parts: Iterable[Output]) -> list[Output]:
    kept: list[Output] = []
    count = 0
    for part in parts:
        if isinstance(part, Image):
            if len(part.data) * 3 // 4 > limits.IMAGE_BYTES:
                part = _left_out("it is too large. Lower its size or dpi", kept)
            elif (count := count + 1) > limits.RUN_IMAGES:
                part = _left_out(f"at most {limits.RUN_IMAGES} are shown", kept)
        kept.append(part)
    return kept


def _left_out(why: str, before: list[Output]) -> Text:
    if before and isinstance(last := before[-1], Html) and last.chart:
        before[-1] = last.model_copy(update={"chart": last.chart.model_copy(update={"pictured": False})})
    return Text(text=f"(An image was left out: {why}.)")
