"""An agent's process, seen as a stream of JSON messages."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from typing import cast

import psutil

from ... import processes
from ...limits import AGENT_LINE_BYTES, EXIT_SECONDS, MB
from ..failures import AgentFailure
from ..log import AgentLog
from ..pick import Json
from . import guard, reaper
from .halves import Halves
from .launch import Launch

_STDIN, _STDOUT, _STDERR = 0, 1, 2


class AgentProcess(asyncio.SubprocessProtocol):
    """Also the SDK's `Transport`. Its own framing has no limit on a line, and answers stray output with errors."""

    def __init__(self, launch: Launch, log: AgentLog, mark: str) -> None:
        self.launch, self.log, self._mark = launch, log, mark
        self.overheard: Callable[[bytes], None] | None = None  # takes output that is not the protocol's, as it comes
        self.exited = asyncio.Event()
        self.last_errors: deque[str] = deque(maxlen=12)
        self.fault: str | None = None
        self._inbox: asyncio.Queue[Json | None] = asyncio.Queue()
        self._partial = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self._halves = Halves()
        self._ending: asyncio.Task[None] | None = None
        self._transport: asyncio.SubprocessTransport

    @classmethod
    async def start(cls, launch: Launch, log: AgentLog) -> "AgentProcess":
        log.hide_keys_in(launch.env)
        log.write(f"Starting {launch.program[-1]}")
        mark = processes.new_mark()
        env = processes.marked(launch.env, mark)
        try:
            _, process = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(launch, log, mark), *launch.command, env=env, cwd=launch.cwd, **guard.OWN_GROUP
            )
        except OSError as error:
            raise AgentFailure(f"Could not start {launch.command[0]}: {error}. Check the command and cwd.") from error
        return process

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode()

    def started_since(self, before: set[int]) -> list[psutil.Process]:
        """What it has started and is still running, but for the processes in `before`."""
        return processes.started_by(self._transport.get_pid(), self._mark, processes.running() - before)

    async def send(self, message: Json) -> None:
        self.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")

    def write(self, data: bytes) -> None:
        stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(_STDIN))
        if not stdin.is_closing():  # otherwise the exit, which is on its way, fails whatever waits
            stdin.write(data)

    async def receive(self) -> Json | None:
        return await self._inbox.get()

    async def close(self) -> None:
        await self.end()

    async def end(self, patience: float = EXIT_SECONDS) -> None:
        """Close its input, then insist. Agents save their sessions when they leave by themselves."""
        await asyncio.shield(self._begin_ending(patience))

    def _begin_ending(self, patience: float) -> asyncio.Task[None]:
        self._ending = self._ending or asyncio.create_task(self._end(patience))
        return self._ending

    async def _end(self, patience: float) -> None:
        pid = self._transport.get_pid()
        family = [] if self.exited.is_set() else reaper.family_of(pid)
        cast(asyncio.WriteTransport, self._transport.get_pipe_transport(_STDIN)).close()
        if not await self._exits_within(patience):
            reaper.end([pid], family, gently=True)
            await self._exits_within(1)
        reaper.end([pid], family, gently=False)
        await self._exits_within(1)
        guard.release(pid)
        self._transport.close()
        if self.launch.scratch:
            self.launch.scratch.cleanup()
        self._inbox.put_nowait(None)

    async def _exits_within(self, seconds: float) -> bool:
        try:
            async with asyncio.timeout(seconds):
                return await self.exited.wait()
        except TimeoutError:
            return False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        guard.guard(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        partial = self._partial[fd]
        if self.overheard and fd == _STDOUT and not partial:
            stray, brace, rest = data.partition(b'{"')
            self.overheard(stray)
            data = brace + rest
        partial += data
        if b"\n" in data:
            *lines, self._partial[fd] = partial.split(b"\n")
            for line in lines:
                self._read(fd, line)
        elif len(partial) > AGENT_LINE_BYTES:
            partial.clear()
            if fd == _STDOUT:
                self.fault = f"sent one message of over {AGENT_LINE_BYTES // MB} MB and was stopped"
                self._begin_ending(0)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd != _STDIN:
            self._read(fd, self._partial[fd])
        if fd == _STDOUT:  # it can say nothing more; the wait lets its last error lines arrive
            asyncio.get_running_loop().call_later(0.05, self._begin_ending, 0.5)

    def process_exited(self) -> None:
        self.exited.set()
        self.log.write(f"Exited with code {self.exit_code}")
        asyncio.get_running_loop().call_later(0.1, self._begin_ending, 0)  # a child may be holding its output open

    def _read(self, fd: int, line: bytearray) -> None:
        text = line.decode(errors="replace")
        if fd == _STDOUT:
            try:
                message = self._halves.parse(text)
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict):
                if "error" in message and not isinstance(message["error"], dict):
                    message["error"] = {"message": str(message["error"])}
                self._inbox.put_nowait(message)
                return
        if text.strip():
            self.last_errors.append(self.log.write(text))
