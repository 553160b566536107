"""What an agent's code may not do by accident: end the kernel, or wait for input. It is no sandbox."""

import builtins
import contextlib
import getpass
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from .. import host
from ..patches import replaced
from ..run_scope import Scope

_FATAL = {getattr(signal, name, None) for name in ("SIGKILL", "SIGTERM", "SIGABRT", "SIGQUIT")}


class Exited(BaseException):
    """Ends the code, as `exit()` ends a script."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@contextlib.contextmanager
def kernel_kept_alive(scope: Scope) -> Iterator[None]:
    shell, pid = host.shell(), os.getpid()

    def leave(original: Callable[..., Any], /, *arguments: Any) -> Any:
        if os.getpid() != pid:  # a forked worker ends this way
            return original(*arguments)
        raise Exited("The code ended here, as it would have ended the kernel. Only the user can end or restart it.")

    def kill(original: Callable[..., Any], /, target: int, number: int) -> Any:
        return leave(original, target, number) if target == pid and number in _FATAL else original(target, number)

    def kill_group(original: Callable[..., Any], /, group: int, number: int) -> Any:
        """A child is in the kernel's group, unless it was given its own."""
        fatal = group in (0, os.getpgrp()) and number in _FATAL
        return leave(original, group, number) if fatal else original(group, number)

    def raise_signal(original: Callable[..., Any], /, number: int) -> Any:
        return leave(original, number) if number in _FATAL else original(number)

    with contextlib.ExitStack() as stack:
        for owner, name in ((shell, "ask_exit"), (host.kernel(), "do_shutdown"), (os, "_exit"), (os, "abort")):
            stack.enter_context(scope.wrapped(owner, name, lambda original, *given, **_: leave(original, *given)))
        stack.enter_context(scope.wrapped(os, "kill", kill))
        stack.enter_context(scope.wrapped(os, "killpg", kill_group))
        stack.enter_context(scope.wrapped(signal, "raise_signal", raise_signal))
        if hasattr(shell, "keepkernel_on_exit"):
            stack.callback(setattr, shell, "keepkernel_on_exit", shell.keepkernel_on_exit)
        yield


@contextlib.contextmanager
def no_input(scope: Scope) -> Iterator[None]:
    readers = [(sys.stdin, "read"), (sys.stdin, "readline"), (builtins, "input"), (getpass, "getpass")]
    with contextlib.ExitStack() as stack:
        if kernel := host.kernel():
            # As in a cell, so that `from getpass import getpass` leaves the person one that works.
            stack.enter_context(replaced(builtins, "input", kernel.raw_input))
            stack.enter_context(replaced(getpass, "getpass", kernel.getpass))
            if hasattr(kernel, "_input_request"):
                readers = [(kernel, "_input_request")]
        for owner, name in readers:
            stack.enter_context(scope.diverted(owner, name, _refuse_input))
        yield


def _refuse_input(*_: Any, **__: Any) -> NoReturn:
    raise EOFError("Code run from the chat cannot ask for input.")
