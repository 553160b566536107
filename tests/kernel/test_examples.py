"""Every example runs as it stands."""

import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.kernels import AsyncManager
from tests.support.lab import ROOT

EXAMPLES = ROOT / "examples"
SHOWN = {
    "colab.ipynb": "`amount` has 18 missing",
    "data_cleaning.ipynb": "a script and not a model",
    "quickstart.ipynb": "Chat('Demo')",
    "two_personas.ipynb": "`amount` has 18 missing",
    "custom_agent.py": "Counter: That was **4** words.",
    "scripting.py": "Rejected: Run Python",
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.ipynb")))
def test_a_notebook_runs(name, workspace):
    notebook = nbformat.read(EXAMPLES / name, 4)
    nbformat.validate(notebook)
    client = NotebookClient(notebook, timeout=120, startup_timeout=120, kernel_manager_class=AsyncManager)
    client.execute(env=os.environ | {"IPYTHONDIR": str(workspace)})
    assert SHOWN[name] in str([output for cell in notebook.cells for output in cell.get("outputs", [])]).replace(
        "\\", ""
    )


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_a_script_runs(name, workspace):
    ran = subprocess.run([sys.executable, EXAMPLES / name], capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert SHOWN[name] in ran.stdout
