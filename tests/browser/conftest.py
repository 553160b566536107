import json
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.environments import python_with
from tests.support.lab import Notebook, Server, launch_chromium, load_lab, new_page, notebook_json


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("lab"))
    yield server
    server.close()


@pytest.fixture(scope="package")
def lab_page(browser, server):
    """Loading JupyterLab takes seconds, so tests share a page."""
    page = new_page(browser, reduced_motion="reduce")  # with no GPU, a spinner costs more than most steps
    load_lab(page, server)
    return page


@pytest.fixture
def write_notebook(server):
    """Writes a notebook with these cells in a new folder, and returns its path."""

    def write(*sources, **options):
        path = Path(tempfile.mkdtemp(prefix="test", dir=server.root), "analysis.ipynb")
        path.write_text(json.dumps(notebook_json(*sources, **options)))
        return path

    yield write
    server.end_kernels()


@pytest.fixture
def notebook(server, lab_page, write_notebook):
    """Opens a notebook with these cells. `Chat`, `Persona`, `bot`, `script`, `update` and `until` are imported."""

    def open_notebook(*sources, **options):
        return Notebook(server, lab_page, write_notebook(*sources, **options)).open()

    yield open_notebook
    Notebook(server, lab_page, server.root).close()
    lab_page.set_viewport_size({"width": 1280, "height": 900})


@pytest.fixture(params=["lab", "notebook7"])
def open_windowed(request, server, lab_page, notebook):
    """Runs a test in both hosts. Opens a file so that cells which are out of sight leave the page."""
    page = lab_page if request.param == "lab" else request.getfixturevalue("page")

    def open_path(path):
        nb = Notebook(server, page, path)
        (nb.open if request.param == "lab" else nb.open_in_notebook7)()
        nb.evaluate("panel.content.notebookConfig = {...panel.content.notebookConfig, windowingMode: 'full'}")
        return nb

    return open_path


@pytest.fixture(params=["ipykernel7", "ipykernel6"])
def any_kernel(request, server, lab_page):
    """Runs a test on both ipykernels: pass it as `notebook(…, kernel=any_kernel)`."""
    if request.param == "ipykernel7":
        return "python3"
    server.add_kernel(request.param, python_with(request.param))
    lab_page.evaluate("jupyterapp.serviceManager.kernelspecs.refreshSpecs()")
    return request.param


@pytest.fixture
def page(browser):
    """A page of the test's own."""
    page = new_page(browser)
    yield page
    page.context.close()


@pytest.fixture
def second_person(browser, server):
    """Opens the same notebook in another browser."""
    pages = []

    def join(notebook):
        pages.append(new_page(browser, reduced_motion="reduce"))
        load_lab(pages[-1], server)
        return Notebook(server, pages[-1], notebook.path).open()

    yield join
    for page in pages:
        page.context.close()
