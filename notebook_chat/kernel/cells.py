"""A notebook's cells, as an agent reads them."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..conversation.parts import Output
from ..errors import Refusal
from ..limits import MB, shorten
from . import limits, outputs

_CHAT_MARK = re.compile("notebook.chat|widget-view")  # in an output's media types or metadata keys


@dataclass
class Cell:
    id: str
    number: int  # from 1
    kind: str
    source: str
    outputs: list[Output]

    @property
    def label(self) -> str:
        return f"Cell {self.number}"

    def text(self, source_chars: int = limits.ONE_CELL_CHARS, output_chars: int = limits.RESULT_CHARS) -> str:
        lines = [f'<cell number="{self.number}" id="{self.id}" type="{self.kind}">', shorten(self.source, source_chars)]
        if self.outputs and output_chars:
            lines += ["<output>", outputs.as_text(self.outputs, output_chars), "</output>"]
        return "\n".join([*lines, "</cell>"])


def read(notebook: Any) -> list[Cell]:
    """From a notebook's JSON. A chat's own saved transcript is left out."""
    found = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(found, list):
        raise Refusal("That is not a notebook: it has no cells.")
    return [_cell(cell, number) for number, cell in enumerate(found, 1) if isinstance(cell, dict)]


def read_file(path: Path) -> list[Cell]:
    try:
        if path.stat().st_size > limits.NOTEBOOK_FILE_BYTES:
            raise Refusal(f"{path.name} is over {limits.NOTEBOOK_FILE_BYTES // MB} MB. Clear some of its outputs.")
        notebook = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        why = error if isinstance(error, Refusal) else f"{path.name} could not be read as a notebook. Save it again."
        raise Refusal(str(why)) from None
    return read(notebook)


def find(cells: Sequence[Cell], cell_id: str) -> Cell:
    for cell in cells:
        if cell.id == cell_id:
            return cell
    raise Refusal(f"The notebook has no cell with the id {cell_id!r}. It may have been deleted.")


def overview(cells: Sequence[Cell]) -> str:
    """Every cell, with less of each in a long notebook."""
    for share in (1, 4, 16, 64):
        source, output = limits.CELL_SOURCE_CHARS // share, limits.CELL_OUTPUT_CHARS // share if share < 16 else 0
        text = "\n".join(cell.text(source, output) for cell in cells)
        if len(text) <= limits.NOTEBOOK_CHARS:
            break
    note = "" if output else "The notebook is long, so its outputs are left out.\n"
    return note + shorten(text, limits.NOTEBOOK_CHARS)


def _cell(cell: dict[str, Any], number: int) -> Cell:
    saved = cell.get("outputs")
    shown = [output for output in saved if not _is_chat(output)] if isinstance(saved, list) else []
    source = outputs.joined(cell.get("source"))
    return Cell(str(cell.get("id") or number), number, str(cell.get("cell_type")), source, outputs.as_parts(shown))


def _is_chat(output: Any) -> bool:
    if not isinstance(output, dict):
        return False
    bundles = [output[key] for key in ("data", "metadata") if isinstance(output.get(key), dict)]
    return any(_CHAT_MARK.search(mark) for bundle in bundles for mark in bundle)
