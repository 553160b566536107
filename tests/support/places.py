"""Long notebooks, and moving about in them."""

from tests.support.lab import Notebook
from tests.support.scripted import until

FILLER = [f"step_{number} = {number}" for number in range(200)]


def open_beside(nb, path):
    """Returns the other notebook, which is now the current one."""
    nb.command("docmanager:open", path=path.relative_to(nb.server.root).as_posix(), options={"mode": "split-right"})
    return Notebook(nb.server, nb.page, path).wait_idle()


def activate(nb, index):
    nb.evaluate("panel.content.activeCellIndex = arg", index)


def scroll_to(nb, index):
    """Returns the cell, which `nb.cell` cannot count to while others are not in the page."""
    # JupyterLab guesses the heights of cells that it has not drawn, so one scroll can fall short.
    scroll = "await panel.content.scrollToItem(arg, 'center').catch(() => {})"
    until(lambda: nb.evaluate(f"{scroll}; return panel.content.widgets[arg].inViewport", index), 60)
    return nb.page.locator(f".jp-Notebook:visible .jp-Cell[data-windowed-list-index='{index}']")
