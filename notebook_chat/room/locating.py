"""Works out, on the caller's thread, which notebook and which chat a `Chat(…)` call is for."""

import os
from functools import cache
from pathlib import Path

from ..hosts import host, main_thread
from ..hosts.outputs import colab_notebook
from ..storage.asker import Asker
from ..storage.homes import lines_of
from ..storage.notebook import SavedNotebook, chats_in
from ..storage.notebook_file import NotebookFile
from ..storage.place import Place

_made: dict[str, list[str]] = {}  # the chats that the running cell has made


def locate(name: str | None, *, saves: bool) -> Place | None:
    """None outside a notebook."""
    if host.kernel() is None:
        return None
    line = host.calling_line()
    cell = host.Cell.running()
    attended = cell is None or cell.attended
    cell = cell if line is not None or main_thread.is_current() else None  # threads come in any order
    asker, made = Asker(name), list[str]()
    if cell:
        made = _made.pop(cell.execution, [])
        _made.clear()
        _made[cell.execution] = made
        held, digest = chats_in(cell.metadata) if saves else [], next(iter(lines_of(line or "")), None)
        asker = Asker(name, cell.id, cell.source, digest, held, cell.deleted_cells, tuple(made))
    file = _file(host.notebook_path(), os.path.abspath(host.shell().starting_dir))
    # A batch run of an unknown notebook could not be found again, and must not be taken for another's.
    findable = file.path is not None or (attended and not host.is_another_kernel_s_child())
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
