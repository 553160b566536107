"""Decides which chat a `Chat()` is. docs/saving.md has the rules.

A chat's id is its identity, and travels with its cell. Paths, cell ids, code and names only help to find it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from .asker import Asker, is_dependable
from .homes import Home, digest, lines_of, name_in
from .notebook import SavedCell, SavedNotebook
from .notebook_file import NotebookFile, mentions
from .ties import Ties


@dataclass(frozen=True)
class Match:
    """`moved` is a move that is likely but not sure. `arrived` has no journal on this machine."""

    how: Literal["same", "moved", "copy", "arrived", "new"] = "new"
    id: str | None = None  # that the notebook knows it by
    home: Home | None = None  # for a copy, the original's, if the saved file cannot give its transcript
    twin: bool = False  # a copy of another cell in this notebook


class Finder:
    def __init__(
        self,
        asker: Asker,
        file: NotebookFile,
        saved: SavedNotebook,
        homes: Sequence[Home],
        in_kernel: Mapping[str, bool | None],
        live: Sequence[SavedCell] | None = None,
    ) -> None:
        """`in_kernel` has the journals that this kernel has opened, and whether each is on show, if it is open."""
        self._asker, self._file, self.saved, self._in_kernel, self._live = asker, file, saved, in_kernel, live
        self.homes = sorted(homes, key=lambda home: -home.opened)
        self.ties = Ties(asker, file, saved, self.homes, in_kernel)

    def match(self) -> Match:
        asker = self._asker
        if asker.name is not None and (named := self._by_name(asker.name)):
            return named
        held = self._held_for_this_call()
        if asker.name is not None:  # it may have gained the name, unless a chat has been added to the cell
            gains = held and self._name_of(held[0]) is None and asker.source.count("Chat(") <= len(self._held)
            held = held[:1] if gains else []
        elif re.search(r"\bname\s*=", asker.source):
            held = [chat for chat in held if self._name_of(chat) is None]
        if held:
            return self._by_id(held[0], next(iter(self._hinted), None))
        merged = [
            home
            for home in self.unclaimed()
            if home.name is None and set() < {*home.lines} < {*asker.lines} and home.line in (None, asker.line)
        ]
        if len(merged) == 1 and self._cells is not None and all(cell.id != merged[0].cell for cell in self._cells):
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
        return list(filter(self.ties.may_be_ours, self.homes))

    def unclaimed(self) -> list[Home]:
        return [home for home in self.homes if self.ties.of(home) and not self.in_another_cell(home)]

    def likely(self) -> list[Home]:
        """What an empty chat could be meant to go on with, the likeliest first."""
        sure = self._cells is not None or self.saved_cell is not None
        homes = [
            home
            for home in self.of_this_notebook()
            if not home.held_elsewhere and not (self.in_another_cell(home) and (sure or self.is_open(home)))
        ]
        pasted = () if self.saved_cell else self._asker.held
        homes += [home for home in self.homes if home.id in pasted and home not in homes and not home.successor]
        return sorted(homes, key=lambda home: (home.id not in self._held, -len({*home.lines} & {*self._asker.lines})))

    def is_open(self, home: Home) -> bool:
        return self._in_kernel.get(home.journal) is not None

    def in_another_cell(self, home: Home) -> bool:
        asker = self._asker
        if home.id in asker.siblings:
            return True
        remembered = home.journal in self._in_kernel and home.id in (asker.held or [home.id])
        if home.cell and home.cell == asker.cell_id and (is_dependable(home.cell) or remembered):
            return self.is_open(home) and home.order > len(asker.earlier) and home.line != asker.line
        if self._cells is not None:
            return any(self._makes(cell, home) for cell in self._cells if cell.id != asker.cell_id)
        if self.is_open(home):
            if not asker.cell_id:
                return list(home.lines) != self._asker.lines
            gone = home.cell in asker.deleted_cells or not (is_dependable(home.cell) or self._in_kernel[home.journal])
            return not gone
        others = [cell for cell in self.saved.cells if cell is not self.saved_cell and home.id in cell.chats]
        if self.saved_cell and home.id in self.saved_cell.chats:
            return any(cell.id == home.cell or lines_of(cell.source) == list(home.lines) for cell in others)
        return any(cell.id == home.cell for cell in others) if home.id in asker.held else bool(others)

    def _makes(self, cell: SavedCell, home: Home) -> bool:
        lines = lines_of(cell.source)
        if cell.id != home.cell:  # cells may have been numbered afresh
            ours = list(home.lines) == self._asker.lines
            return not is_dependable(home.cell) and not ours and home.id in cell.chats and lines == list(home.lines)
        split_off = (
            cell.held and home.line in self._asker.lines and home.line not in lines and "Chat(" not in cell.source
        )
        return not split_off and home.id in (cell.held or [home.id] * is_dependable(cell.id))

    # What the cell held.

    def _held_for_this_call(self) -> list[str]:
        """A cell may make several chats. Each is known by its line, and failing that by its place."""
        asker = self._asker
        held = [chat for chat in self._held if chat and chat not in asker.siblings]
        lines = {home.id: home.line for home in reversed(self.homes) if home.line}
        if same_line := [chat for chat in held if asker.line and lines.get(chat) == asker.line]:
            return same_line
        if list(self._held[len(asker.earlier) :][:1]) == [""]:
            return []
        return [chat for chat in held if lines.get(chat) not in asker.lines]

    @cached_property
    def _held(self) -> Sequence[str]:
        asker, cell = self._asker, None
        ours = [home for home in self.homes if home.journal in self._in_kernel and home.id not in asker.later]
        remembered = [home for home in ours if home.cell and home.cell == asker.cell_id]
        known = [home.id for home in sorted(remembered, key=lambda home: home.order)]
        if known and (is_dependable(asker.cell_id) or not asker.held or known[0] in asker.held):
            return [*known, *(chat for chat in asker.held[len(known) :] if chat not in known)]
        if asker.held or ((cell := self.saved_cell) and cell.held):
            return cell.held if cell else asker.held
        hinted, shown = [home.id for home in self._hinted], cell.chats if cell else []
        # A cell's output may be the transcript of a chat that another cell makes.
        made_here = any(not (home := self._own(chat)) or not self.in_another_cell(home) for chat in shown)
        labelled = [chat for chat, key in self.saved.keys.items() if cell and key.startswith(f"cell:{cell.id}#")]
        if hinted and (not made_here or {*shown} <= {*hinted}):
            return hinted
        # A chat that is not displayed has no output, and leaves a gap in the numbers.
        number = self.saved.keys.get(shown[0], "").rpartition("#")[2] if shown else ""
        gaps = min(int(number), asker.source.count("Chat(") - len(shown)) if number.isdecimal() else 0
        return [*[""] * gaps, *shown] or labelled

    @cached_property
    def _hinted(self) -> list[Home]:
        """The chats that this cell made, as their journals have it."""
        asker, cell = self._asker, self.saved_cell
        ids = {cell_id for cell_id in (asker.cell_id, cell.id if cell else None) if is_dependable(cell_id)}
        by_code = cell is not None and not is_dependable(asker.cell_id)
        label = f"source:{digest(asker.source.strip())}#"
        found = [
            home
            for home in self.homes
            if home.cell in ids or (by_code and (list(home.lines) == self._asker.lines or home.key.startswith(label)))
            if home.id not in asker.siblings and self.ties.of(home)
        ]
        return sorted(found, key=lambda home: home.order)

    @cached_property
    def saved_cell(self) -> SavedCell | None:
        asker, cells = self._asker, self.saved.cells
        if is_dependable(asker.cell_id):
            found = [cell for cell in cells if cell.id == asker.cell_id]
        else:
            found = [cell for cell in cells if cell.source.strip() == asker.source.strip() != ""]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _cells(self) -> Sequence[SavedCell] | None:
        """Only if they are known from after this cell was made."""
        if self._live is None and self.saved_cell and self._asker.cell_id and self.saved_cell.id == self._asker.cell_id:
            return self.saved.cells
        return self._live

    def _key_of(self, chat: str) -> str:
        home = self._own(chat)
        elsewhere = (home.key for home in self.homes if home.id == chat)
        return home.key if home else self.saved.keys.get(chat) or next(elsewhere, "")

    def _name_of(self, chat: str) -> str | None:
        return name_in(self._key_of(chat))

    # From an id or a name to a journal.

    def _by_name(self, name: str) -> Match | None:
        ours = next((home for home in self.homes if home.name == name and self.ties.of(home)), None)
        if ours and (ours.journal in self._in_kernel or ours.id in self._asker.held):
            return Match(self.ties.of(ours) or "same", ours.id, ours)
        carried = [chat for chat in (*self.saved.keys, *self._asker.held) if self._name_of(chat) == name]
        if carried or ours:
            return self._by_id(carried[0] if carried else ours.id if ours else "", ours, named=True)
        return None

    def _by_id(self, chat: str, hinted: Home | None, *, named: bool = False) -> Match:
        pasted = chat in self._asker.held and self._file.path is not None
        if home := self._own(chat):
            if named or not self.in_another_cell(home):
                return Match(self.ties.of(home) or "same", chat, home)
            return Match("copy", chat, home if pasted and not self.saved_cell else None, twin=True)
        others = [home for home in self.homes if home.id == chat and not home.successor]
        if not others and hinted and not self.ties.carries(hinted.id):  # 0.1 gave a chat another id on each machine
            return Match("same", chat, hinted)
        marked = [home for home in others if home.mark in self.saved.marks]
        origin = next(iter(marked or others), None) if len(marked or others) == 1 else None
        label = self.saved.keys.get(chat, "")
        if not named and any(c is not self.saved_cell and label.startswith(f"cell:{c.id}#") for c in self.saved.cells):
            return Match("copy", chat, twin=True)
        if origin and not self.ties.stands(origin):
            return Match("moved", chat, origin)
        unsaved = pasted and not (self._file.path and mentions(self._file.path, chat))
        return Match("copy", chat, origin if unsaved else None) if others else Match("arrived", chat)

    def _own(self, chat: str) -> Home | None:
        return next((home for home in self.homes if home.id == chat and self.ties.of(home)), None)
