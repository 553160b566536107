"""Pages of a notebook for an agent: whole cells, an outline, or a search. A page ends between two cells."""

import bisect
import json
import re
from collections.abc import Callable, Sequence

from . import limits
from .cells import WHOLE, Cell

ROOM = limits.PAGE_CHARS - 1200  # the rest is for what is said above and below the cells
SEARCH_CHARS = 200  # of what is looked for, which a page repeats

_LINE_CHARS = 12  # the least that a line counts for, which keeps a page under 1,500 lines
_LEAST_OUTPUT_CHARS = 200
_LEAST_CUT_CHARS = 1000
_OUTLINE_CHARS = 70
_MATCH_CHARS = 200

Entry = Callable[[Cell, int], str]  # a cell's text, which is shortened to that many characters if it can be


class Page:
    def __init__(self, entry: Entry) -> None:
        self._entry, self._room = entry, ROOM
        self.entries: list[str] = []
        self.next: int | None = None  # the first cell that did not fit

    def add(self, cells: Sequence[Cell]) -> None:
        for cell in cells:
            if self.next is None and (text := self._entry(cell, WHOLE)):
                if _size(text) > ROOM and self._room >= _LEAST_CUT_CHARS:  # no later page would hold it whole either
                    text = self._shortened(cell)
                if _size(text) > self._room and self.entries:
                    self.next = cell.number
                else:
                    self.entries.append(text)
                    self._room -= _size(text) + 1

    def _shortened(self, cell: Cell) -> str:
        chars = self._room
        while (size := _size(text := self._entry(cell, chars))) > self._room and chars > _LEAST_CUT_CHARS:
            chars = max(chars * self._room // size - _LINE_CHARS, _LEAST_CUT_CHARS)
        return text


def whole(cell: Cell, room: int) -> str:
    if len(text := cell.text(WHOLE, WHOLE)) <= room:
        return text
    room -= len(cell.text(0, 0) + _cut_note(cell)) + 40  # the marks of the cuts may grow by some digits
    source = min(len(cell.shown_source), max(room // 2, room - len(cell.shown_output)))
    return cell.text(source, room - source) + _cut_note(cell)


def all_at_once(cells: Sequence[Cell]) -> str | None:
    """Every source whole, with the longest outputs cut as little as will do. None if that is too much."""

    def text(output_chars: int) -> str:
        cut = [len(cell.shown_output) > output_chars for cell in cells]
        return "\n".join(
            c.text(WHOLE, output_chars) + _cut_note(c) * is_cut for c, is_cut in zip(cells, cut, strict=True)
        )

    sizes = range(_LEAST_OUTPUT_CHARS, ROOM)
    fitting = bisect.bisect(sizes, ROOM, key=lambda size: _size(text(size)))
    return text(sizes[fitting - 1]) if fitting else None


def outlined(cell: Cell, _room: int) -> str:
    lines = [line.strip() for line in cell.shown_source.split("\n") if line.strip()]
    first = lines[0][:_OUTLINE_CHARS] + "…" * (len(lines[0]) > _OUTLINE_CHARS) if lines else "(empty)"
    marks = [
        *([f"+{len(lines) - 1} lines"] if len(lines) > 1 else []),
        *([cell.kind] if cell.kind != "code" else []),
        *([cell.error or "output"] if cell.saved_outputs else []),
        *(["locked"] if cell.locked else []),
    ]
    return f"{cell.number} {cell.id} {first}" + (f" [{', '.join(marks)}]" if marks else "")


def matches(search: str) -> Entry:
    pattern = re.compile(re.escape(search), re.IGNORECASE)

    def entry(cell: Cell, room: int) -> str:
        found = _matching(pattern, cell.shown_source, "") + _matching(pattern, cell.shown_output, "output ")
        text = "\n".join([f"{cell.label}, id {cell.id}", *found]) if found else ""
        if len(text) <= room:
            return text
        note = f"\nIt has {len(found):,} matching lines: add cell_id={_quoted(cell.id)} to this search for them all."
        return text[: room - len(note)].rpartition("\n")[0] + note

    return entry


def call(**arguments: str | int | bool) -> str:
    """As an agent would write it."""
    return f"read_notebook({', '.join(f'{name}={_quoted(value)}' for name, value in arguments.items() if value)})"


def _matching(pattern: re.Pattern[str], text: str, prefix: str) -> list[str]:
    found, number, counted, position = [], 1, 0, 0
    while match := pattern.search(text, position):
        start = text.rfind("\n", 0, match.start()) + 1
        end = end if (end := text.find("\n", match.end())) >= 0 else len(text)
        number, counted, position = number + text.count("\n", counted, start), start, end + 1
        if end - start <= _MATCH_CHARS:
            line = text[start:end]
        else:
            left, right = max(start, match.start() - _MATCH_CHARS // 2), min(end, match.end() + _MATCH_CHARS // 2)
            line = "…" * (left > start) + text[left:right] + "…" * (right < end)
        found.append(f"{prefix}{number}: {line}")
    return found


def _size(text: str) -> int:
    return max(len(text), (text.count("\n") + 1) * _LINE_CHARS)


def _cut_note(cell: Cell) -> str:
    return f"\n{cell.label} is cut. {call(cell_id=cell.id)} gives it whole."


def _quoted(value: str | int | bool) -> str:
    return json.dumps(value, ensure_ascii=False)
