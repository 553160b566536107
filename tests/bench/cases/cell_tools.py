"""Reading, editing and running cells through each peer's own MCP tools."""

import json
import uuid
from itertools import pairwise
from statistics import median

TRIALS = 11
DRAWING_SECONDS = 900
NOTEBOOK = "[...jupyterapp.shell.widgets('main')].find((widget) => widget.model?.cells)"
OLD, NEW = "threshold = 0.25", "threshold = 0.4"


def cell_id(number):
    return str(uuid.UUID(int=number))  # as long as JupyterLab's


def analysis(count):
    """Cells of four lines with a line of output, and a heading in every five."""
    for n in range(count):
        cell = {"id": cell_id(n), "metadata": {}}
        if n % 5 == 4:
            yield cell | {"cell_type": "markdown", "source": f"## Region {n}\n\nSales by month, without the returns."}
        else:
            lines = [f"sales_{n} = [month * {n} for month in range(1, 13)]", f"kept_{n} = sales_{n}[2:]"]
            lines += [OLD if n == count // 2 else f"share_{n} = len(kept_{n}) / 12", f"print('kept', len(kept_{n}))"]
            output = {"output_type": "stream", "name": "stdout", "text": "kept 10\n"}
            yield cell | {"cell_type": "code", "source": "\n".join(lines), "outputs": [output], "execution_count": None}


def begin(lab, peer, count):
    """Returns the cell in the middle, which is the one to work on."""
    cells = list(analysis(count))
    peer.begin_with_cells(cells)
    wait_until_drawn(lab)
    return cells[count // 2]


def wait_until_drawn(lab):
    # JupyterLab goes on building editors for minutes after it shows a long notebook, and every call would wait on that.
    drawn = f"{NOTEBOOK}.content.widgets.every((cell) => !cell.isPlaceholder())"
    lab.page.wait_for_function(drawn, polling=2000, timeout=DRAWING_SECONDS * 1000)
    lab.settle()


def make(lab, peer, calls):
    """Each call's time, and the text that it gave."""
    tag, file = chr(ord("a") + len({entry["tag"] for entry in lab.agent_log("called")})), lab.folder / "calls.json"
    file.write_text(json.dumps(calls))
    peer.enter(f"calls {file} {tag}", tag)
    assert lab.wait_for_marker(0), "the calls did not end"
    made = [entry for entry in lab.agent_log("called") if entry["tag"] == tag]
    assert not any(entry["result"].get("isError") for entry in made), made[0]["result"]
    return [(entry["ms"], "".join(part["text"] for part in entry["result"]["content"])) for entry in made]


def held(lab, cell):
    return lab.page.evaluate(f"id => [...{NOTEBOOK}.model.cells].find((cell) => cell.id === id).toJSON()", cell["id"])


def timing(lab, peer, count):
    cell = begin(lab, peer, count)
    settings = [OLD, *(f"threshold = {trial}" for trial in range(TRIALS))]
    edits = [peer.edit(cell["id"], cell["source"].replace(OLD, old), old, new) for old, new in pairwise(settings)]
    reads = [make(lab, peer, [call] * TRIALS) for call in peer.ways_to_read(cell["id"])]
    assert all(OLD in text for way in reads for _, text in way)
    yield {"read_ms": min(median(ms for ms, _ in way) for way in reads)}
    yield {"edit_ms": median(ms for ms, _ in make(lab, peer, edits))}
    assert settings[-1] in held(lab, cell)["source"]
    yield {"run_ms": median(ms for ms, _ in make(lab, peer, [peer.run(cell["id"])] * TRIALS))}
    assert (held(lab, cell)["execution_count"] or 0) >= TRIALS, "the cell was not run as a cell"


def characters(lab, peer):
    """The model knows the name whose value it is to change, and nothing of where it is."""
    cell = begin(lab, peer, 200)
    calls = [*peer.ways_to_find("threshold"), peer.edit(cell["id"], cell["source"], OLD, NEW)]
    texts = [text for _, text in make(lab, peer, calls)]
    assert all(OLD in text and cell["id"] in text for text in texts[:-1])
    assert held(lab, cell)["source"] == cell["source"].replace(OLD, NEW)
    *finding, editing = [len(json.dumps(call)) + len(text) for call, text in zip(calls, texts, strict=True)]
    yield {"characters": min(finding) + editing}
