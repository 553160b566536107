"""Decides which of a notebook's chats a `Chat()` is. Where that is unsure, it is a new one."""

import hashlib
import re

from ..shape import new_id
from .journal import Journal
from .notebook import SavedCell, SavedNotebook

# Not VS Code's URIs, which change when the file is reopened, nor the numbers that nbstripout hands out afresh.
_DEPENDABLE = re.compile(r"(?!\d{1,5}$)[\w-]{1,64}")


def is_dependable(cell_id: str | None) -> bool:
    return bool(cell_id and _DEPENDABLE.fullmatch(cell_id))


def key_for_cell(scope: str, notebook: SavedNotebook, cell_id: str | None, source: str, position: int) -> str:
    """The key of the chat that is made `position`-th by a cell."""
    if is_dependable(cell_id):
        key = f"cell:{cell_id}#{position}"
        if Journal.find(scope, key):
            return key
        matches = [cell for cell in notebook.cells if cell.id == cell_id]
    else:
        key = f"cell:{new_id()}#{position}"
        matches = [cell for cell in notebook.cells if cell.source.strip() == source.strip()]
    if len(matches) != 1:
        return key
    cell = matches[0]
    if own := _saved_key(notebook, cell, position):
        return own
    if is_dependable(cell.id):
        return f"cell:{cell.id}#{position}"
    return f"source:{hashlib.sha256(source.strip().encode(errors='replace')).hexdigest()[:16]}#{position}"


def _saved_key(notebook: SavedNotebook, cell: SavedCell, position: int) -> str | None:
    """The key in the cell's own output, unless the cell is a copy of another, or only shows another's chat."""
    others = [other for other in notebook.cells if other is not cell]
    for key in cell.keys:
        taken = any(key in other.keys or key == f"cell:{other.id}#{position}" for other in others)
        if key.endswith(f"#{position}") and not key.startswith("name:") and not taken:
            return key
    return None
