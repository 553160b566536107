"""Runs a login that expects a terminal, and keeps its screen as text."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from subprocess import PIPE

import pyte

from ..process import child

_COLUMNS, _ROWS = 1500, 40  # wide, so that no link is broken
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=][\d;]*[a-z]")

Write = Callable[[bytes], object]


class Screen:
    def __init__(self) -> None:
        self._screen = pyte.Screen(_COLUMNS, _ROWS)
        self._stream = pyte.ByteStream(self._screen)

    def feed(self, data: bytes) -> None:
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data).replace(b"\n", b"\r\n"))

    def __str__(self) -> str:
        rows = [self._screen.buffer[number] for number in range(_ROWS)]
        lines = ["".join(row[column].data for column in range(max(row, default=-1) + 1)).rstrip() for row in rows]
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str], env: Mapping[str, str], cwd: str, heard: Callable[[bytes], None]
) -> AsyncIterator[tuple[asyncio.subprocess.Process, Write]]:
    """Gives the process, and a function that types into it."""
    if sys.platform == "win32":  # which has no pseudo-terminals in the standard library
        async with child.running(command, env, cwd, stdin=PIPE) as process:
            stdin, stdout = process.stdin, process.stdout
            assert stdin and stdout

            async def listen() -> None:
                while data := await stdout.read(4096):
                    heard(data)

            listening = asyncio.create_task(listen())
            try:
                yield process, lambda data: stdin.write(data.replace(b"\r", b"\r\n"))
            finally:
                listening.cancel()
    else:
        import termios  # noqa: PLC0415 (not on Windows)

        def read() -> None:
            with contextlib.suppress(OSError):
                heard(os.read(ours, 65536))

        loop = asyncio.get_running_loop()
        ours, theirs = os.openpty()
        try:
            termios.tcsetwinsize(theirs, (_ROWS, _COLUMNS))
            os.set_blocking(ours, False)
            loop.add_reader(ours, read)
            async with child.running(command, {**env, "TERM": "xterm"}, cwd, stdin=theirs, stdout=theirs) as process:
                yield process, lambda data: os.write(ours, data)
            read()
        finally:
            loop.remove_reader(ours)
            os.close(ours)
            os.close(theirs)
