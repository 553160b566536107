"""The few words on a changed file, and the diff that it opens to."""

from typing import NamedTuple

from ...conversation.changes import Detail, Fact
from ...conversation.line_counts import alike_at_ends, line_counts
from ...conversation.parts import Diff
from ...limits import size_text
from . import limits
from .entry import Entry
from .versions import same_content

_CONTEXT_LINES = 3


class Summary(NamedTuple):
    facts: list[Fact]
    detail: Detail | None = None


class _Lines(NamedTuple):
    old: list[str]
    new: list[str]


def summarize(entry: Entry, name: str) -> Summary:
    before, after = entry.before, entry.after
    if same_content(before, after):
        modes = f"permissions {before.mode:o} → {after.mode:o}"
        return Summary([Fact(text=modes if before.mode != after.mode else "written and changed back")])
    lines = _lines(entry)
    return Summary(_facts(entry, lines), _detail(name, lines) if lines else None)


def _facts(entry: Entry, lines: _Lines | None) -> list[Fact]:
    before, after = entry.before, entry.after
    size = [Fact(text=size_text(after.size))] if after.kind == "file" else []
    if after.kind == "absent":
        return [Fact(text="removed", loss=True)]
    if before.kind == "absent":
        return [Fact(text="new" if after.kind == "file" else f"new {after.kind}"), *size]
    if before.kind == "unknown":
        return size if entry.scanned else [Fact(text="edited" if entry.manner == "edit" else "written"), *size]
    if before.kind != "file" or after.kind != "file":
        return [Fact(text=f"replaced by a {after.kind}", loss=True), *size]
    counts = line_counts(*lines) if lines and entry.manner != "overwrite" else None
    if lines and counts and (entry.manner == "edit" or 2 * counts.removed <= len(lines.old)):
        return [Fact(text="edited"), counts.fact]
    sizes = Fact(text=_sizes(before.size, after.size))
    if entry.manner == "edit" or (entry.manner == "append" and after.size > before.size):
        return [Fact(text="edited" if entry.manner == "edit" else "appended to"), sizes]
    return [Fact(text="overwritten", loss=True), sizes]


def _sizes(old: int, new: int) -> str:
    first, second = size_text(old), size_text(new)
    if first == second:
        return first
    number, unit = first.split()
    return f"{number if second.endswith(f' {unit}') else first} → {second}"


def _lines(entry: Entry) -> _Lines | None:
    old = _text(entry.before.content())
    new = None if old is None else _text(entry.after.content(entry.path))
    return None if old is None or new is None or old == new else _Lines(old, new)


def _text(content: bytes | None) -> list[str] | None:
    if content is None or b"\0" in content:
        return None
    return [line.decode(errors="replace") for line in content.splitlines(keepends=True)]


def _detail(name: str, lines: _Lines) -> Detail:
    start, end = (max(0, alike - _CONTEXT_LINES) for alike in alike_at_ends(*lines))
    sides = [side[start : len(side) - end] for side in lines]
    old, new = shown = ["".join(side[: limits.DETAIL_LINES])[: limits.DETAIL_CHARS] for side in sides]
    is_cut = any(len(text) < sum(map(len, side)) for text, side in zip(shown, sides, strict=True))
    caption = [f"From line {start + 1:,}."] * bool(start) + ["Only the start of the change is shown."] * is_cut
    return Detail(diff=Diff(path=name, old=old, new=new), caption=" ".join(caption))
