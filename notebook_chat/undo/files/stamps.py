"""What the system says of a path without reading it."""

import os
from typing import NamedTuple, Self


class Stamp(NamedTuple):
    device: int
    inode: int
    size: int
    modified: int
    touched: int  # also by a rename or a change of mode, and no program can set it back
    mode: int

    @classmethod
    def of(cls, found: os.stat_result) -> Self:
        touched = found.st_mtime_ns if os.name == "nt" else found.st_ctime_ns
        return cls(found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, touched, found.st_mode)

    @property
    def identity(self) -> tuple[int, ...]:
        """What a file keeps when it is moved."""
        return self[:4]


def stamp_of(path: str) -> Stamp | None:
    try:
        return Stamp.of(os.lstat(path))
    except (OSError, ValueError):
        return None
