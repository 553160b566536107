"""Tells the processes and threads that one run of an agent's code starts from the person's own."""

import contextlib
import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any

import psutil

from .. import processes
from . import host


class RunChildren:
    def __init__(self) -> None:
        self._mark = processes.new_mark()
        self._found: list[psutil.Process] = []
        self._before: set[int] | None = None  # None while it is not the run's code that has the main thread
        self._their_threads: set[threading.Thread] = set()
        self._their_pids: set[int] = set()
        self._threads: list[threading.Thread] = []
        self._watching = contextlib.ExitStack()

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        """On the main thread. The person's cells may run while the code awaits."""
        shell, events = host.shell(), {"pre_run_cell": self._pause, "post_run_cell": self._resume}
        with contextlib.ExitStack() as stack:
            for event, callback in events.items() if shell else ():
                shell.events.register(event, callback)
                stack.callback(shell.events.unregister, event, callback)
            stack.callback(self._pause)
            self._resume()
            yield

    def all(self) -> list[psutil.Process]:
        """From any thread."""
        return processes.with_descendants([*self._found, *self._new()])

    def threads_at_work(self, namespace: dict[str, Any]) -> bool:
        """A library's background thread does not count, nor does a pool's worker that has nothing to do."""
        frames = sys._current_frames()
        stacks = [
            traceback.walk_stack(frame) for t in self._threads if t.is_alive() and (frame := frames.get(t.ident or 0))
        ]
        return any(
            frame.f_globals is namespace or frame.f_code.co_qualname == "_WorkItem.run"
            for stack in stacks
            for frame, _ in stack
        )

    def _resume(self, _result: object = None) -> None:
        if self._before is None:
            ours = (threading.main_thread().ident, _script_magics_thread())
            self._their_threads = {thread for thread in threading.enumerate() if thread.ident not in ours}
            self._before = processes.running()
            self._watching.enter_context(_in_environment(processes.MARK, self._mark))
            self._watching.enter_context(self._seeing_who_starts())

    def _pause(self, _info: object = None) -> None:
        if self._before is not None:
            self._watching.close()
            self._found += self._new()
            self._before = None

    @contextlib.contextmanager
    def _seeing_who_starts(self) -> Iterator[None]:
        """Once a thread has ended, the system no longer says which processes were its own."""
        popen, start = subprocess.Popen.__init__, threading.Thread.start

        def noting_popen(process: Any, *arguments: Any, **options: Any) -> None:
            popen(process, *arguments, **options)
            if threading.current_thread() in self._their_threads:
                self._their_pids.add(process.pid)

        def noting_start(thread: threading.Thread) -> None:
            if threading.current_thread() in self._their_threads:
                self._their_threads = self._their_threads | {thread}
            else:
                self._threads.append(thread)
            start(thread)

        with _replaced(subprocess.Popen, "__init__", noting_popen), _replaced(threading.Thread, "start", noting_start):
            yield

    def _new(self) -> list[psutil.Process]:
        if (before := self._before) is None or not (new := processes.running() - before):
            return []
        children = psutil.Process().children()
        shared = {child.pid for child in children if _is_shared(child)}
        theirs = self._their_pids | processes.children_of_threads(t.native_id or 0 for t in self._their_threads)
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
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if getattr(owner, name) is value:
            setattr(owner, name, original)


@contextlib.contextmanager
def _in_environment(name: str, value: str) -> Iterator[None]:
    outer, os.environ[name] = os.environ.get(name), value
    try:
        yield
    finally:
        os.environ.pop(name, None)
        os.environ.update({} if outer is None else {name: outer})
