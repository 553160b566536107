"""Turns a cell's outputs, in the notebook's format, into what a card shows and what an agent reads."""

from collections.abc import Iterable
from typing import Any

from ..conversation.parts import IMAGE_TYPES, Html, Image, Output, Text
from ..conversation.texts import encodable, without_colours
from ..limits import TOOL_OUTPUT_CHARS, shorten
from . import limits


def as_parts(outputs: Iterable[Any]) -> list[Output]:
    parts: list[Output] = []
    for output in outputs:
        part = _part(output) if isinstance(output, dict) else None
        if isinstance(part, Image) and sum(isinstance(other, Image) for other in parts) >= limits.RUN_IMAGES:
            part = Text(text=f"(An image was left out: at most {limits.RUN_IMAGES} are shown.)")
        parts += [part] if part else []
    return parts


async def as_finished_parts(outputs: Iterable[Any]) -> list[Output]:
    """For a run that has ended, so this may take its time."""
    return as_parts(outputs)


def as_text(parts: Iterable[Output], limit: int) -> str:
    texts = ["[image]" if isinstance(part, Image) else getattr(part, "text", "") for part in parts]
    return shorten("\n".join(text.rstrip("\n") for text in texts), limit)


def images(parts: Iterable[Output]) -> list[Image]:
    return [part for part in parts if isinstance(part, Image)]


def joined(text: Any) -> str:
    """A saved notebook keeps text as a list of lines."""
    return text if isinstance(text, str) else "".join(map(str, text)) if isinstance(text, list) else ""


def plain(text: str) -> str:
    """As a terminal would leave it: no colours, and only the last state of a progress bar."""
    lines = without_colours(shorten(text, TOOL_OUTPUT_CHARS)).split("\n")
    return encodable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))


def _part(output: dict[str, Any]) -> Output | None:
    data = output.get("data")
    if not isinstance(data, dict):
        trace = output.get("traceback")
        text = plain("\n".join(map(str, trace)) if isinstance(trace, list) else joined(output.get("text")))
        return Text(text=text) if text.strip() else None
    for mime in IMAGE_TYPES:
        if encoded := "".join(joined(data.get(mime)).split()):
            if len(encoded) * 3 // 4 > limits.IMAGE_BYTES:
                return Text(text="(An image was left out: it is too large. Lower its size or dpi.)")
            return Image(mime=mime, data=encoded)
    text, html = plain(joined(data.get("text/markdown") or data.get("text/plain"))), joined(data.get("text/html"))
    # An interactive chart is only a script, which is never run here.
    if html and len(html) <= TOOL_OUTPUT_CHARS and "<script" not in html:
        return Html(html=encodable(html), text=text)
    if html and not text:
        text = "(An interactive output, which shows only in a cell.)"
    return Text(text=text) if text else None
