"""What `#` can name in a message, and the chip for each."""

import asyncio
import contextlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..conversation.parts import Attachment
from ..conversation.routing import CODE, WORD_START
from ..engine.sendable import check_attachments
from ..errors import Refusal
from ..kernel import attachments, cells, files, limits, outputs, schema, variables
from ..kernel.activity import CellError
from ..wire.kernel import Reference

if TYPE_CHECKING:
    from ..room.room import Room

# Indented lines are code too.
_TYPED = re.compile(rf"{CODE}|(?m:^(?: {{4}}|\t).*)|{WORD_START}#([^\W\d]\w*)")


def _typed_in(text: str) -> dict[str, None]:
    return dict.fromkeys(match[1] for match in _TYPED.finditer(text) if match[1])


async def with_typed(text: str, given: list[Attachment], edited_from: str) -> list[Attachment]:
    earlier = _typed_in(edited_from)
    typed = [name for name in _typed_in(text) if name not in earlier]
    known = variables.variables() if typed else {}
    names = [name for name in typed if name in known and not any(chip.label == name for chip in given)]

    def chips() -> list[Attachment]:
        return [attachments.of_variable(name, known[name], values=False) for name in names[: limits.ATTACHMENTS]]

    with contextlib.suppress(Refusal):  # a schema that is slow to read must not hold the message back
        return [*given, *await variables.looking(chips)] if names else given
    return given


async def complete(room: "Room", query: str) -> list[Reference]:
    live, wanted = room.live, query.casefold()
    groups: list[list[Reference]] = []
    if live.access != "off":
        with contextlib.suppress(Refusal):
            groups.append(await variables.looking(lambda: _variables(wanted)))
    if (error := live.last_error) and wanted in f"last error {error.line}".casefold():
        groups.append([Reference(kind="error", name="error", label="Last error", summary=error.line)])
    if live.beyond_schema:
        with contextlib.suppress(Refusal):
            groups.append(_cells(await live.notebook.cells(outputs=False), wanted))
    paths = await asyncio.to_thread(files.matching, Path(room.cwd), query, limits.COMPLETIONS)
    groups.append([Reference(kind="file", name=path, label=path, summary=size) for path, size in paths])
    share = limits.COMPLETIONS // max(1, sum(map(bool, groups)))
    return [reference for group in groups for reference in group[:share]]


async def attach(room: "Room", reference: Reference) -> Attachment:
    live, name = room.live, reference.name
    values = live.beyond_schema
    if reference.kind == "file":
        return of_file(
            room, await asyncio.to_thread(files.from_path, Path(room.cwd, name), room.cwd), Path(room.cwd, name)
        )
    if reference.kind == "variable" and live.access != "off":
        return await variables.looking(lambda: attachments.of_variable(name, variables.find(name), values=values))
    if not values:
        raise Refusal(f'That cannot be attached with kernel="{live.access}". Make the chat with kernel="ask".')
    if reference.kind == "error":
        return of_error(live.last_error)
    cell = cells.find(await live.notebook.cells(only=name), name)
    image = next(iter(outputs.images(cell.outputs)), None)
    return Attachment(kind="cell", label=cell.label, summary=_first_line(cell), text=cell.text(), image=image)


def of_file(room: "Room", chip: Attachment, path: Path | None = None) -> Attachment:
    """The open notebook holds outputs, however it is attached. Of an upload, only the name is known."""
    notebook = room.saving.place.notebook.path
    with contextlib.suppress(OSError):
        if notebook and (path.samefile(notebook) if path else chip.label == notebook.name):
            chip.needs = "ask"
    check_attachments([chip], room.live.access)
    return chip


def of_error(error: CellError | None) -> Attachment:
    if error is None:
        raise Refusal("No cell has failed.")
    return Attachment(kind="error", label="Last error", summary=error.line, text=f"<error>\n{error.text}</error>")


def _variables(wanted: str) -> list[Reference]:
    known = variables.variables()
    names = [name for name in reversed(known) if wanted in name.casefold()]
    if wanted:  # otherwise the newest come first
        names.sort(key=lambda name: (not name.casefold().startswith(wanted), len(name)))
    names.sort(key=lambda name: callable(known[name]) and name.casefold() != wanted)
    return [
        Reference(kind="variable", name=name, label=name, summary=schema.headline(known[name]))
        for name in names[: limits.COMPLETIONS]
    ]


def _cells(found: list[cells.Cell], wanted: str) -> list[Reference]:
    return [
        Reference(kind="cell", name=cell.id, label=cell.label, summary=_first_line(cell))
        for cell in found
        if cell.source.strip()
        and (f"cell{cell.number}".startswith(wanted) or (len(wanted) > 2 and wanted in _first_line(cell).casefold()))
    ]


def _first_line(cell: cells.Cell) -> str:
    return cell.source.strip().partition("\n")[0][:60]
