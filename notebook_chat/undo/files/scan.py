"""A bounded look at everything in a folder, shallow things first."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from . import limits
from .places import Places
from .stamps import Stamp, stamp_of
from .versions import Version, version_of

_NOT_ENTERED = {"node_modules", "__pycache__", "site-packages", "venv"}
# Any notebook may be open in some editor, which saves it by itself.
_NOT_LISTED = (".ipynb", ".pyc", ".swp", ".DS_Store", ".jupyter_ystore.db", ".jupyter_ystore.db-journal", "-shm")


@dataclass
class Scan:
    stamps: dict[str, Stamp] = field(default_factory=dict)
    targets: dict[str, str] = field(default_factory=dict)  # of the links
    complete: set[str] = field(default_factory=set)  # the folders that were read to their end
    is_cut_short: bool = False
    root: Stamp | None = None  # as it was afterwards

    def version(self, path: str) -> Version | None:
        """None where it did not look."""
        if stamp := self.stamps.get(path):
            return version_of(stamp, self.targets.get(path, ""))
        above, name = os.path.split(path)
        if not name or name.endswith(_NOT_LISTED):
            return None
        if above in self.complete:
            return None if _is_passed_over(name) and os.path.isdir(path) else Version("absent")
        outer = self.version(above)
        return Version("absent") if outer and outer.kind in ("absent", "file") else None

    def differences(self, later: "Scan") -> list[str]:
        if later.stamps == self.stamps:
            return []
        changed = [path for path, stamp in later.stamps.items() if self.stamps.get(path) != stamp]
        return changed + [path for path in self.stamps if path not in later.stamps]


def scan_working_folder(places: Places) -> Scan:
    def is_wanted(entry: os.DirEntry[str]) -> bool:
        if entry.is_dir(follow_symlinks=False):
            return not (_is_passed_over(entry.name) or places.is_untouchable(entry.path))
        return not entry.name.endswith(_NOT_LISTED)

    found = scan(places.root, is_wanted, limits.SCAN_SUBFOLDER_ENTRIES)
    found.root = stamp_of(places.root)
    return found


def scan(root: str, is_wanted: Callable[[os.DirEntry[str]], bool], most_in_subfolder: int) -> Scan:
    found, waiting = Scan(), deque([root])
    left, deadline = limits.SCAN_ENTRIES, time.monotonic() + limits.SCAN_SECONDS
    while waiting:
        folder = waiting.popleft()
        try:
            with os.scandir(folder) as listing:
                for count, entry in enumerate(listing):
                    if (left := left - 1) < 0 or time.monotonic() > deadline:
                        found.is_cut_short = True
                        return found
                    if count >= most_in_subfolder and folder != root:
                        found.is_cut_short = True
                        break
                    if is_wanted(entry) and (stamp := stamp_of(entry.path)):
                        found.stamps[entry.path] = stamp
                        if stat.S_ISDIR(stamp.mode) and not entry.is_junction():
                            waiting.append(entry.path)
                        elif stat.S_ISLNK(stamp.mode):
                            found.targets[entry.path] = os.readlink(entry.path)
                else:
                    found.complete.add(folder)
        except OSError:  # it is gone, or not ours to read
            continue
    return found


def _is_passed_over(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _NOT_ENTERED
