"""Tells the processes that one run of an agent's code starts from those that the person starts meanwhile."""

import contextlib
import os
import threading
from collections.abc import Iterator

import psutil

from . import host, processes


class RunChildren:
    def __init__(self) -> None:
        self._mark = processes.new_mark()
        self._found: list[psutil.Process] = []
        self._before: set[int] | None = None  # None while it is not the run's code that has the main thread
        self._outer_mark: str | None = None
        self._their_threads: list[int] = []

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

    def _resume(self, _result: object = None) -> None:
        if self._before is None:
            ours = (threading.main_thread().ident, _script_magics_thread())
            self._their_threads = [t.native_id or 0 for t in threading.enumerate() if t.ident not in ours]
            self._before, self._outer_mark = processes.running(), os.environ.get(processes.MARK)
            os.environ[processes.MARK] = self._mark

    def _pause(self, _info: object = None) -> None:
        if self._before is not None:
            os.environ.pop(processes.MARK, None)
            if self._outer_mark is not None:
                os.environ[processes.MARK] = self._outer_mark
            self._found += self._new()
            self._before = None

    def _new(self) -> list[psutil.Process]:
        if (before := self._before) is None or not (new := processes.running() - before):
            return []
        theirs = processes.children_of_threads(self._their_threads)
        started = processes.started_by(os.getpid(), self._mark, new)
        older = theirs | ({child.pid for child in psutil.Process().children()} & before) if started else theirs
        return [one for one in started if not processes.descends_from(one, older) and not _is_shared(one)]


def _script_magics_thread() -> int | None:
    """%%bash starts its process on a thread that IPython keeps."""
    shell = host.shell()
    magics = shell.magics_manager.registry.get("ScriptMagics") if shell else None
    return getattr(getattr(magics, "event_loop", None), "_thread_id", None)


def _is_shared(process: psutil.Process) -> bool:
    """multiprocessing starts one tracker for the whole kernel, whoever needs it first."""
    with contextlib.suppress(psutil.Error):
        return "resource_tracker" in " ".join(process.cmdline())
    return False
