"""Runs a program that is not an agent: an installer, or a login."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from ... import processes
from ..failures import AgentFailure
from . import guard, reaper


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str | Path], env: Mapping[str, str], cwd: str | Path, stdin: int = DEVNULL, stdout: int = PIPE
) -> AsyncIterator[asyncio.subprocess.Process]:
    """On leaving, or if this process dies, the program is ended with all that it started."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command, env=processes.marked(env), cwd=cwd, stdin=stdin, stdout=stdout, stderr=STDOUT, **guard.OWN_GROUP
        )
    except OSError as error:
        raise AgentFailure(f"Could not start {command[0]}: {error.strerror}.") from error
    guard.guard(process.pid)
    try:
        yield process
    finally:
        if process.returncode is None:
            reaper.end([process.pid], reaper.family_of(process.pid), gently=False)
            await process.wait()
        guard.release(process.pid)


async def output_of(command: Sequence[str | Path], env: Mapping[str, str], cwd: str | Path) -> tuple[int, str]:
    async with running(command, env, cwd) as process:
        output, _ = await process.communicate()
        return await process.wait(), output.decode(errors="replace").strip()
