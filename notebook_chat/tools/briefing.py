"""Tells an agent where it is, and which tools to reach for."""

import platform
import shlex
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..agents.mcp_server import OWN_SERVER
from ..conversation.parts import Access
from ..hosts import host
from .offered.delete_cell import DeleteCell
from .offered.edit_cell import EditCell
from .offered.insert_cell import InsertCell
from .offered.inspect_variable import InspectVariable
from .offered.list_variables import ListVariables
from .offered.move_cell import MoveCell
from .offered.read_last_error import ReadLastError
from .offered.read_notebook import ReadNotebook
from .offered.run_cell import RunCell
from .offered.run_python import RunPython


def briefing_for(access: Access, notebook: str | None) -> str:
    place = f"the Jupyter notebook {notebook}" if notebook else "a Jupyter notebook" if host.kernel() else ""
    lines = [f"You are in a chat inside {place or 'a Python script'}. Replies are shown as Markdown."]
    if access != "off":
        lines.append(
            "The user's variables live in a running Python process, which your shell cannot see. Reach them with the "
            f"MCP server {OWN_SERVER!r}: {ListVariables.called} and {InspectVariable.called} give names, types and "
            "columns."
        )
    if access == "schema":
        lines.append("Its other tools, and values, are switched off: offer code for the user to run.")
    elif access != "off":
        lines.append(
            f"{RunPython.called} runs code there and returns text and plots. The tools ask the user themselves. If you "
            "will run code anyway, look at values with it too, so that one approval can cover your turn."
        )
        if host.kernel():
            lines.append(
                f"For the notebook use {ReadNotebook.called}, {ReadLastError.called}, {InsertCell.called}, "
                f"{EditCell.called}, {MoveCell.called}, {DeleteCell.called} and {RunCell.called}. Never write its "
                ".ipynb file: it is open in an editor, and such an edit is refused."
            )
    return " ".join([*lines, _which_python()]) if access != "off" or host.kernel() else ""


@cache
def _which_python() -> str:
    python = _quoted(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    ways = f"`{install} NAME`"
    if Path(sys.prefix, "conda-meta").is_dir():
        ways = f"`conda install -p {_quoted(sys.prefix)} NAME` or {ways}"
    return (
        f"The user's code runs in Python {platform.python_version()} at {sys.executable}. `python` and `pip` in your "
        f"shell may be others, so use that path, and install into it with {ways}."
    )


def _quoted(path: str) -> str:
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(path)
