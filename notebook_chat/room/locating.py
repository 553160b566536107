"""Works out, on the caller's thread, which notebook and which chat a `Chat(…)` call is for."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path

from ..hosts import host
from ..hosts.outputs import colab_notebook
from ..storage.identity import Asker
from ..storage.notebook import SavedNotebook, chats_in
from ..storage.notebook_file import NotebookFile
from ..storage.place import Place

_made: defaultdict[str, list[str]] = defaultdict(list)  # the chats that the running cell has made


def locate(name: str | None, *, saves: bool) -> Place | None:
    """None outside a notebook."""
    if host.kernel() is None:
        return None
    cell = host.Cell.running()
    execution = cell.execution if cell else ""
    made = _made[execution] if cell else []
    for finished in _made.keys() - {execution}:
        del _made[finished]
    asker = Asker(name)
    if cell:
        asker = Asker(name, cell.id, cell.source, chats_in(cell.metadata), cell.deleted_cells, tuple(made))
    file = _file(host.notebook_path(), os.path.abspath(host.shell().starting_dir))
    # A batch run of an unknown notebook could not be found again, and must not be taken for another's.
    findable = file.path is not None or ((cell is None or cell.attended) and not host.is_another_kernel_s_child())
    place = find(Place(file, asker, saves, journalled=saves and findable))
    made.append(place.home.id)
    return place


def find(place: Place) -> Place:
    place.read_notebook()
    if place.saves and (fetch := colab_notebook()):
        place.notebook = SavedNotebook(None, fetch)
    finder = place.finder()
    place.take(finder, match := finder.match())
    if host.is_colab() and not (match.how == "same" and match.home and finder.is_open(match.home)):
        place.notebook.cells  # noqa: B018 (only this thread may ask Colab)
    return place


@cache
def _file(reported: Path | None, folder: str) -> NotebookFile:
    return NotebookFile.at(reported) if reported else NotebookFile(folder)
