"""The chips that a notebook's cell makes: which it is, all of it, a piece of it, or its error."""

import re

from ..conversation.parts import Attachment
from ..conversation.texts import encodable
from ..errors import Refusal
from ..limits import shorten
from . import limits, outputs
from .activity import CellError
from .cells import Cell

_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")  # as nbformat has it


def pointer(cell_id: str, number: int) -> Attachment:
    """It goes unasked, so an id that a stranger's notebook has made into a sentence is left out."""
    known = cell_id if _ID.fullmatch(cell_id) else None
    which = f'number="{number}" id="{known}"' if known else f'number="{number}"'
    text = f"<active_cell {which}>The user is at this cell. The message may not be about it.</active_cell>"
    label = f"Active cell {number}"
    return Attachment(kind="cell", label=label, text=text, needs="schema", cell_id=known, pointer=True)


def whole(cell: Cell) -> Attachment:
    summary = encodable(f"{'source and output' if cell.outputs else 'source'} · {cell.first_line}")
    image = next(iter(outputs.images(cell.outputs)), None)
    text = encodable(cell.text())
    return Attachment(kind="cell", label=cell.label, summary=summary, text=text, image=image, cell_id=cell.id)


def selected(cell: Cell, text: str, within: str) -> Attachment:
    text = encodable(shorten(text, limits.ONE_CELL_CHARS))
    return Attachment(
        kind="cell",
        label=f"Selection in cell {cell.number}",
        summary=text.strip().partition("\n")[0][:60],
        text=f'<selection cell_number="{cell.number}" cell_id="{cell.id}" within="{within}">\n{text}\n</selection>',
        cell_id=cell.id,
    )


def shown_error(cell: Cell, *, edited: bool) -> Attachment:
    """From its output, so it may be older than the kernel."""
    if (name := cell.error) is None:
        raise Refusal(f"{cell.label} shows no error. Run it again.")
    errors = [output for output in cell.saved_outputs if output.get("output_type") == "error"]
    trace = encodable(outputs.as_text(outputs.as_parts(errors)) or name)
    line = next((line for line in reversed(trace.split("\n")) if line.startswith(f"{name}:")), name)
    trace = shorten(trace, limits.DESCRIPTION_CHARS) + "\n" + "(The cell has been edited since.)\n" * edited
    source = encodable(shorten(cell.shown_source, limits.ONE_CELL_CHARS))
    return of_error(CellError(line[:200], trace, source, cell.id), f"Error in cell {cell.number}")


def of_error(error: CellError, label: str) -> Attachment:
    text = f"<error>\n{error.text}</error>"
    return Attachment(kind="error", label=label, summary=error.line, text=text, cell_id=error.cell_id)
