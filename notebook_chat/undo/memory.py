"""How much more memory this process may take."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

if sys.platform != "win32":
    import resource

# By version of control groups: the limit, the use, and the part of that which is cache and would be given up.
_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_NO_LIMIT = 1 << 60


def free_bytes(root: Path = Path("/")) -> int:
    return max(0, min(psutil.virtual_memory().available, *_left_in_groups(root), *_left_of_address_space(), _NO_LIMIT))


def _left_in_groups(root: Path) -> Iterator[int]:
    """A container's limit does not show in the machine's figures."""
    for folder, (most, used, cache) in _groups(root):
        with contextlib.suppress(OSError, ValueError):  # "max" is no limit
            if (limit := int((folder / most).read_bytes())) < _NO_LIMIT:
                figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                yield limit - int((folder / used).read_bytes()) + int(figures.get(cache, 0))


@functools.cache
def _groups(root: Path) -> list[tuple[Path, tuple[str, str, str]]]:
    """This process's, and those above it. Inside a container, the topmost is often the only one that shows."""
    folders: list[Path] = []
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                own = Path(path.lstrip("/"))
                folders += [root / "sys/fs/cgroup" / controllers / part for part in (own, *own.parents)]
    return [(folder, names) for folder in folders for names in _FILES if (folder / names[0]).exists()]


def _left_of_address_space() -> Iterator[int]:
    if sys.platform != "win32" and (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        yield limit - psutil.Process().memory_info().vms
