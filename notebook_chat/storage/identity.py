"""Decides which chat a `Chat()` is. docs/saving.md has the rules.

A chat's id is its identity, and travels with its cell. Paths, cell ids, code and names only help to find it.
"""

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from .homes import Home, digest, lines_of, name_in
from .journal import JournalError
from .notebook import SavedCell, SavedNotebook
from .notebook_file import FileId, NotebookFile, mentions, whereabouts

Cells = Mapping[str, Sequence[str]]  # every cell of a notebook, with the ids of the chats that it holds

# Not VS Code's URIs, which change when the file is reopened, nor the numbers that nbstripout hands out afresh.
_DEPENDABLE = re.compile(r"(?!\d{1,5}$)[\w-]{1,64}")


@dataclass(frozen=True)
class Asker:
    """One call of `Chat(…)`, and what the front end said of its cell."""

    name: str | None = None
    cell_id: str | None = None
    source: str = ""
    held: Sequence[str] = ()  # chats, by the cell's metadata
    deleted_cells: Sequence[str] = ()
    earlier: Sequence[str] = ()  # chats that this run of the cell has already made
    later: Sequence[str] = ()  # and those that it has gone on to make

    @property
    def siblings(self) -> set[str]:
        return {*self.earlier, *self.later}


@dataclass(frozen=True)
class Match:
    """`moved` is a move that is likely but not sure. `arrived` has no journal on this machine."""

    how: Literal["same", "moved", "copy", "arrived", "new"] = "new"
    id: str | None = None  # that the notebook knows it by
    home: Home | None = None  # for a copy, the original's, if the saved file cannot give its transcript
    twin: bool = False  # a copy of another cell in this notebook


def is_dependable(cell_id: str | None) -> bool:
    return bool(cell_id and _DEPENDABLE.fullmatch(cell_id))


