"""A notebook's cells, as an agent reads them."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import heavy
from ..conversation.parts import Output
from ..errors import Refusal
from ..limits import MB, shorten
from . import data_urls, limits, outputs

WHOLE = sys.maxsize

_CHAT_MARK = re.compile("notebook.chat|widget-view")  # in an output's media types or metadata keys
_STREAM_LINES = 1000  # turned into a part at a time, since a part's text is limited


@dataclass
class Cell:
    id: str
    number: int  # from 1
    kind: str
    source: str
    saved_outputs: list[dict[str, Any]] = field(default_factory=list)
    count: int | None = None  # of its last run
    locked: bool = False

    @property
    def label(self) -> str:
        return f"Cell {self.number}"

    @property
    def first_line(self) -> str:
        return self.source.strip().partition("\n")[0][:60]

    @property
    def error(self) -> str | None:
        """The name of the error that it shows."""
        errors = (output for output in self.saved_outputs if output.get("output_type") == "error")
        return next((str(error.get("ename"))[:100] for error in errors), None)

    @cached_property
    def outputs(self) -> list[Output]:
        return outputs.as_parts(piece for output in self.saved_outputs for piece in _in_pieces(output))

    @cached_property
    def shown_source(self) -> str:
        return data_urls.fold(self.source)

    @cached_property
    def shown_output(self) -> str:
        return outputs.as_text(self.outputs)

    def text(self, source_chars: int = limits.ONE_CELL_CHARS, output_chars: int = limits.RESULT_CHARS) -> str:
        return self.around(shorten(self.shown_source, source_chars), shorten(self.shown_output, output_chars))

    def around(self, source: str, output: str) -> str:
        lock = ' locked="true"' if self.locked else ""
        lines = [f'<cell number="{self.number}" id="{self.id}" type="{self.kind}"{lock}>', source]
        return "\n".join([*lines, *(["<output>", output, "</output>"] if output else []), "</cell>"])


def read(notebook: Any) -> list[Cell]:
    """From a notebook's JSON."""
    found = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(found, list):
        raise Refusal("That is not a notebook: it has no cells.")
    return [from_json(cell, number) for number, cell in enumerate(found, 1) if isinstance(cell, dict)]


def read_file(path: Path) -> list[Cell]:
    try:
        if path.stat().st_size > limits.NOTEBOOK_FILE_BYTES:
            raise Refusal(f"{path.name} is over {limits.NOTEBOOK_FILE_BYTES // MB} MB. Clear some of its outputs.")
        notebook = json.loads(content := path.read_bytes())
        if isinstance(notebook, dict) and "worksheets" in notebook:
            notebook = _upgraded(content)
    except (OSError, ValueError, RecursionError) as error:
        why = error if isinstance(error, Refusal) else f"{path.name} could not be read as a notebook. Save it again."
        raise Refusal(str(why)) from None
    return read(notebook)


def from_json(cell: dict[str, Any], number: int) -> Cell:
    """A chat's own saved transcript is left out."""
    saved, metadata, count = cell.get("outputs"), cell.get("metadata"), cell.get("execution_count")
    return Cell(
        id=str(cell.get("id") or number)[:200],
        number=number,
        kind=str(cell.get("cell_type"))[:20],
        source=outputs.joined(cell.get("source")),
        saved_outputs=[output for output in saved if _is_shown(output)] if isinstance(saved, list) else [],
        count=count if isinstance(count, int) else None,
        locked=isinstance(metadata, dict) and metadata.get("editable") is False,
    )


def find(cells: Sequence[Cell], cell_id: str) -> Cell:
    for cell in cells:
        if cell.id == cell_id:
            return cell
    raise Refusal(f"The notebook has no cell with the id {cell_id!r}. It may have been deleted.")


def overview(cells: Sequence[Cell]) -> str:
    """For an attached notebook: its first cells, each shortened."""
    texts, room = [], limits.NOTEBOOK_CHARS
    for cell in cells:
        text = cell.text(limits.CELL_SOURCE_CHARS, limits.CELL_OUTPUT_CHARS)
        if (room := room - len(text) - 1) < 0:
            texts.append(f"Cells {cell.number} to {cells[-1].number} are left out. Read them from the file.")
            break
        texts.append(text)
    return "\n".join(texts)


def _upgraded(content: bytes) -> Any:
    nbformat: Any = heavy.nbformat
    try:
        notebook = nbformat.convert(nbformat.reader.reads(content), 4)
    except Exception as error:  # it trusts the file to be well formed
        raise ValueError from error
    for cell in notebook["cells"]:
        cell.pop("id", None)  # made up afresh at each reading, whereas a cell's number lasts
    return notebook


def _in_pieces(output: dict[str, Any]) -> list[dict[str, Any]]:
    lines = outputs.joined(output.get("text")).split("\n")
    if len(lines) <= _STREAM_LINES:
        return [output]
    starts = range(0, len(lines), _STREAM_LINES)
    return [output | {"text": "\n".join(lines[start : start + _STREAM_LINES])} for start in starts]


def _is_shown(output: Any) -> bool:
    if not isinstance(output, dict):
        return False
    bundles = [output[key] for key in ("data", "metadata") if isinstance(output.get(key), dict)]
    return not any(_CHAT_MARK.search(mark) for bundle in bundles for mark in bundle)
