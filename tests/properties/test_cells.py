"""Paging a notebook, and placing a new cell in one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notebook_chat.kernel import cell_pages, data_urls
from notebook_chat.kernel.cell_names import names_in
from notebook_chat.kernel.cell_order import KernelPast, spot_for
from notebook_chat.kernel.cells import Cell
from notebook_chat.tools import pages

texts = st.builds(lambda line, times: line * times, st.text("ab \n", max_size=30), st.sampled_from([1, 40, 700, 3000]))
names = st.sampled_from("abc")
statements = st.one_of(
    st.builds("{} = {} + [{}]".format, names, names, st.integers(0, 9)),
    st.builds("{} = [{}]".format, names, st.integers(0, 9)),
    st.builds("{}.append(len({}))".format, names, names),
)


@given(st.lists(st.tuples(texts, texts), max_size=6), st.sampled_from(["whole", "outline", "search"]))
def test_pages_fit_and_pass_over_no_cell(contents, way):
    cells = [Cell(f"id{n}.", n, "code", f"ab\n{s}", [{"text": out}]) for n, (s, out) in enumerate(contents, 1)]
    entry = {"whole": cell_pages.whole, "outline": cell_pages.outlined, "search": cell_pages.matches("AB")}[way]
    entries, start = [], 1
    while start:
        page = cell_pages.Page(entry)
        page.add(cells[start - 1 :])
        assert len(text := "\n".join(page.entries)) <= cell_pages.ROOM
        assert not pages.split(text)[1]
        entries, start = entries + page.entries, page.next
    assert all(cell.id in text for cell, text in zip(cells, entries, strict=True))
    assert len(cell_pages.all_at_once(cells) or "") <= cell_pages.ROOM


@given(st.lists(st.sampled_from(["text ", ";base64," + "A" * 1000 + ")", ";base64," + "B" * 1000 + " ", ";base64,C "])))
def test_folded_data_comes_back_as_it_was(pieces):
    source = "".join(pieces)
    assert data_urls.unfold(f"new {data_urls.fold(source)}", source) == f"new {source}"


@given(st.lists(st.tuples(statements, st.none() | st.integers(0, 20)), max_size=12))
def test_wherever_an_agent_asks_for_its_cells_running_them_all_gives_what_the_kernel_has(inserts):
    cells, past = [Cell("chat", 1, "code", "a, b, c = [], [], []")], KernelPast(ran={"chat"})
    exec(cells[0].source, {}, live := {})
    for number, (code, pick) in enumerate(inserts):
        after = "" if pick is None else cells[pick % len(cells)].id
        spot = spot_for(cells, past, "chat", code, after, True)
        cells.insert(cells.index(spot.under) + 1, new := Cell(f"new{number}", 0, "code", code))
        past.inserted[new.id] = after
        past.ran.add(new.id)
        exec(code, {}, live)
    exec("\n".join(cell.source for cell in cells), {}, again := {})
    assert again == live


@pytest.mark.parametrize(
    ("code", "reads", "writes"),
    [
        ("x = 1\ny = x + z", "z", "x y"),
        ("for row in rows: total += row", "rows total", "row total"),
        ("out = [v * k for v in vs]", "k vs", "out"),
        ("import numpy as np, os.path", "", "np os"),
        ("df['a'] = 1\nold.dropna(inplace=True)\nseen.head()", "df old seen", "df old"),
        ("%%time\nmodel.fit(data)", "data get_ipython model", "model"),
        ("!ls\npage = await fetch(lambda n: n + m)", "fetch get_ipython m", "page"),
        ("top = df.sort('a')\nrows.sort()\nlast = stack.pop()", "df rows stack", "last rows stack top"),
        ("try:\n    go()\nexcept Error as e:\n    show(e)", "Error go show", "e"),
        ("def broken(:", "", ""),
    ],
)
def test_the_names_of_a_cell_are_found(code, reads, writes):
    found = names_in(code)
    assert (found.reads, found.writes) == (set(reads.split()), set(writes.split()))


@pytest.mark.parametrize(
    ("code", "runs", "under", "stale"),
    [
        ("scaled(1)", True, "rate", []),  # by way of a function's body
        ("print(late)", False, "late", []),  # it would be undefined any higher
        ("data = data[1:]", True, "load", ["plot"]),  # a step between the person's cells stays there
        ("import missing", True, "load", []),  # above the cell that failed for want of it
    ],
)
def test_a_cell_goes_lower_than_asked_only_for_what_it_uses(code, runs, under, stale):
    sources = {"load": "data = []\ndef scaled(n): return n * rate", "plot": "print(data)", "rate": "rate = 2"}
    cells = [Cell(name, 0, "code", source) for name, source in (sources | {"late": "late = 1"}).items()]
    cells.append(Cell("failed", 0, "code", "missing.go()", [{"output_type": "error", "ename": "NameError"}]))
    spot = spot_for(cells, KernelPast(ran={*sources, "failed"}, inserted={"failed": ""}), None, code, "load", runs)
    assert (spot.under.id, [cell.id for cell in spot.stale]) == (under, stale)