class Finder:
    def __init__(
        self,
        asker: Asker,
        file: NotebookFile,
        saved: SavedNotebook,
        homes: Sequence[Home],
        in_kernel: Mapping[str, bool | None],
        live: Cells | None = None,
    ) -> None:
        """`in_kernel` has the journals that this kernel has opened, and whether each is on show, if it is open."""
        self._asker, self._file, self.saved, self._in_kernel, self._live = asker, file, saved, in_kernel, live
        self.homes = sorted(homes, key=lambda home: -home.opened)
        self._lines = lines_of(asker.source)

    def match(self) -> Match:
        asker = self._asker
        if asker.name is not None and (named := self._by_name(asker.name)):
            return named
        held = [chat for chat in self._held if chat not in asker.siblings]
        if asker.name is not None:  # it may have gained the name, unless a chat has been added to the cell
            gains = held and self._name_of(held[0]) is None and asker.source.count("Chat(") <= len(self._held)
            held = held[:1] if gains else []
        elif re.search(r"\bname\s*=", asker.source):
            held = [chat for chat in held if self._name_of(chat) is None]
        if held:
            return self._by_id(held[0], next(iter(self._hinted), None))
        merged = [home for home in self.unclaimed() if home.name is None and set() < {*home.lines} < {*self._lines}]
        if len(merged) == 1 and self._cells is not None and merged[0].cell not in self._cells:
            return Match("same", merged[0].id, merged[0])
        return Match()

    def key_for(self, match: Match) -> str:
        """Its label in the notebook's metadata, which changes as seldom as it can."""
        asker = self._asker
        if asker.name is not None:
            return f"name:{asker.name}"
        known = "" if match.twin or not match.id else self._key_of(match.id)
        if known and name_in(known) is None:
            return known
        where = f"cell:{asker.cell_id}" if is_dependable(asker.cell_id) else f"source:{digest(asker.source.strip())}"
        taken = {home.key for home in self.homes if home.notebook == self._file.scope} | {*self.saved.keys.values()}
        start = len(asker.earlier)
        return next(key for n in range(start, start + len(taken) + 1) if (key := f"{where}#{n}") not in taken)

    def of_this_notebook(self) -> list[Home]:
        """Also those that it may have had, which are listed and offered but never opened unasked."""
        return [
            home
            for home in self.homes
            if self._tie(home)
            or (home.notebook == self._file.scope and not self._is_elsewhere(home))
            or (self._carries(home.id) and not self._stands(home))
        ]

    def unclaimed(self) -> list[Home]:
        return [home for home in self.homes if self._tie(home) and not self.in_another_cell(home)]

    def likely(self) -> list[Home]:
        """What an empty chat could be meant to go on with, the likeliest first."""
        sure = self._cells is not None or self._saved_cell is not None
        homes = [
            home
            for home in self.of_this_notebook()
            if not home.held_elsewhere and not (self.in_another_cell(home) and (sure or self.is_open(home)))
        ]
        homes += [
            home for home in self.homes if home.id in self._asker.held and home not in homes and not self._has_cell
        ]
        return sorted(homes, key=lambda home: (home.id not in self._held, -len({*home.lines} & {*self._lines})))

    def is_open(self, home: Home) -> bool:
        return self._in_kernel.get(home.journal) is not None

    def in_another_cell(self, home: Home) -> bool:
        asker = self._asker
        if home.id in asker.siblings:
            return True
        if home.cell and home.cell == asker.cell_id and (is_dependable(home.cell) or home.journal in self._in_kernel):
            return self.is_open(home) and home.order > len(asker.earlier)
        if self._cells is not None and is_dependable(home.cell):
            return home.cell in self._cells and home.id in (self._cells[home.cell or ""] or [home.id])
        if self.is_open(home):
            if not asker.cell_id:
                return list(home.lines) != self._lines
            gone = home.cell in asker.deleted_cells or not (is_dependable(home.cell) or self._in_kernel[home.journal])
            return not gone
        others = [cell for cell in self.saved.cells if cell is not self._saved_cell and home.id in cell.chats]
        if self._saved_cell and home.id in self._saved_cell.chats:
            return any(cell.id == home.cell or lines_of(cell.source) == list(home.lines) for cell in others)
        return any(cell.id == home.cell for cell in others) if home.id in asker.held else bool(others)

    # What the cell held.

    @cached_property
    def _held(self) -> Sequence[str]:
        asker, cell = self._asker, None
        ours = [home for home in self.homes if home.journal in self._in_kernel and home.id not in asker.later]
        remembered = [home for home in ours if home.cell and home.cell == asker.cell_id]
        if known := [home.id for home in sorted(remembered, key=lambda home: home.order)]:
            return [*known, *(chat for chat in asker.held[len(known) :] if chat not in known)]
        if asker.held or ((cell := self._saved_cell) and cell.held):
            return cell.held if cell else asker.held
        hinted, shown = [home.id for home in self._hinted], cell.chats if cell else []
        # A cell's output may be the transcript of a chat that another cell makes.
        made_here = any(not (home := self._own(chat)) or not self.in_another_cell(home) for chat in shown)
        labelled = [chat for chat, key in self.saved.keys.items() if cell and key.startswith(f"cell:{cell.id}#")]
        return shown if made_here else hinted or shown or labelled

    @cached_property
    def _hinted(self) -> list[Home]:
        """The chats that this cell made, as their journals have it."""
        asker, cell = self._asker, self._saved_cell
        ids = {cell_id for cell_id in (asker.cell_id, cell.id if cell else None) if is_dependable(cell_id)}
        by_code = cell is not None and not is_dependable(asker.cell_id)
        label = f"source:{digest(asker.source.strip())}#"
        found = [
            home
            for home in self.homes
            if home.cell in ids or (by_code and (list(home.lines) == self._lines or home.key.startswith(label)))
            if home.id not in asker.siblings and self._tie(home)
        ]
        return sorted(found, key=lambda home: home.order)

    @cached_property
    def _saved_cell(self) -> SavedCell | None:
        asker, cells = self._asker, self.saved.cells
        if is_dependable(asker.cell_id):
            found = [cell for cell in cells if cell.id == asker.cell_id]
        else:
            found = [cell for cell in cells if cell.source.strip() == asker.source.strip()]
        return found[0] if len(found) == 1 else None

    @property
    def _has_cell(self) -> bool:
        return self._saved_cell is not None

    @cached_property
    def _cells(self) -> Cells | None:
        """Only if they are known from after this cell was made."""
        if self._live is None and self._has_cell and is_dependable(self._asker.cell_id):
            return {cell.id: cell.held for cell in self.saved.cells if cell.id}
        return self._live

    def _key_of(self, chat: str) -> str:
        home = self._own(chat)
        elsewhere = (home.key for home in self.homes if home.id == chat)
        return home.key if home else self.saved.keys.get(chat) or next(elsewhere, "")

    def _name_of(self, chat: str) -> str | None:
        return name_in(self._key_of(chat))

    # From an id or a name to a journal.

    def _by_name(self, name: str) -> Match | None:
        ours = next((home for home in self.homes if home.name == name and self._tie(home)), None)
        if ours and (ours.journal in self._in_kernel or ours.id in self._asker.held):
            return Match(self._tie(ours) or "same", ours.id, ours)
        carried = [chat for chat in (*self.saved.keys, *self._asker.held) if self._name_of(chat) == name]
        if carried or ours:
            return self._by_id(carried[0] if carried else ours.id if ours else "", ours, named=True)
        return None

    def _by_id(self, chat: str, hinted: Home | None, *, named: bool = False) -> Match:
        pasted = chat in self._asker.held and self._file.path is not None
        if home := self._own(chat):
            if named or not self.in_another_cell(home):
                return Match(self._tie(home) or "same", chat, home)
            return Match("copy", chat, home if pasted and not self._has_cell else None, twin=True)
        others = [home for home in self.homes if home.id == chat]
        if not others and hinted and not self._carries(hinted.id):  # 0.1 gave a chat another id on each machine
            return Match("same", chat, hinted)
        marked = [home for home in others if home.mark in self.saved.marks]
        origin = next(iter(marked or others), None) if len(marked or others) == 1 else None
        label = self.saved.keys.get(chat, "")
        if not named and any(c is not self._saved_cell and label.startswith(f"cell:{c.id}#") for c in self.saved.cells):
            return Match("copy", chat, twin=True)
        if origin and not self._stands(origin):
            return Match("moved", chat, origin)
        unsaved = pasted and not (self._file.path and mentions(self._file.path, chat))
        return Match("copy", chat, origin if unsaved else None) if others else Match("arrived", chat)

    def _own(self, chat: str) -> Home | None:
        return next((home for home in self.homes if home.id == chat and self._tie(home)), None)

    # Whose a journal is.

    def _carries(self, chat: str) -> bool:
        return chat in self._asker.held or chat in self.saved.keys or any(chat in c.held for c in self.saved.cells)

    @cached_property
    def _file_id(self) -> FileId | None:
        return self._file.id if self.saved.path else None

    def _tie(self, home: Home) -> Literal["same", "moved"] | None:
        """Whether the journal is this notebook's."""
        file, here = self._file_id, home.notebook == self._file.scope
        if home.journal in self._in_kernel and not home.held_elsewhere and here:
            return "same"
        if file and home.file == file and (here or file.born or self._carries(home.id)):
            if self._carries(home.id) or home.seen is None:
                return "same" if here or file.born else "moved"
            same_cell = home.cell == self._asker.cell_id or list(home.lines) == self._lines
            return "same" if home.seen == "output" and same_cell else None  # the outputs have been cleared
        if not here or self._is_elsewhere(home):
            return None
        if self._carries(home.id):
            others = [other for other in self.homes if other.id == home.id and other.journal != home.journal]
            if any(other.mark in self.saved.marks and self._stands(other) for other in others):
                return None  # a fresh copy, under the name of an earlier one
            return "moved" if others and home.file else "same"
        if home.file is None or (file and not (home.shown or home.seen)):
            return "same"
        with contextlib.suppress(JournalError):
            return "same" if any(map(home.file_of_journal.conversation, self.saved.conversations)) else None
        return None

    def _is_elsewhere(self, home: Home) -> bool:
        """Whether its notebook has left this path, and is still there."""
        path = Path(home.notebook)
        if home.file or not self._file.path or home.opened or self._carries(home.id):
            return whereabouts(path, home.file) not in (None, path)
        return any(mentions(other, home.id) for other in path.parent.glob("*.ipynb"))  # 0.1 noted only the path

    def _stands(self, home: Home) -> bool:
        """Whether the chat is still in a notebook other than this one."""
        path = whereabouts(Path(home.notebook), home.file) or Path(home.notebook)
        if path == self._file.path or not path.is_file():
            return False
        if home.held_elsewhere or path.suffix != ".ipynb":
            return home.held_elsewhere or mentions(path, home.id)
        saved = SavedNotebook(path)  # a cell that is cut leaves the chat's label behind
        return any(home.id in cell.chats for cell in saved.cells) or (home.id in saved.keys and home.seen != "metadata")
