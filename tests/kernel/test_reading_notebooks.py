"""An agent finds its way through a saved notebook of any size, by the calls that each result gives it."""

import json
import re

import pytest

from notebook_chat.kernel.limits import PAGE_CHARS
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import IMPORTS, told
from tests.support.lab import notebook_json
from tests.support.scripted import Agents

FORMAT_3 = {
    "nbformat": 3,
    "nbformat_minor": 0,
    "metadata": {"name": ""},
    "worksheets": [
        {
            "cells": [
                {"cell_type": "heading", "level": 2, "source": ["Old work"], "metadata": {}},
                {
                    "cell_type": "code",
                    "input": ["6 * 7"],
                    "language": "python",
                    "metadata": {},
                    "outputs": [{"output_type": "pyout", "prompt_number": 1, "text": ["42"], "metadata": {}}],
                },
            ]
        }
    ],
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    (folder / "work.ipynb").write_text(json.dumps(notebook_json("")))
    kernel = Kernel(folder, notebook="work.ipynb")
    kernel.run(f"from notebook_chat import Chat\n{IMPORTS}\nchat = Chat(tool_bot(), kernel='auto', save=False)")

    def reader_of(notebook):
        def read(**arguments):
            assert not kernel.run(f"chat.ask(use('read_notebook', **{arguments!r}));")
            return told(Agents(folder))

        (folder / "work.ipynb").write_text(json.dumps(notebook))
        return read

    yield reader_of
    kernel.close()


def with_outputs(*cells):
    notebook = notebook_json(*[source for source, _ in cells])
    for cell, (_, text) in zip(notebook["cells"], cells, strict=True):
        cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": text}]
    return notebook


def pages(read, **arguments):
    """Follows the call that each page ends with."""
    found = [read(**arguments)]
    while call := re.search(r"Go on with read_notebook\((.*)\)\.$", found[-1]):
        found.append(read(**{name: json.loads(value) for name, value in re.findall(r"(\w+)=([^,]+)", call[1])}))
    assert all(len(page) <= PAGE_CHARS for page in found)
    assert all(len(page) > 0.9 * PAGE_CHARS or page.count("\n") > 1400 for page in found[:-1])
    return "\n".join(found)


@pytest.mark.parametrize("count", [400, 2000])
def test_every_cell_is_reached_by_outline_by_range_and_by_search(reader, count):
    cells = [(f"total_{n} = {n}\nprint(total_{n})", f"gave {n}\n") for n in range(count)]
    read, ids = reader(with_outputs(*cells)), [f"cell-{n}" for n in range(count)]
    assert re.findall(r"cell-\d+", pages(read)) == ids
    whole = pages(read, start=1)
    assert all(f"{source}\n<output>\n{output}</output>" in whole for source, output in cells)
    assert re.findall(r"cell-\d+", pages(read, search="PRINT(")) == ids
    assert "output 1: gave 399" in read(search="gave 399")


def test_outputs_are_cut_only_once_the_page_is_full_and_the_cut_says_how_to_read_them(reader):
    rows = "".join(f"loaded row {n}\n" for n in range(700))
    assert rows in reader(with_outputs(("load()", rows), ("fit()", "done")))()
    read = reader(with_outputs(("load()", rows * 30 + "the needle\n" + rows * 30), ("fit()", "done")))
    for page in (read(), read(start=1, end=1)):
        assert 0.9 * PAGE_CHARS < len(page) <= PAGE_CHARS
        assert 'read_notebook(cell_id="cell-0")' in page
    assert "output 21001: the needle" in read(search="needle")


def test_a_long_cell_is_read_from_a_line(reader):
    read = reader(notebook_json("".join(f"x = {n}\n" for n in range(1, 9001))))
    assert "8998: x = 8998" in read(search="x = 8998")
    assert re.findall(r"x = (\d+)", read(cell_id="cell-0", line=8998)) == ["8998", "8999", "9000"]


def test_what_is_not_there_is_said(reader):
    read = reader(notebook_json("a = 1", "b = 2"))
    assert "has 2 cells" in read(start=3)
    assert "before start" in read(start=2, end=1)
    assert "No match" in read(search="zebra")
    assert "has 1 line" in read(cell_id="cell-0", line=5)
    assert "no cell with the id" in read(cell_id="gone")


def test_a_format_3_notebook_is_read(reader):
    read = reader(FORMAT_3)
    assert "## Old work" in read()
    assert "6 * 7\n<output>\n42" in read(cell_id=re.findall(r'id="(.*?)"', read())[1])
