"""Turns the paths that a turn changed into the lines of its card."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ...conversation.changes import Change, Detail, Fact
from ...limits import size_text
from ..source import SWITCHED_OFF
from . import limits
from .backups import vault
from .entry import Entry
from .summary import Summary, summarize
from .turn import TurnFiles
from .versions import Version, same_content

IN_USE = "A database connection has it open, with changes in a -wal file."
_ONLY_COPY = "It is all that is left of a file that cannot be put back."
_UNNAMED = "They may be someone else's, and are too many to pick one by one."
_SCANNED = Fact(text="changed during this turn")


@dataclass(eq=False)
class Item:
    """What goes back in one piece."""

    entry: Entry
    origin: Entry | None = None  # the path that it was moved from
    keeps_content: bool = False  # so it needs no backup

    @property
    def entries(self) -> list[Entry]:
        return [self.entry, self.origin] if self.origin else [self.entry]

    @property
    def obstacle(self) -> str:
        return self.entry.obstacle or ("" if self.keeps_content else self.entry.other.obstacle)


@dataclass(eq=False)
class Line:
    change: Change
    items: list[Item]
    detail: Detail | None = None

    def as_change(self) -> Change:
        """A backup may have gone since it was listed."""
        obstacle = self.change.obstacle or next(filter(None, (item.obstacle for item in self.items)), "")
        return self.change.but(obstacle=obstacle)


class Listing:
    def __init__(self, turn: TurnFiles) -> None:
        self._turn = turn
        self._summaries: dict[tuple[Version, Version], Summary] = {}

    def lines(self) -> list[Line]:
        items = self._items()
        earlier, self._summaries = self._summaries, {}
        single = items if len(items) <= limits.LISTED_FILES else items[: limits.LISTED_FILES - 4]
        rest: dict[tuple[bool, bool], list[Item]] = {}
        for item in items[len(single) :]:
            # Bringing back a removed file can cost nobody anything.
            is_blocked = bool(item.obstacle) or (item.entry.scanned and item.entry.after.kind != "absent")
            rest.setdefault((item.entry.scanned, is_blocked), []).append(item)
        lines = [self._line(item, earlier) for item in single]
        lines += [_shared_line(group, *key) for key, group in rest.items()]
        for line in () if self._turn.keeps_copies() else lines:
            line.change, line.detail = line.change.but(obstacle=SWITCHED_OFF, has_detail=False), None
        return lines

    def _items(self) -> list[Item]:
        turn = self._turn
        own = [entry for entry in turn.own.values() if entry.after is not entry.before]
        # Another name of a file that the turn wrote goes back with it.
        written = {e.after.stamp[:2]: e.path for e in own if e.after.stamp[:2] == e.before.stamp[:2]}
        scanned = [e for e in turn.scanned.values() if written.get(e.after.stamp[:2], e.path) == e.path]
        above = _folders_above(entry.path for entry in own + scanned)
        items = [*_with_moves(own, above), *_with_moves(scanned, above)]
        self._rescue(items)
        lost = {e.before.stamp.identity for item in items if item.obstacle for e in item.entries if e.before.size}
        for item in items:
            item.entry.obstacle = item.entry.obstacle or _hindrance(item, lost)
        return sorted(items, key=lambda item: (item.entry.scanned, item.entry.before.kind == "absent", item.entry.path))

    def _rescue(self, items: list[Item]) -> None:
        """A file that was moved over another, or whose place was taken, can still be backed up where it is now."""
        now_at = {item.entry.after.stamp.identity: item.entry for item in items if item.entry.after.kind == "file"}
        for before in (item.entry.before for item in items if item.obstacle):
            if before.kind == "file" and not before.backup and (found := now_at.get(before.stamp.identity)):
                self._turn.back_up(found.after, found.path, limits.FILE_BYTES)
                before.backup = found.after.backup

    def _line(self, item: Item, earlier: dict[tuple[Version, Version], Summary]) -> Line:
        entry, places = item.entry, self._turn.places
        name = places.name(entry.path) + "/" * (_kinds(entry) - {"absent"} == {"folder"})
        if item.origin:
            summary = Summary([Fact(text="moved from", names=[places.name(item.origin.path)])])
        else:
            key = entry.before, entry.after
            summary = self._summaries[key] = earlier.get(key) or summarize(entry, name)
        change = Change(
            id=f"{'scanned' if entry.scanned else 'file'}:{name}",
            kind="file",
            name=name,
            facts=[_SCANNED] * entry.scanned + summary.facts,
            scanned=entry.scanned,
            has_detail=summary.detail is not None,
        )
        return Line(change, [item], summary.detail)


def is_database_in_use(path: str) -> bool:
    """SQLite's newest changes are then in a second file, and putting back either would corrupt it."""
    return os.path.exists(f"{path}-wal") or (path.endswith("-wal") and os.path.exists(path.removesuffix("-wal")))


def _hindrance(item: Item, lost: set[tuple[int, ...]]) -> str:
    after = item.entry.after
    if after.kind != "file" or item.obstacle:
        return ""
    if is_database_in_use(item.entry.path):
        return IN_USE
    if item.keeps_content:
        return ""
    if after.size > limits.EARLY_BACKUP_FILE_BYTES and not vault.can_take(after.stamp):
        return f"It is too large to keep for Redo ({size_text(after.size)})."
    return _ONLY_COPY if after.stamp.identity in lost else ""


def _with_moves(entries: list[Entry], implied: set[str]) -> list[Item]:
    """A folder that came or went with its files has no line. It goes back with them."""
    gone = (entry for entry in entries if (entry.before.kind, entry.after.kind) == ("file", "absent"))
    left = {(entry.before.stamp.identity, entry.before.mode): entry for entry in gone}
    items = []
    for entry in entries:
        if (entry.before.kind, entry.after.kind) == ("absent", "file"):
            origin = left.pop((entry.after.stamp.identity, entry.after.mode), None)
            items.append(Item(entry, origin, keeps_content=origin is not None))
        elif entry.obstacle or not (entry.path in implied and _kinds(entry) == {"folder", "absent"}):
            items.append(
                Item(entry, keeps_content=_kinds(entry) == {"file"} and same_content(entry.before, entry.after))
            )
    moved = {item.origin for item in items}
    return [item for item in items if item.entry not in moved]


def _kinds(entry: Entry) -> set[str]:
    return {entry.before.kind, entry.after.kind}


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders = set[str]()
    for path in paths:
        while (path := os.path.dirname(path)) not in folders:
            folders.add(path)
    return folders


def _shared_line(items: list[Item], scanned: bool, blocked: bool) -> Line:
    fates = Counter(map(_fate, items))
    facts = [Fact(text=f"{count:,} {fate}", loss=fate in ("removed", "changed")) for fate, count in fates.items()]
    change = Change(
        id=f"more:{scanned:d}{blocked:d}",
        kind="file",
        name=f"{len(items):,} more file{'s' * (len(items) > 1)}",
        facts=[_SCANNED] * scanned + facts,
        scanned=scanned,
        obstacle="" if all(item.obstacle for item in items) else _UNNAMED * blocked,
    )
    return Line(change, items)


def _fate(item: Item) -> str:
    if item.origin:
        return "moved"
    return (
        "new" if item.entry.before.kind == "absent" else "removed" if item.entry.after.kind == "absent" else "changed"
    )
