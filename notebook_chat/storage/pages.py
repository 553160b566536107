"""The cell outputs that hold a chat. It is split into pages, so that a turn rewrites only the last one."""

import difflib
from collections.abc import Callable, Sequence
from itertools import pairwise

from ..conversation.messages import Message
from ..conversation.parts import Attachment, Diff, Html, Image, Notice, Output, Part, Text, ToolCall
from ..limits import SAVED_IMAGE_CHARS, SAVED_OUTPUT_CHARS, shorten
from . import html, latex
from .record import MIME, Bundle, Record

_CLASS = "notebook-chat-"
_PAGE_MESSAGES = 50
_PAGE_CHARS = 150_000
_GROWTH = 8
LONGEST_MARKDOWN = 50_000  # past this a reply shows as its source: rendering would stall the kernel, then the page
_LINES_CUT = "… lines cut …\n"
_IMAGE_CUT = "A large image was left out of the notebook."
# With no kernel, JupyterLab leaves "Loading widget..." above the transcript for good, and none of our code runs.
_HINT = (
    '<style>.jp-OutputArea-child:has(~ * > .jp-OutputArea-output > [class^="notebook-chat-"])'
    " > .lm-Panel.jp-OutputArea-output:not(.jupyter-widgets, :has(*)) {visibility:hidden; font-size:0;"
    ' &::before {content:"Run this cell to resume the chat."; visibility:visible; font-size:var(--jp-ui-font-size1)}}'
    "</style>"
)


def bundle(record: Record) -> Bundle:
    conversation = record.conversation
    title = conversation.title if conversation and record.page == 0 else ""
    messages = record.messages
    if not messages:
        note = "No messages yet." if conversation else "This chat's transcript is not kept in the notebook."
        messages = [Message(role="system", parts=[Notice(title=note)])]
    return {
        "text/html": html.fragment(messages, title, _CLASS, LONGEST_MARKDOWN) + ("" if record.page else _HINT),
        "text/latex": latex.fragment(messages, title, LONGEST_MARKDOWN),
        MIME: record.model_dump(mode="json", exclude_none=True),
    }


def anchored(page: Bundle, anchor: str | None) -> Bundle:
    """Names the live widget that hides this output while it is on show. Each run of the cell has another."""
    return page | {"text/html": page["text/html"].replace(_CLASS, f"{_CLASS}{anchor or ''}", 1)}


def grouped[T](pages: Sequence[T], groups: int) -> list[Sequence[T]]:
    """For a fixed number of outputs. The last page stands alone, and each group changes an eighth as often as the next.

    The groups are the digits of the number of full pages, in base 8.
    """
    full = len(pages) - 1
    starts = [0, *(full - full % _GROWTH**digit for digit in reversed(range(groups - 1)))]
    return [pages[start:end] for start, end in pairwise([*starts, len(pages)])]


def joined(bundles: Sequence[Bundle]) -> Bundle:
    """Pages as one output."""
    if len(bundles) < 2:
        return bundles[0] if bundles else {"text/html": ""}
    records = [page[MIME] for page in bundles]
    messages = [message for record in records for message in record["messages"]]
    return {
        "text/html": "".join(page["text/html"] for page in bundles),
        "text/latex": "".join(page["text/latex"] for page in bundles),
        MIME: records[-1] | {"page": records[0]["page"], "messages": messages},
    }


def filled_from(messages: Sequence[Message], start: int, copy: Callable[[Message], Message]) -> list[Message]:
    """As many as fit a page, and at least one. Every turn rewrites the last page, so its size is bounded too."""
    page: list[Message] = []
    chars = 0
    for message in map(copy, messages[start : start + _PAGE_MESSAGES]):
        chars += len(message.model_dump_json(exclude_none=True))
        if page and chars > _PAGE_CHARS:
            break
        page.append(message)
    return page


def bounded(message: Message) -> Message:
    """A copy for the notebook, with large output cut and the cut marked. What people and agents wrote stays whole."""
    shared = message.shared and message.shared.model_copy(update={"text": _cut(message.shared.text)})
    return message.model_copy(update={"parts": [_part(part) for part in message.parts], "shared": shared})


def _cut(text: str) -> str:
    return shorten(text, SAVED_OUTPUT_CHARS)


def _too_large(image: Image | None) -> bool:
    return image is not None and len(image.data) > SAVED_IMAGE_CHARS


def _part(part: Part) -> Part:
    if isinstance(part, Image) and _too_large(part):
        return Notice(title=_IMAGE_CUT)
    if isinstance(part, Text) and part.pictures:  # its path stands in for a large one
        return part.model_copy(update={"pictures": {k: v for k, v in part.pictures.items() if not _too_large(v)}})
    if isinstance(part, Attachment):
        update = {"image": None, "text": _IMAGE_CUT} if _too_large(part.image) else {"text": _cut(part.text)}
        return part.model_copy(update=update)
    if isinstance(part, ToolCall):
        arguments = {name: _cut(value) for name, value in part.arguments.items()}
        output = [_output(item) for item in part.output]
        return part.model_copy(
            update={"input": _cut(part.input), "arguments": arguments, "output": output, "cell_change": None}
        )
    return part.model_copy()


def _output(output: Output) -> Output:
    match output:
        case Image():
            return Text(text=_IMAGE_CUT) if _too_large(output) else output
        case Text() | Html():  # the static transcript shows only its text, and the HTML may hold more
            return Text(text=_cut(output.text))
        case Diff():
            return _changed_lines(output)


def _changed_lines(diff: Diff) -> Diff:
    """Agents may send the whole file, but the notebook must hold only the lines that its transcript shows."""
    old, new = diff.old.splitlines(keepends=True), diff.new.splitlines(keepends=True)
    most = min(len(old), len(new))
    head = next((i for i in range(most) if old[i] != new[i]), most)
    tail = next((i for i in range(most - head) if old[-1 - i] != new[-1 - i]), most - head)
    head, tail = max(0, head - 3), max(0, tail - 3)
    # Cut before comparing, which is slow on long files, and around the change, which may be in their middle.
    old, new = (_cut("".join(lines[head : len(lines) - tail])).splitlines(keepends=True) for lines in (old, new))
    hunks = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes())
    mark = f"… {head:,} lines before and {tail:,} after are cut …\n" if head or tail else ""
    return Diff(
        path=diff.path,
        old=mark + _LINES_CUT.join("".join(old[hunk[0][1] : hunk[-1][2]]) for hunk in hunks),
        new=mark + _LINES_CUT.join("".join(new[hunk[0][3] : hunk[-1][4]]) for hunk in hunks),
    )
