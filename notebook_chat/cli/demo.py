"""Opens JupyterLab on a copy of the quickstart notebook."""

import os
import subprocess
import sys
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from ..errors import Refusal

_COPY = "notebook-chat-quickstart.ipynb"


def run(options: Namespace) -> int:
    if find_spec("jupyterlab") is None:
        raise Refusal('The demo needs JupyterLab. In the notebook-chat folder, run: pip install ".[lab]"')
    package = Path(__file__).parents[1]
    shipped, in_checkout = package / "demo/quickstart.ipynb", package.parent / "examples/quickstart.ipynb"
    content = (shipped if shipped.exists() else in_checkout).read_bytes()
    try:
        with open(_COPY, "xb") as copy:
            copy.write(content)
    except FileExistsError:
        print(f"Opening your {_COPY}. Delete it to start over.", flush=True)
    except OSError as error:
        raise Refusal(f"Could not write {_COPY} here: {error.strerror}. Run this in a folder of your own.") from None
    command = [sys.executable, "-m", "jupyterlab", _COPY, f"--LabApp.default_url=/lab/tree/{_COPY}", *options.rest]
    if sys.platform == "win32":
        return subprocess.call(command)
    as_root = ["--allow-root"] if os.geteuid() == 0 and "--allow-root" not in options.rest else []
    return os.execv(sys.executable, command + as_root)
