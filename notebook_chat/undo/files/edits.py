"""One call of an agent's own edit tool. An agent that does not ask may have written before we hear of it."""

import os
from collections.abc import Sequence

from ...conversation.parts import Diff
from . import limits
from .backups import vault
from .places import resolved
from .turn import TurnFiles, claim
from .versions import Version, look, same


class Edit:
    def __init__(self, turn: TurnFiles) -> None:
        self._turn = turn
        self._seen: dict[str, Version] = {}
        self._in_time: set[str] = set()

    def expect(self, names: Sequence[str], *, agent_waits: bool, removes: bool) -> None:
        turn = self._turn
        for name in names:
            path = self._path(name, follow=not removes)
            if turn.places.is_untouchable(path) or (path in self._seen and not agent_waits):
                continue
            for one in (path, *_missing_folders(path)):
                self._seen[one] = version = look(one)
                turn.back_up(version, one, limits.FILE_BYTES)
                turn.busy.add(one)
                if agent_waits:
                    self._in_time.add(one)
                    claim(one, turn)

    def abandon(self) -> None:
        self._turn.busy -= self._seen.keys()

    def finish(self, diffs: Sequence[Diff], *, succeeded: bool, removes: bool) -> None:
        turn = self._turn
        for path, seen in self._seen.items():
            own = [diff for diff in diffs if self._path(diff.path, follow=not removes) == path]
            now = look(path)
            before = seen if path in self._in_time else self._just_before(path, seen, now, own)
            # An edit often fails because somebody else has changed the file.
            is_doubtful = not (succeeded or path in self._in_time or _leads_to(seen.content(), own, now.content(path)))
            if before is None and succeeded and (before := self._last_known(path, now)):
                is_doubtful = any(diff.old and diff.new for diff in own)
            is_gone = now.kind == "absent" and (removes or any(diff.old and not diff.new for diff in own))
            if before is None and succeeded and (is_gone or turn.is_fresh(now.stamp)):
                before = Version("unknown")
            if before and before.kind != "special":
                turn.begin(path, before, "edit" if any(diff.old for diff in own) else "unknown")
                turn.own[path].mixed |= is_doubtful and not same(before, now, path)
                turn.settle([path])
                if path not in self._in_time and (entry := turn.own.get(path)):  # to check the next edit against
                    turn.back_up(entry.after, path, limits.TEXT_BYTES)
        self.abandon()

    def _path(self, name: str, *, follow: bool) -> str:
        return resolved(os.path.join(self._turn.places.root, name.replace("\0", "")), follow=follow)

    def _just_before(self, path: str, seen: Version, now: Version, diffs: Sequence[Diff]) -> Version | None:
        """What the edit found there, if that can be shown. What we saw may be its result, or half of it."""
        turn, scanned = self._turn, self._turn.as_scanned(path)
        # A file that is being emptied loses its size a moment before it gets its new time.
        had_content = any(diff.old for diff in diffs) or (scanned and scanned.size)
        is_half_emptied = seen.kind == "file" and not seen.size and had_content
        if (self._is_old(seen) and not is_half_emptied) if seen.kind != "absent" else now.kind != "absent":
            return seen
        content, entry = now.content(path), turn.own.get(path)
        for known in (seen, entry.after if entry else None, scanned, turn.early_backups.get(path)):
            if known and known.backup and _leads_to(known.content(), diffs, content):
                return known
        if len(diffs) == 1 and diffs[0].old and content and _encoded(diffs[0].new) == content:
            return self._rebuilt(_encoded(diffs[0].old), now)  # the diff is of the whole file
        return None

    def _last_known(self, path: str, now: Version) -> Version | None:
        """What was there earlier in the turn. If the edit's diff does not fit it, somebody else came between."""
        turn = self._turn
        if entry := turn.own.get(path):
            return entry.after
        if entry := turn.scanned.get(path):
            return None if same(entry.after, now, path) else entry.after
        scanned = turn.as_scanned(path)
        if scanned is None or path in turn.theirs or scanned.kind == now.kind == "absent":
            return None
        return scanned if self._is_old(scanned) else None

    def _is_old(self, version: Version) -> bool:
        return version.stamp.touched < self._turn.began

    def _rebuilt(self, content: bytes, now: Version) -> Version:
        stamp = now.stamp._replace(size=len(content), modified=self._turn.began, touched=0)
        backup = vault.take_bytes(content, self._turn.began) if self._turn.keeps_copies() else None
        return Version("file", stamp, backup=backup)


def _leads_to(old: bytes | None, diffs: Sequence[Diff], new: bytes | None) -> bool:
    """Whether these replacements make `new` of `old`. Agents quote a file whole, or in parts."""
    if old is None or old == new or not diffs or not all(diff.old for diff in diffs):
        return False
    for line_end in ("\n", "\r\n"):
        content = old
        for diff in diffs:
            part, replacement = (_encoded(text.replace("\n", line_end)) for text in (diff.old, diff.new))
            content = content.replace(part, replacement)
        if content == new:
            return True
    return False


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _missing_folders(path: str) -> list[str]:
    above = os.path.dirname(path)
    return [] if above == path or os.path.lexists(above) else [above, *_missing_folders(above)]
