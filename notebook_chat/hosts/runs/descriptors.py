"""What child processes and native code write, which goes past `sys.stdout`.

During a run the file descriptors lead into pipes of ours. A process that outlives the run, such as a pool's worker,
keeps its pipe: what it writes later goes to the run that is then under way, or else to the person's cell.
"""

import codecs
import contextlib
import json
import os
import select
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from .. import host
from ..patches import wrapped
from ..run_scope import Scope
from .output_list import OutputList

STREAMS = {"stdout": 1, "stderr": 2}

_READ_BYTES = 1 << 16  # all that a pipe holds
_ATOMIC_BYTES = 480  # a write of up to 512 is never mixed with another process's
_POLL_SECONDS = 0.01

_listener: OutputList | None = None
_pipes: list["_Pipe"] = []
_messages: int | None = None  # where a forked child writes what it displays


@contextlib.contextmanager
def led_to(outputs: OutputList, scope: Scope) -> Iterator[None]:
    global _listener, _messages
    _flush()
    with contextlib.ExitStack() as stack:
        stack.callback(_stop_listening)
        _listener, kernel_s = outputs, {}
        for name, descriptor in STREAMS.items():
            kernel_s[name] = os.dup(descriptor)
            stack.callback(os.close, kernel_s[name])
            stack.callback(os.dup2, kernel_s[name], descriptor)
            os.dup2(end := _Pipe.opened(_stream_reader(name)), descriptor)
            os.close(end)
        _messages = _Pipe.opened(_message_reader())
        stack.callback(os.close, _messages)
        stack.callback(_flush)

        def popen(original: Callable[..., None], /, *arguments: Any, **options: Any) -> None:
            """What the person's own threads start meanwhile must not inherit our pipes."""
            for position, name in enumerate(STREAMS, 5):
                if not scope.is_ours() and len(arguments) <= position and options.get(name) is None:
                    options[name] = kernel_s[name]
            original(*arguments, **options)

        stack.enter_context(wrapped(subprocess.Popen, "__init__", popen))
        yield


def catch_up() -> None:
    """So that what a process has written comes before what is printed next."""
    for pipe in list(_pipes):
        pipe.read()


def write_from_child(name: str, text: str) -> None:
    """By the same pipe as what it displays, since two pipes are read in either order."""
    data = text.encode(errors="replace")
    if _messages is None:
        _write_all(STREAMS[name], data)
    else:
        send_from_child("stream", {"name": name, "text": data.decode()})


def send_from_child(kind: str, content: dict[str, Any]) -> None:
    """In lines that each carry the sending thread's id, since several may be at it."""
    if _messages is not None:
        text = json.dumps([kind, content])
        for start in [*range(0, len(text), _ATOMIC_BYTES), len(text)]:
            os.write(_messages, f"{threading.get_native_id()} {text[start : start + _ATOMIC_BYTES]}\n".encode())


def _stop_listening() -> None:
    global _listener, _messages
    catch_up()
    for pipe in list(_pipes):
        pipe.close_if_ended()
    _listener = _messages = None


def _flush() -> None:
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        with contextlib.suppress(ValueError):  # closed
            stream.flush()


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _stream_reader(name: str) -> Callable[[bytes], None]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def take(data: bytes) -> None:
        if outputs := _listener:
            outputs.write(name, decoder.decode(data))
        else:
            getattr(sys, name).write(decoder.decode(data))

    return take


def _message_reader() -> Callable[[bytes], None]:
    pieces: defaultdict[bytes, list[bytes]] = defaultdict(list)
    rest = b""

    def take(data: bytes) -> None:
        nonlocal rest
        *lines, rest = (rest + data).split(b"\n")
        for sender, _, piece in (line.partition(b" ") for line in lines):
            pieces[sender].append(piece)
            if not piece:
                kind, content = json.loads(b"".join(pieces.pop(sender)))
                if outputs := _listener:
                    outputs.take(kind, content)
                elif kind == "stream":
                    getattr(sys, content["name"]).write(content["text"])
                elif kernel := host.kernel():
                    kernel.session.send(kernel.iopub_socket, kind, content, parent=host.current_request())

    return take


class _Pipe:
    """Read on a thread of its own, until its last writer has closed it."""

    def __init__(self, end: int, take: Callable[[bytes], None]) -> None:
        self._end, self._take, self._ended = end, take, False
        self._reading = threading.RLock()  # only its holder can release it
        self._thread = threading.Thread(target=self._follow, name="notebook-chat-output", daemon=True)

    @classmethod
    def opened(cls, take: Callable[[bytes], None]) -> int:
        """The end to write to."""
        reading, writing = os.pipe()
        os.set_blocking(reading, False)
        _pipes.append(pipe := cls(reading, take))
        pipe._thread.start()
        return writing

    def read(self) -> bool:
        """Whether there was anything."""
        try:  # an interrupt may come just as the lock is taken
            # Not for ever: a signal handler may print while this thread has a lock that the reader needs.
            if self._reading.acquire(timeout=1) and not self._ended:
                data = os.read(self._end, _READ_BYTES)
                self._ended = not data
                self._take(data)
                return True
        except (OSError, ValueError):  # nothing yet, or nowhere to put it
            pass
        finally:
            try:  # noqa: SIM105 (suppress() is Python code, which an interrupt could land in)
                self._reading.release()
            except RuntimeError:
                pass
        return False

    def close_if_ended(self) -> None:
        self.read()
        if self._ended:
            self._thread.join()

    def _follow(self) -> None:
        while not self._ended:
            if self.read():
                continue
            if sys.platform == "win32":
                time.sleep(_POLL_SECONDS)
            else:
                (waiter := select.poll()).register(self._end)
                waiter.poll()
        _pipes.remove(self)
        os.close(self._end)


def _forget_in_fork() -> None:
    global _listener
    _listener = None
    _pipes.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_in_fork)
