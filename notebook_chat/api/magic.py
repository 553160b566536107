"""The `%%chat` cell magic."""

import argparse
import shlex
from collections.abc import Callable
from typing import Any, NoReturn

from IPython.core.error import UsageError

from ..errors import AgentError, Refusal
from . import under_cell
from .caller import Caller

_USAGE = "%%chat [PERSONA ...] [--name CHAT] [--attach VARIABLE_OR_FILE ...] [--insert] [--as-is]"


def register(shell: Any, find_chat: Callable[[str | None], Caller | None]) -> None:
    """`find_chat(name)` gives the open chat with that name=, or the newest one for None, or None."""

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise UsageError(f"{message}. Write: {_USAGE}")

    def chat(line: str, cell: str) -> None:
        """Send the cell's text to a chat, and stream the replies under the cell. --insert adds their code below it.

        %%chat [PERSONA ...] [--name CHAT] [--attach VARIABLE_OR_FILE ...] [--insert] [--as-is]
        """
        parser = Parser(add_help=False)
        parser.add_argument("to", nargs="*")
        parser.add_argument("--name", "-n")
        parser.add_argument("--attach", "-a", nargs="+", action="extend", default=[])
        parser.add_argument("--insert", "-i", action="store_true")
        parser.add_argument("--as-is", action="store_true")
        try:
            given = parser.parse_intermixed_args(shlex.split(line.replace("\\", "\\\\")))
        except ValueError as error:
            parser.error(str(error))
        if (caller := find_chat(given.name)) is None:
            named = "" if given.name is None else f"name={given.name!r}"
            raise UsageError(f"There is no such chat open. Run Chat({named}) in a cell first.")
        try:
            under_cell.ask(caller, caller.typed(cell.strip(), given.to, given.attach, given.as_is), given.insert)
        except (AgentError, Refusal) as error:
            raise UsageError(str(error)) from None

    shell.register_magic_function(chat, "cell")
