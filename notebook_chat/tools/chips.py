"""What `#` can name in a message or a click can add to it, and the chip for each."""

import asyncio
import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from ..conversation.parts import BEYOND_SCHEMA, Attachment
from ..conversation.routing import CODE, WORD_START, is_command, without_address
from ..engine.context import Context
from ..engine.sendable import check_attachments
from ..errors import Refusal
from ..kernel import attachments, cell_chips, cells, files, limits, schema, spelling, variables
from ..kernel.activity import CellError, activity
from ..wire.kernel import Reference, SeenCell, Selection
from .open_notebook import OpenNotebook

_CHECKED_WORDS = 100  # a pasted log may have thousands
# Indented lines are code too.
_TYPED = re.compile(rf"{CODE}|(?m:^(?: {{4}}|\t).*)|{WORD_START}#([^\W\d]\w*)")


class Chips:
    def __init__(self, chat: Context, notebook: OpenNotebook) -> None:
        self._chat, self._notebook = chat, notebook
        self.dismissed: CellError | None = None

    @property
    def last_error(self) -> CellError | None:
        """A traceback can hold values."""
        return activity().last_error if self._chat.access in BEYOND_SCHEMA else None

    def error_to_offer(self) -> str | None:
        error = self.last_error
        return error.line if error and error is not self.dismissed and activity().error_stands else None

    def going_with(self, text: str, names: Sequence[str], given: list[Attachment]) -> list[Attachment]:
        """Nobody chose to attach the active cell, so where it cannot go it is dropped, and refuses nothing."""
        chosen = [chip for chip in given if not chip.pointer]
        says_something = bool(text.strip() or chosen)
        is_alone = is_command(without_address(text, names), ())
        return given if says_something and not is_alone and self._chat.access != "off" else chosen

    async def with_typed(
        self, text: str, names: Sequence[str], given: list[Attachment], edited_from: str = ""
    ) -> list[Attachment]:
        """`given`, plus the schema of each variable that `text` newly names with #. `names` may be its address."""
        if not self._may_name(text, names):
            return given
        known, had = variables.variables(), {*_typed_in(edited_from), *(chip.label for chip in given)}
        wanted = [name for name in _typed_in(text) if name in known and name not in had][: limits.ATTACHMENTS]

        def chips() -> list[Attachment]:
            return [attachments.of_variable(name, known[name], values=False) for name in wanted]

        with contextlib.suppress(Refusal):  # a schema that is slow to read must not hold the message back
            return [*given, *await variables.looking(chips)] if wanted else given
        return given

    def near_misses(self, text: str, names: Sequence[str], edited_from: str = "") -> dict[str, str]:
        """Each word that `text` newly names with # and that is nearly a variable, with that variable's name."""
        if not self._may_name(text, names):
            return {}
        known, had = variables.variables(), _typed_in(edited_from)
        unknown = [word for word in _typed_in(text) if word not in known and word not in had][:_CHECKED_WORDS]
        own = variables.own() if unknown else {}
        return {word: meant for word in unknown if (meant := spelling.slip_for(word, own))}

    def check_typed(self, text: str, names: Sequence[str], way_out: str, edited_from: str = "") -> None:
        if misses := self.near_misses(text, names, edited_from):
            asked = [f"There is no variable {word}. Did you mean #{meant}?" for word, meant in misses.items()]
            raise Refusal(f"{' '.join(asked)} To send it as it is, {way_out}.")

    def _may_name(self, text: str, names: Sequence[str]) -> bool:
        return self._chat.access != "off" and "#" in text and not is_command(without_address(text, names), ())

    async def complete(self, query: str) -> list[Reference]:
        access, wanted = self._chat.access, query.casefold()
        groups: list[list[Reference]] = []
        if access != "off":
            with contextlib.suppress(Refusal):
                groups.append(await variables.looking(lambda: _variables(wanted)))
        if (error := self.last_error) and wanted in f"last error {error.line}".casefold():
            groups.append([Reference(kind="error", name="error", label="Last error", summary=error.line)])
        if access in BEYOND_SCHEMA:
            with contextlib.suppress(Refusal):
                groups.append(_cells(await self._notebook.cells(outputs=False), wanted))
        paths = await asyncio.to_thread(files.matching, Path(self._chat.cwd), query, limits.COMPLETIONS)
        groups.append([Reference(kind="file", name=path, label=path, summary=size) for path, size in paths])
        share = limits.COMPLETIONS // max(1, sum(map(bool, groups)))
        return [reference for group in groups for reference in group[:share]]

    async def of(self, reference: Reference) -> Attachment:
        access, cwd, name = self._chat.access, self._chat.cwd, reference.name
        values = access in BEYOND_SCHEMA
        if reference.kind == "file":
            path = await asyncio.to_thread(files.locate, name, cwd)
            return self.of_file(await asyncio.to_thread(files.from_path, path), path)
        if reference.kind == "variable" and access != "off":
            return await variables.looking(lambda: attachments.of_variable(name, variables.find(name), values=values))
        if reference.kind == "error":
            return self.of_error()
        self._check_values()
        return cell_chips.whole(cells.find(await self._notebook.cells(only=name), name))

    def of_cell(self, seen: SeenCell, selection: Selection | None) -> Attachment:
        self._check_values()
        cell = cells.from_json(seen.saved, seen.number)
        return cell_chips.selected(cell, selection.text, selection.within) if selection else cell_chips.whole(cell)

    def of_file(self, chip: Attachment, path: Path | None = None) -> Attachment:
        """The open notebook holds outputs, however it is attached. Of an upload, only the name is known."""
        notebook = self._notebook.path
        with contextlib.suppress(OSError):
            if notebook and (path.samefile(notebook) if path else chip.label == notebook.name):
                chip.needs = "ask"
        check_attachments([chip], self._chat.access)
        return chip

    def of_error(self, seen: SeenCell | None = None) -> Attachment:
        """The error that this cell shows, or else the kernel's last."""
        self._check_values()
        if seen:
            return cell_chips.shown_error(cells.from_json(seen.saved, seen.number), edited=seen.edited)
        if (error := self.last_error) is None:
            raise Refusal("No cell has failed.")
        return cell_chips.of_error(error, "Last error")

    def _check_values(self) -> None:
        if (access := self._chat.access) not in BEYOND_SCHEMA:
            raise Refusal(f'That cannot be attached with kernel="{access}". Make the chat with kernel="ask".')


def _typed_in(text: str) -> dict[str, None]:
    return dict.fromkeys(match[1] for match in _TYPED.finditer(text) if match[1])


def _variables(wanted: str) -> list[Reference]:
    known = variables.own() | {name: it for name, it in variables.variables().items() if name.casefold() == wanted}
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
        Reference(kind="cell", name=cell.id, label=cell.label, summary=cell.first_line)
        for cell in found
        if cell.source.strip()
        and (f"cell{cell.number}".startswith(wanted) or (len(wanted) > 2 and wanted in cell.first_line.casefold()))
    ]
