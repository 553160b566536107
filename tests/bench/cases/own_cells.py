"""What a chat adds to the cells that the person runs, and to a message, in a large notebook."""

from statistics import median

from . import cell_tools

CELLS, VARIABLES = 2000, 5000
SINGLES, APART_MS, TRIALS = 12, 300, 3
VALUES = "[[n], n, str(n), numpy.zeros(3), pandas.DataFrame({'a': [n]}) if n % 50 == 4 else {n: n}][n % 5]"
FILL = f"import numpy, pandas; globals().update({{f'v{{n}}': {VALUES} for n in range({VARIABLES})}})"
# Straight to the kernel, as JupyterLab sends them, so that its drawing takes no turns at the processor.
RUN = """
const kernel = panel.sessionContext.session.kernel;
for (const cell of [...panel.model.cells].slice(-arg.count)) {
  if (arg.run) await kernel.requestExecute({code: cell.sharedModel.getSource()}, true, {cellId: cell.id}).done;
  if (arg.apart) await new Promise((resolve) => setTimeout(resolve, arg.apart));
}
"""


def code_cell(number, source):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    return blank | {"id": cell_tools.cell_id(number), "source": source}


def cpu_ms(lab, count, apart=0, run=True):
    """Of all the kernel's threads, for each cell, with whatever follows within a second."""
    clock = "__import__('time').process_time()"
    began = lab.notebook.value(clock)
    lab.notebook.evaluate(RUN, {"count": count, "apart": apart, "run": run})
    lab.pause(1)
    return (lab.notebook.value(clock) - began) * 1000 / count


def per_cell(lab, prefix):
    """Cells that come apart set off work that Run All would share, and between them the kernel idles at some cost."""
    run_all = cpu_ms(lab, CELLS)
    singles = [cpu_ms(lab, SINGLES, APART_MS) - cpu_ms(lab, SINGLES, APART_MS, run=False) for _ in range(TRIALS)]
    return {f"{prefix}_run_all_ms": run_all, f"{prefix}_single_ms": median(singles)}


def first_chunk_ms(lab, peer, tags, before=lambda: None):
    times = []
    for tag in tags:
        before()
        times.append(peer.first_chunk_ms(tag))
    return median(times[1:])


def added(lab, peer):
    peer.begin()
    yield {"small_first_chunk_ms": first_chunk_ms(lab, peer, "abcdefgh")}

    # JupyterLab would spend minutes of idle time on building every cell's editor, of which the kernel sees nothing.
    lab.page.evaluate("() => { window.requestIdleCallback = () => 0 }")
    cells = [code_cell(n, f"v{2500 + n} = [v{n}, {n}]") for n in range(CELLS)]
    lab.open(FILL, peer.setup, "chat = Chat(bot, kernel='auto'); chat", more=cells)
    lab.settle()
    cpu_ms(lab, CELLS // 10)  # to warm up
    yield per_cell(lab, "bare")

    lab.run(1)
    lab.run(2)
    peer.input.wait_for()
    cell_tools.make(lab, peer, [("run_python", {"code": "\n".join(f"v{n} = [0]" for n in range(0, 500, 5))})])
    lab.settle()
    yield per_cell(lab, "chat")
    yield {"large_first_chunk_ms": first_chunk_ms(lab, peer, "stuvwxyz", lambda: cpu_ms(lab, 1))}
