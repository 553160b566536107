"""Other sets of packages to run the product under. Each is installed on first use, and kept in .work/."""

import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version

from filelock import FileLock

from tests.support.lab import ROOT

COLAB_PYTHON = "3.13"
DATA_LIBRARIES = ["matplotlib", "nbformat", "pandas", "plotly", "polars", "scikit-learn", "seaborn", "tqdm"]
PACKAGES = {
    # A kernel needs the same minor version of anywidget as its server.
    "ipykernel6": ["ipykernel<7", f"anywidget=={version('anywidget')}", *DATA_LIBRARIES],
    "colab": [
        "anywidget==0.9.21",
        "ipykernel==6.17.1",
        "ipython==7.34.0",
        "ipywidgets==7.7.1",
        "jupyter_client==7.4.9",
        "traitlets==5.7.1",
    ],
    "pandas2": [
        "pandas<3",
        "hypothesis",
        "ipykernel",
        "jsonschema",
        "pytest-timeout",
        "polars",
        "pyarrow",
        "pytest",
        "scikit-learn",
    ],
    "collaboration": ["jupyterlab", "jupyter-collaboration"],
}


@cache
def python_with(name):
    folder, uv = ROOT / ".work/environments" / name, [sys.executable, "-m", "uv", "-q"]
    folder.parent.mkdir(parents=True, exist_ok=True)
    python = COLAB_PYTHON if name in ("colab", "pandas2") else sys.executable  # pandas 2 has no newer build
    # uv downloads a Python that the machine lacks, and pyenv shows only the one that is chosen.
    choice = os.environ | {"PYENV_VERSION": COLAB_PYTHON}
    with FileLock(f"{folder}.lock"):
        subprocess.run([*uv, "venv", "--allow-existing", "--python", python, folder], env=choice, check=True)
        install = ["pip", "install", "--python", folder / "bin/python", "-e", ROOT, *PACKAGES[name]]
        subprocess.run([*uv, *install], check=True)
    return folder / "bin/python"
