"""Tells the processes and threads that one run of an agent's code starts from the person's own."""

import contextlib
import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import psutil

from ... import processes
from .. import host
from ..patches import wrapped
from ..run_scope import Scope


class RunChildren:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._mark = scope, processes.new_mark()
        self._found: list[psutil.Process] = []
        self._before: set[int] | None = None  # None while it is not the run's code that has the main thread
        self._their_pids: set[int] = set()

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """While it is the run's code that has the main thread."""
        self._before = processes.running()
        try:
            with _in_environment(processes.MARK, self._mark), wrapped(subprocess.Popen, "__init__", self._popen):
                yield
        finally:
            self._found += self._new()
            self._before = None

    def all(self) -> list[psutil.Process]:
        """From any thread."""
        return processes.with_descendants([*self._found, *self._new()])

    def threads_at_work(self, namespace: dict[str, Any]) -> bool:
        """A library's background thread does not count, nor does a pool's worker that has nothing to do."""
        frames = sys._current_frames()
        threads = [thread for thread in threading.enumerate() if thread in self._scope.threads]
        stacks = [traceback.walk_stack(frame) for thread in threads if (frame := frames.get(thread.ident or 0))]
        return any(
            frame.f_globals is namespace or frame.f_code.co_qualname == "_WorkItem.run"
            for stack in stacks
            for frame, _ in stack
        )

    def _popen(self, start: Callable[..., None], process: Any, /, *arguments: Any, **options: Any) -> None:
        """Once a thread has ended, the system no longer says which processes were its own."""
        start(process, *arguments, **options)
        if not self._scope.is_ours():
            self._their_pids.add(process.pid)

    def _new(self) -> list[psutil.Process]:
        if (before := self._before) is None or not (new := processes.running() - before):
            return []
        children = psutil.Process().children()
        shared = {child.pid for child in children if _is_shared(child)}
        ours = (threading.main_thread().ident, _script_magics_thread())
        threads = [t for t in threading.enumerate() if t.ident not in ours and t not in self._scope.threads]
        theirs = self._their_pids | processes.children_of_threads(thread.native_id or 0 for thread in threads)
        theirs = (theirs | {child.pid for child in children if child.pid in before}) - shared
        started = [
            one for one in processes.started_by(os.getpid(), self._mark, new - shared) if not _below(one, shared)
        ]
        # What the fork server starts has the server's environment, and not that of whoever asked for it.
        started += [one for one in processes.children_of(shared) if one.pid in new]
        return [one for one in started if not _below(one, theirs)]


def _below(process: psutil.Process, pids: set[int]) -> bool:
    with contextlib.suppress(psutil.Error):
        return any(one.pid in pids for one in (process, *process.parents()))
    return False


def _script_magics_thread() -> int | None:
    """%%bash starts its process on a thread that IPython keeps."""
    shell = host.shell()
    magics = shell.magics_manager.registry.get("ScriptMagics") if shell else None
    return getattr(getattr(magics, "event_loop", None), "_thread_id", None)


def _is_shared(process: psutil.Process) -> bool:
    """multiprocessing starts one tracker and one fork server for the whole kernel, whoever needs them first."""
    with contextlib.suppress(psutil.Error):
        return any(name in " ".join(process.cmdline()) for name in ("resource_tracker", "multiprocessing.forkserver"))
    return False


@contextlib.contextmanager
def _in_environment(name: str, value: str) -> Iterator[None]:
    outer, os.environ[name] = os.environ.get(name), value
    try:
        yield
    finally:
        os.environ.pop(name, None)
        os.environ.update({} if outer is None else {name: outer})
