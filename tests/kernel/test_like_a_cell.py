"""Everyday code gives the same outputs, and leaves the same state, as a real cell and through `run_python`."""

import itertools
import json
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from notebook_chat.kernel import outputs
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import IMPORTS, results, run, told
from tests.support.environments import python_with
from tests.support.kernels import AsyncManager
from tests.support.lab import kernel_environment
from tests.support.scripted import Agents, until

pytestmark = pytest.mark.timeout(900)

_PIECES = re.split(r"(?m)^# %% (.*)\n", Path(__file__).with_name("snippets.txt").read_text())[1:]
SNIPPETS = dict(itertools.batched(_PIECES, 2, strict=True))
PROBE = "__import__('tests.kernel.state_probe').kernel.state_probe.print_changes()"
PATH = {"PATH": "/usr/bin:/bin", "BROWSER_PATH": "/none"}  # a cell makes no picture of a chart
# What differs between any two runs.
VARYING = re.compile(
    r"0x[0-9a-f]{6,}|In\[\w+\]|ipykernel_\d+/\d+"
    r"|(?<=CPU times:).*|(?<=Wall time:).*|[0-9a-f-]{32,36}|(?<=[ \"#])sk-[\w-]+"
)


def as_cells(folder, python):
    """Each snippet's outputs, and what it changed."""
    sources = [IMPORTS, PROBE, *(cell for source in SNIPPETS.values() for cell in (source, PROBE))]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    manager = AsyncManager()
    manager.kernel_spec.argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    client = NotebookClient(notebook, km=manager, allow_errors=True)
    client.execute(cwd=str(folder), env=kernel_environment(folder / "home") | PATH, cleanup_kc=True)
    pairs = itertools.batched(notebook.cells[2:], 2, strict=True)
    return [(cell.outputs, json.loads("".join(out.text for out in probe.outputs))) for cell, probe in pairs]


def through_the_tool(folder, python, blocking):
    """Each snippet's card, what the agent was told, what went astray into cells, and what it changed."""
    kernel, agents = Kernel(folder, python, env=PATH), Agents(folder)
    try:
        kernel.run("chat = Chat(tool_bot(), kernel='auto', save=False); chat.ask('hello');")
        kernel.run(PROBE)
        for source, blocks in zip(SNIPPETS.values(), blocking, strict=False):
            before, known = len(kernel.outputs()), len(results(agents))
            kernel.run(f"chat.{'ask' if blocks else 'post'}({run(source)!r});")
            until(lambda known=known: len(results(agents)) > known, 120)
            kernel.run("until(lambda: not chat.busy);")
            astray = [message["content"] for message in kernel.outputs()[before:]]
            card = kernel.value("[part.model_dump() for part in chat.messages[-1].tool_calls[0].output]")
            changes = json.loads("".join(output["text"] for output in kernel.run(PROBE)))
            yield card, told(agents), results(agents)[-1].get("isError", False), astray, changes
    finally:
        kernel.close()


@pytest.fixture(scope="module", params=["ipykernel7", "ipykernel6"])
def both(request, tmp_path_factory):
    is_new = request.param == "ipykernel7"
    python = sys.executable if is_new else str(python_with(request.param))
    cells = as_cells(tmp_path_factory.mktemp("cells"), python)
    tool = list(through_the_tool(tmp_path_factory.mktemp("tool"), python, itertools.cycle([is_new, not is_new])))
    return dict(zip(SNIPPETS, zip(cells, tool, strict=True), strict=True))


def joined_streams(cell_outputs):
    """As a notebook shows them."""
    for name, group in itertools.groupby(cell_outputs, lambda output: output.get("name")):
        if name is None:
            yield from group
        else:
            lines = "".join(output.text for output in group).replace("\r\n", "\n").split("\n")
            text = "\n".join(line.rpartition("\r")[2] for line in lines)
            yield {"output_type": "stream", "name": name, "text": text}


def steady(text):
    lines = VARYING.sub("…", text).splitlines()
    return [line.rstrip() for line in lines if line.strip() and not line.startswith("(No picture was made")]


def comparable(parts):
    """A picture's very bytes, and otherwise the lines of text and of markup."""
    lines = []
    for part in parts:
        lines += [part["data"]] if part["type"] == "image" else steady(part.get("html", "") + "\n" + part["text"])
    return lines


@pytest.mark.parametrize("name", SNIPPETS)
def test_code_shows_and_leaves_what_a_cell_does(both, name):
    (cell_outputs, cell_changes), (card, said, failed, astray, changes) = both[name]
    parts = outputs.as_parts(joined_streams(cell_outputs))
    # The kernel sends what was printed and what was warned of in either order.
    ordered = sorted if {"stdout", "stderr"} <= {output.get("name") for output in cell_outputs} else list
    assert ordered(comparable(card)) == ordered(comparable(part.model_dump() for part in parts))
    assert ordered(steady(said)) == ordered(steady(outputs.as_text(parts) or "It ran, with no output."))
    assert failed == any(out.output_type == "error" or "UsageError" in out.get("text", "") for out in cell_outputs)
    assert (astray, changes) == ([], cell_changes)
