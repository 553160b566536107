"""A message as a flat list of things to show, so that each export format only has to spell them."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..conversation import wording
from ..conversation.messages import Message
from ..conversation.parts import (
    IMAGE_TYPES,
    Attachment,
    Diff,
    Html,
    Image,
    Notice,
    Output,
    Question,
    Text,
    Thinking,
    ToolCall,
)
from ..limits import shorten
from . import prose

_BASE64 = re.compile(r"[A-Za-z0-9+/=]+")
_LISTED_CHANGES = 20
_LINE_CHARS = 300
_DEEPEST = 20  # steps that lie deeper are listed at this depth


@dataclass(frozen=True)
class Piece:
    kind: Literal["markdown", "plain", "aside", "code", "image", "list", "steps", "bubble"]
    text: str  # for an image, its data: address
    inside: "tuple[Piece, ...]" = ()  # what an aside opens to, or what a list, a subagent's steps or a bubble hold
    blocks: Sequence[prose.Node] = ()  # of Markdown


def outlined(messages: Iterable[Message], longest: float = math.inf) -> Iterator[tuple[Message, Iterator[Piece]]]:
    """A message that steered a reply stands within that reply. Markdown past the `longest` stands as its source."""
    by_id = {message.id: message for message in messages}
    for message in by_id.values():
        if not any(reply in by_id for reply in message.steered):
            yield message, _pieces(message, {} if message.steered else by_id, longest)


def _pieces(message: Message, others: Mapping[str, Message], longest: float) -> Iterator[Piece]:
    if message.went_next:
        yield _aside(wording.SHARED["went_next"])
    if message.unprompted:
        yield _aside(wording.SHARED["unprompted"].capitalize())
    if message.shared:
        count = message.shared.count
        yield _aside(f"Read {count} earlier message{'s' * (count != 1)}", message.shared.text)
    if message.situation:
        yield _aside(f"{wording.SHARED['told']} {message.situation.summary}", message.situation.text)
    steps = _steps(message)
    nested = {id(step) for each in steps.values() for step in each}
    for part in message.parts:
        match part:
            case Text():
                yield (
                    _markdown(part.text, longest, part.pictures)
                    if message.role == "persona"
                    else Piece("plain", part.text)
                )
            case Thinking():
                yield Piece("aside", wording.thought(part), (_markdown(part.text, longest),))
            case Image():
                yield _output(part)
            case Notice(steered_by=str(steer)) if steer in others:
                title = f"{others[steer].author} · {wording.SHARED['steered']}".removeprefix(" · ")
                yield Piece("bubble", title, tuple(_pieces(others[steer], {}, longest)))
            case Notice(compaction=True) if part.detail:
                yield Piece("aside", part.title, (_markdown(part.detail, longest),))
            case Notice():
                yield _aside(part.title, part.detail)
            case Attachment(pointer=True):
                yield _aside(part.label, part.text)
            case Attachment():
                yield _aside(f"Attached {part.label} {part.summary}", part.text, part.image, _left_out(part))
            case ToolCall():
                if id(part) not in nested:
                    yield from _call(part, steps)
            case Question():
                yield _aside(part.message, wording.answers(part))
    if message.failure:
        yield _aside(message.failure.message, message.failure.detail)
    yield from _changes(message)
    if message.role == "persona" and (footer := wording.footer(message)):
        yield _aside(footer)


def _markdown(text: str, longest: float, pictures: Mapping[str, Image] | None = None) -> Piece:
    if len(text) > longest:
        return Piece("plain", text)
    sources = {path: source for path, image in (pictures or {}).items() if (source := _source(image))}
    return Piece("markdown", text, blocks=prose.read(text, sources))


def _source(image: Image) -> str | None:
    sound = image.mime in IMAGE_TYPES and _BASE64.fullmatch(image.data)
    return f"data:{image.mime};base64,{image.data}" if sound else None


def _steps(message: Message) -> dict[int, list[ToolCall]]:
    """Each subagent's steps, by the identity of its card."""
    steps: dict[int, list[ToolCall]] = {}
    lines: dict[str | None, tuple[ToolCall, ...]] = {}  # the cards that lead down to each subagent
    for call in message.tool_calls:
        if line := lines.get(call.parent, ()):
            steps.setdefault(id(line[-1]), []).append(call)
        if call.subagent:
            lines[call.id] = (*line, call)[:_DEEPEST]
    return steps


def _count(call: ToolCall, steps: dict[int, list[ToolCall]]) -> int:
    return sum(1 + _count(step, steps) for step in steps.get(id(call), ()))


def _call(call: ToolCall, steps: dict[int, list[ToolCall]]) -> Iterator[Piece]:
    undo = step.before if (step := call.cell_change) and step.action != "moved" else None
    given = "\n".join(f"{name}: {value}" for name, value in call.arguments.items())
    folded = [output for output in call.output if not _is_plot(output)]
    line = wording.tool_line(call, _count(call, steps))
    yield _aside(line, call.input, given, *folded, undo and f"Replaced:\n{undo}", _left_out(call))
    if call.caution:
        yield _aside(call.caution)
    yield from (_output(output) for output in call.output if _is_plot(output))
    if own := steps.get(id(call)):
        yield Piece("steps", "", tuple(piece for each in own for piece in _call(each, steps)))


def _changes(message: Message) -> Iterator[Piece]:
    if changes := message.changes:
        lines = [wording.change_line(change) for change in changes[:_LISTED_CHANGES]]
        lines += [f"and {len(changes) - _LISTED_CHANGES:,} more"] * (len(changes) > _LISTED_CHANGES)
        items = (Piece("plain", " ".join(shorten(line, _LINE_CHARS).split())) for line in lines)
        yield Piece("list", wording.changes_title(changes), tuple(items))
    if notes := [note.text for note in message.change_notes if changes or not note.routine]:
        yield _aside(shorten(" ".join(notes), _LISTED_CHANGES * _LINE_CHARS))


def _is_plot(output: Output) -> bool:
    """A chart with no picture has its description in that place."""
    return isinstance(output, Image) or (isinstance(output, Html) and bool(output.chart and not output.chart.pictured))


def _left_out(part: ToolCall | Attachment) -> str:
    return wording.LEFT_OUT if part.left_out else ""


def _aside(title: str, *inside: str | Output | None) -> Piece:
    return Piece("aside", " ".join(title.split()), tuple(_output(item) for item in inside if item))


def _output(output: str | Output) -> Piece:
    match output:
        case str():
            return Piece("code", output)
        case Text() | Html():
            return Piece("code", output.text)
        case Diff():
            lines = difflib.unified_diff(output.old.splitlines(), output.new.splitlines(), lineterm="")
            return Piece("code", "\n".join([output.path, *list(lines)[2:]]))
        case Image():
            if source := _source(output):
                return Piece("image", source)
            return Piece("aside", "An image that cannot be shown")
