"""Splits a long result into pages that every agent passes on whole. Past their limits, they cut it to a hundredth."""

import json

READ_MORE = "read_more"

_BYTES = 15_000  # as JSON. Vibe's limit is 16,000, and a page has notes
_LINES = 1_500  # OpenCode's limit is 2,000
_LAST_SHARE = 3  # a third of the first answer is the end, where a traceback is


def split(text: str) -> tuple[str, list[str], str]:
    """The start, the pages of the middle, and the end. Joined, they are `text`."""
    if _fitting(text, _BYTES, _LINES) == len(text):
        return text, [], ""
    size, lines = _BYTES // _LAST_SHARE, _LINES // _LAST_SHARE
    start = text[: _fitting(text, _BYTES - size, _LINES - lines)]
    backwards = text[len(start) :][-size - 1 :][::-1]
    end = backwards[: _fitting(backwards, size, lines)][::-1].removeprefix("\n")
    pages, at, stop = [], len(start), len(text) - len(end)
    while at < stop:
        rest = text[at : min(stop, at + _BYTES + 1)]
        pages.append(rest[: _fitting(rest, _BYTES, _LINES)])
        at += len(pages[-1])
    return start, pages, end


def opening(text: str, result: str) -> str:
    start, pages, end = split(text)
    if not pages:
        return text
    note = f"{sum(map(len, pages)):,} characters are left out here. {_how(result, 1, len(pages))}"
    return f"{start.removesuffix('\n')}\n[{note}]\n{end}"


def page(text: str, result: str, number: int) -> str | None:
    """From 1."""
    _, pages, _ = split(text)
    if not 1 <= number <= len(pages):
        return None
    note = _how(result, number + 1, len(pages)) if number < len(pages) else "That is all that was left out."
    return f"{pages[number - 1].removesuffix('\n')}\n[{note}]"


def _how(result: str, number: int, count: int) -> str:
    return f'{READ_MORE}(result="{result}", page={number}) gives page {number} of {count}.'


def _fitting(text: str, size: int, lines: int) -> int:
    """How many characters fit in so many bytes and lines, up to the end of a line where that wastes little."""
    head = text[:size]
    while (taken := len(json.dumps(head, ensure_ascii=False).encode(errors="replace"))) > size:
        head = head[: len(head) * size // taken]
    if len(parts := head.split("\n", lines)) > lines:
        return len(head) - len(parts[-1])
    line_end = head.rfind("\n") + 1
    return line_end if len(head) < len(text) and line_end > len(head) // 2 else len(head)
