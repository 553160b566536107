"""What was at a path at one moment."""

import contextlib
import hashlib
import os
import stat
from dataclasses import dataclass
from typing import Literal

import xxhash

from . import limits
from .backups import Backup, NoBackup, vault
from .stamps import Stamp, stamp_of

NOT_IN_TIME = "It was changed before it could be backed up."

Kind = Literal["absent", "file", "link", "folder", "special", "unknown"]
_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "folder"}
_NO_STAMP = Stamp(0, 0, 0, 0, 0, 0)


@dataclass(eq=False)
class Version:
    kind: Kind
    stamp: Stamp = _NO_STAMP
    target: str = ""  # of a link
    digest: str = ""
    backup: Backup | None = None
    why_none: str = NOT_IN_TIME

    @property
    def size(self) -> int:
        return self.stamp.size

    @property
    def mode(self) -> int:
        return stat.S_IMODE(self.stamp.mode)

    @property
    def obstacle(self) -> str:
        """Why it cannot be made again."""
        if self.kind in ("absent", "folder") or self.target:
            return ""
        return self.why_none if self.backup is None else self.backup.gone

    def is_at(self, path: str) -> bool:
        return (stamp_of(path) or _NO_STAMP) == self.stamp

    def back_up(self, path: str, most: int, since: int) -> None:
        if self.kind == "file" and self.obstacle:
            try:
                self.backup = vault.take(path, self.stamp, most, since)
            except NoBackup as reason:
                self.why_none = str(reason)

    def hashed(self, path: str = "") -> str:
        """From its backup, or from `path` if it is still there. Empty if neither will do."""
        if self.kind == "file" and not self.digest:
            if self.backup and not self.backup.gone:
                self.digest = _digest(self.backup.path)
            elif path and (digest := _digest(path)) and self.is_at(path):
                self.digest = digest
        return self.digest

    def content(self, path: str = "") -> bytes | None:
        """Only of what is small enough to compare by line."""
        if self.kind == "absent":
            return b""
        source = self.backup.path if self.backup else path
        if self.kind == "file" and source and self.size <= limits.TEXT_BYTES:
            with contextlib.suppress(OSError), open(source, "rb") as file:
                content = file.read(limits.TEXT_BYTES)
                return content if self.backup or self.is_at(path) else None
        return None


def version_of(stamp: Stamp | None, target: str = "") -> Version:
    return Version(_KINDS.get(stat.S_IFMT(stamp.mode), "special"), stamp, target) if stamp else Version("absent")


def look(path: str) -> Version:
    version = version_of(stamp_of(path))
    if version.kind == "link":
        with contextlib.suppress(OSError):
            version.target = os.readlink(path)
    return version


def same_content(old: Version, new: Version, path: str = "") -> bool:
    """`new` may be read from `path`. Where the bytes of either are not known, size and time decide."""
    if old.kind != new.kind or old.kind == "unknown":
        return False
    if old.kind != "file":
        return old.target == new.target
    if old.size != new.size:
        return False
    if old.hashed() and new.hashed(path):
        return old.digest == new.digest
    return old.size == 0 or old.stamp.modified == new.stamp.modified


def same(old: Version, new: Version, path: str = "") -> bool:
    return (old.kind not in ("file", "folder") or old.mode == new.mode) and same_content(old, new, path)


def _digest(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    except OSError:
        return ""
