"""Ends an agent with all its descendants.

Run as a script, it outlives the kernel: it reads lines of "+" or "-" and, as JSON, an agent's process id or a
temporary folder. When its input closes, because the kernel has died however it may, it ends those still listed.
"""

import contextlib
import json
import os
import shutil
import signal
import sys
from collections.abc import Iterable

import psutil


def family_of(pid: int) -> list[psutil.Process]:
    """Take this before the agent exits: afterwards its children are no longer its own."""
    try:
        agent = psutil.Process(pid)
        return [agent, *agent.children(recursive=True)]
    except psutil.Error:
        return []


def end(groups: Iterable[int], family: list[psutil.Process], *, gently: bool) -> None:
    if sys.platform != "win32":
        for group in groups:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGTERM if gently else signal.SIGKILL)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.terminate() if gently else process.kill()


def main() -> None:
    listed: set[int | str] = set()
    for line in sys.stdin:
        (listed.add if line.startswith("+") else listed.discard)(json.loads(line[1:]))
    if agents := {one for one in listed if isinstance(one, int)}:
        _end_agents(agents)
    for folder in (one for one in listed if isinstance(one, str)):
        shutil.rmtree(folder, ignore_errors=True)


def _end_agents(agents: set[int]) -> None:
    family = [process for pid in agents for process in family_of(pid)]
    psutil.wait_procs(family, timeout=1)  # their input has closed too, and most leave by themselves
    end(agents, family, gently=True)
    psutil.wait_procs(family, timeout=1.5)
    end(agents, family, gently=False)


if __name__ == "__main__":
    main()
