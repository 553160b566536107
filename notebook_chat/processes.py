"""Finds the processes that a piece of work has started, also those that have left their parent."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from uuid import uuid4

import psutil

MARK = "NOTEBOOK_CHAT_STARTED_BY"  # children inherit it


def new_mark() -> str:
    return uuid4().hex


def marked(env: Mapping[str, str], mark: str = "") -> dict[str, str]:
    return {**env, MARK: mark or new_mark()}


def own_identity() -> tuple[int, float]:
    """A process's id, and when it began."""
    return os.getpid(), psutil.Process().create_time()


def is_another(identity: tuple[int, float] | None) -> bool:
    """Whether that process still runs, and is not this one."""
    if identity is None or identity[0] == os.getpid():
        return False
    try:
        process = psutil.Process(identity[0])
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() == identity[1]
    except psutil.Error:
        return False


def running() -> set[int]:
    return set(psutil.pids())


def started_by(parent: int, mark: str, among: Iterable[int]) -> list[psutil.Process]:
    """Those that carry `mark`, and those below `parent` that were not started under another."""
    found = []
    for pid in among:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                continue
            carried = process.environ().get(MARK)
            unmarked = carried in (None, os.environ.get(MARK))  # a fork shows the environment that we began with
            if carried == mark or (unmarked and any(above.pid == parent for above in process.parents())):
                found.append(process)
    return found


def children_of_threads(native_ids: Iterable[int]) -> set[int]:
    """Only Linux says which thread started a process."""
    children: set[int] = set()
    for native_id in native_ids:
        with contextlib.suppress(OSError):
            children.update(map(int, Path(f"/proc/self/task/{native_id}/children").read_text().split()))
    return children


def children_of(pids: Iterable[int]) -> list[psutil.Process]:
    children = []
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            children += psutil.Process(pid).children()
    return children


def with_descendants(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    family = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            family += [process, *process.children(recursive=True)]
    return family


def freeze(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.suspend()


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
