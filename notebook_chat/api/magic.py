"""The `%%chat` cell magic."""

import argparse
import shlex
from collections.abc import Callable
from html import escape
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display
from markdown_it import MarkdownIt

from ..conversation.messages import Message
from ..errors import AgentError, Refusal
from ..storage.html import NO_MATHS

AskTyped = Callable[[str, list[str], list[str], bool], list[Message]]  # the text, to whom, what to attach, and --as-is

_USAGE = "%%chat [PERSONA ...] [--name CHAT] [--attach VARIABLE_OR_FILE ...] [--as-is]"


def register(shell: Any, find_chat: Callable[[str | None], AskTyped | None]) -> None:
    """`find_chat(name)` gives the way to ask the open chat with that name=, or the newest one for None, or None."""

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise UsageError(f"{message}. Write: {_USAGE}")

    def chat(line: str, cell: str) -> None:
        """Send the cell's text to a chat, wait, and show the replies under the cell.

        %%chat [PERSONA ...] [--name CHAT] [--attach VARIABLE_OR_FILE ...] [--as-is]
        """
        parser = Parser(add_help=False)
        parser.add_argument("to", nargs="*")
        parser.add_argument("--name", "-n")
        parser.add_argument("--attach", "-a", nargs="+", action="extend", default=[])
        parser.add_argument("--as-is", action="store_true")
        try:
            given = parser.parse_intermixed_args(shlex.split(line.replace("\\", "\\\\")))
        except ValueError as error:
            parser.error(str(error))
        if (ask := find_chat(given.name)) is None:
            named = "" if given.name is None else f"name={given.name!r}"
            raise UsageError(f"There is no such chat open. Run Chat({named}) in a cell first.")
        try:
            replies = ask(cell.strip(), given.to, given.attach, given.as_is)
        except (AgentError, Refusal) as error:
            raise UsageError(str(error)) from None
        # Not as Markdown output, which the notebook would render with its remote images.
        render = MarkdownIt("js-default").disable("image").render
        for reply in replies:
            body = f"<p><b>{escape(reply.author)}</b></p>{render(reply.text)}"
            html = f'<div class="{NO_MATHS}">{body}</div>'
            display({"text/html": html, "text/plain": f"{reply.author}: {reply.text}"}, raw=True)

    shell.register_magic_function(chat, "cell")
