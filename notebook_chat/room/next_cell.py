"""The cell that `%%chat --insert` adds. Its first line names the question, so that running that again adds no twin."""

import contextlib
import hashlib
import time
from collections.abc import Sequence

from ..conversation.messages import Message
from ..conversation.parts import Text
from ..errors import Refusal
from ..hosts import host
from ..storage.markdown import python_blocks
from ..tools.open_notebook import OpenNotebook

_QUOTED_CHARS = 60

_added: dict[str, float] = {}  # when, by first line. An editor may not have saved it yet


async def choose(notebook: OpenNotebook, question: str, replies: Sequence[Message]) -> tuple[list[str], str]:
    """The cell to add, or else why there is none."""
    changes = [call.cell_change for reply in replies for call in reply.tool_calls]
    if any(change and change.action == "inserted" for change in changes):
        return [], ""
    finished = [reply for reply in replies if reply.stop_reason == "end_turn"]
    if not (blocks := {reply.author: found for reply in finished if (found := _blocks(reply))}):
        return [], f"No cell was added: the reply {'has no Python code' if finished else 'is not complete'}."
    every = [block for found in blocks.values() for block in found]
    if len(every) > 1 and any(block.startswith("%%") for block in every):
        return [], "No cell was added: one of the blocks is a cell magic, which needs a cell of its own."
    heading, codes = _heading(question), {author: "\n\n".join(found) for author, found in blocks.items()}
    body = "\n\n".join(f"# {author}\n{code}" if len(codes) > 1 else code for author, code in codes.items())
    if await _has_cell(notebook, heading, body):
        return [], "No cell was added: the notebook has one for this question. Delete it to get another."
    _added[heading] = time.time()
    if body.startswith("%%"):  # a cell magic works only on the first line, and what follows may not be Python
        return [body], ""
    return [f"{heading}\n{body}"], ""


def _blocks(reply: Message) -> list[str]:
    blocks = (block for part in reply.parts if isinstance(part, Text) for block in python_blocks(part.text))
    return list(filter(str.strip, blocks))


def _heading(question: str) -> str:
    words = " ".join(question.split())
    if len(words) > _QUOTED_CHARS:  # two questions may begin alike
        words = f"{words[:_QUOTED_CHARS]}… ({hashlib.sha256(words.encode(errors='replace')).hexdigest()[:4]})"
    return f"# Asked: {words}"


async def _has_cell(notebook: OpenNotebook, heading: str, body: str) -> bool:
    with contextlib.suppress(Refusal):
        cells = await notebook.cells(outputs=False)
        if any(heading in cell.source.splitlines() or cell.source.strip() == body for cell in cells):
            return True
    if notebook.is_editable or host.is_colab():  # it was read with its unsaved cells
        return False
    path = notebook.path
    return _added.get(heading, 0) > (path.stat().st_mtime if path and path.is_file() else 0)
