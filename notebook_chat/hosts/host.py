"""Where the code is running: a script, or a kernel under one of the notebook front ends."""

import linecache
import os
import sys
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil

Request = dict[str, Any]

_SESSION = "JPY_SESSION_NAME"


def shell() -> Any:
    """The IPython shell, if there is one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def kernel() -> Any:
    """None in a script, in the IPython terminal, and in a kernel's forked child."""
    found = getattr(shell(), "kernel", None)
    return found if getattr(getattr(found, "session", None), "pid", os.getpid()) == os.getpid() else None


def is_colab() -> bool:
    return "google.colab" in sys.modules


def names_requests() -> bool:
    return hasattr(kernel(), "get_parent")


def current_request() -> Request:
    """The message that the kernel is working on."""
    request: Request = kernel().get_parent() if names_requests() else {}
    return request or {}


def notebook_path() -> Path | None:
    """As it was when the kernel started: the file may since have been renamed, or be on another machine."""
    if not kernel():
        return None
    names, cell = shell().user_ns, Cell.running()
    path = names.get("__vsc_ipynb_file__")
    if not path and cell and cell.is_in_vs_code:  # %reset removes that variable
        path = url2pathname(urlsplit(cell.id or "").path)
    if not path and not is_another_kernel_s_child() and (cell is None or cell.attended or cell.id):
        path = names.get("__session__") or os.environ.get(_SESSION)
    if not isinstance(path, str) or not Path(path).suffix or os.path.isdir(path):  # nbclassic gives the folder
        return None
    # Older servers give a path from their own root, but start the kernel in the notebook's folder.
    return Path(path) if Path(path).is_absolute() else Path(shell().starting_dir, Path(path).name)


def calling_line() -> str | None:
    """The line of a cell that this thread is carrying out."""
    for frame, number in traceback.walk_stack(sys._getframe()):
        if frame.f_locals is shell().user_ns:
            return linecache.getline(frame.f_code.co_filename, number)
    return None


@cache
def is_another_kernel_s_child() -> bool:
    """One that a notebook starts, as with papermill, inherits that notebook's name."""
    try:
        launcher = psutil.Process(int(os.environ.get("JPY_PARENT_PID", "")))
        return _SESSION in os.environ and launcher.environ().get(_SESSION) == os.environ[_SESSION]
    except (ValueError, psutil.Error):
        return False


@dataclass(frozen=True)
class Cell:
    """One execution of a cell."""

    request: Request

    @classmethod
    def running(cls) -> "Cell | None":
        request = current_request()
        return cls(request) if request.get("header", {}).get("msg_type") == "execute_request" else None

    @property
    def execution(self) -> str:
        return str(self.request["header"]["msg_id"])

    @property
    def id(self) -> str | None:
        """Whatever the front end calls the cell. VS Code sends a URI; nbconvert and papermill send nothing."""
        found = self.metadata.get("cellId") or (self.metadata.get("colab") or {}).get("cell_id")
        return found if isinstance(found, str) else None

    @property
    def metadata(self) -> dict[str, Any]:
        """JupyterLab sends the cell's own with it."""
        return self.request.get("metadata") or {}

    @property
    def deleted_cells(self) -> list[str]:
        return list(map(str, self.metadata.get("deletedCells") or ()))

    @property
    def is_in_vs_code(self) -> bool:
        return (self.id or "").startswith("vscode-notebook-cell:")

    @property
    def source(self) -> str:
        return str(self.request["content"].get("code", ""))

    @property
    def attended(self) -> bool:
        """nbconvert and papermill say that nobody can type an answer."""
        return bool(self.request["content"].get("allow_stdin", True))
