"""Where the code is running: a script, or a kernel under one of the notebook front ends."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Request = dict[str, Any]


def shell() -> Any:
    """The IPython shell, if there is one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def kernel() -> Any:
    """None in a script and in the IPython terminal."""
    return getattr(shell(), "kernel", None)


def is_colab() -> bool:
    return "google.colab" in sys.modules


def current_request() -> Request:
    """The message that the kernel is working on."""
    request: Request = kernel().get_parent() if kernel() else {}
    return request or {}


def notebook_path() -> Path | None:
    """As it was when the kernel started: the file may since have been renamed, or be on another machine."""
    names = shell().user_ns if kernel() else {}
    path = names.get("__vsc_ipynb_file__") or names.get("__session__") or os.environ.get("JPY_SESSION_NAME")
    if not kernel() or not isinstance(path, str) or not path.endswith(".ipynb"):
        return None
    # Older servers give a path from their own root, but start the kernel in the notebook's folder.
    return Path(path) if Path(path).is_absolute() else Path(shell().starting_dir, Path(path).name)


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
        metadata = self.request.get("metadata") or {}
        found = metadata.get("cellId") or (metadata.get("colab") or {}).get("cell_id")
        return found if isinstance(found, str) else None

    @property
    def source(self) -> str:
        return str(self.request["content"].get("code", ""))

    @property
    def attended(self) -> bool:
        """nbconvert and papermill say that nobody can type an answer."""
        return bool(self.request["content"].get("allow_stdin", True))
