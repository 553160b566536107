"""Copies that share the original's blocks, and so take neither time nor space: Btrfs, XFS, ZFS and APFS have them."""

import ctypes
import os
import sys

if sys.platform == "linux":
    import fcntl

    def _private(path: str, flags: int) -> int:
        return os.open(path, flags, 0o600)

    def clone(source: str, target: str) -> bool:
        with open(source, "rb", buffering=0) as original, open(target, "wb", buffering=0, opener=_private) as copy:
            try:
                fcntl.ioctl(copy, fcntl.FICLONE, original.fileno())
            except OSError:
                return False
        return True

elif sys.platform == "darwin":

    def clone(source: str, target: str) -> bool:
        return bool(ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0)

else:

    def clone(source: str, target: str) -> bool:
        return False
