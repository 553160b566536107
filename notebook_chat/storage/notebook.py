"""Reads what a saved notebook holds of its chats. The kernel never writes the file."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import Refusal
from ..limits import MB, RECORD_BYTES
from .record import CELL_METADATA, ID_PATTERN, METADATA_PREFIX, MIME, Record, parse

_ID = re.compile(ID_PATTERN)


def chats_in(metadata: Any) -> list[str]:
    """The ids of the chats that a cell makes, as its metadata has them, with gaps."""
    return [chat if _ids([chat]) else "" for chat in _get(metadata, CELL_METADATA, list)]


@dataclass
class SavedCell:
    id: str | None
    source: str
    records: list[Any]  # unchecked
    held: list[str]  # by its metadata

    @property
    def chats(self) -> list[str]:
        """With those whose transcript it shows."""
        return _ids([*self.held, *(_get(record, "id", str) for record in self.records)])


@dataclass
class Found:
    """One chat's share of a notebook."""

    records: list[Record] = field(default_factory=list)  # from metadata, and the pages in outputs
    problem: str | None = None
    unreadable: list[Any] = field(default_factory=list)  # all its pages as they were, if any could not be read


class SavedNotebook:
    """Read on first use. A notebook that is missing or unreadable holds nothing."""

    def __init__(self, path: Path | None, fetch: Callable[[], Any] | None = None) -> None:
        self.path, self._fetch = path, fetch

    @property
    def size(self) -> int:
        try:
            return self.path.stat().st_size if self.path else 0
        except OSError:
            return 0

    @cached_property
    def _json(self) -> Any:
        if self._fetch:
            return self._fetch()
        try:
            return json.loads(self.path.read_bytes()) if self.path and self.size <= RECORD_BYTES else None
        except (OSError, ValueError, RecursionError):
            return None

    @cached_property
    def cells(self) -> list[SavedCell]:
        return [
            SavedCell(
                id=_get(cell, "id", str) or _get(_get(cell, "metadata", dict), "id", str),  # Colab's place for it
                source=_get(cell, "source", str) or "".join(map(str, _get(cell, "source", list))),
                records=[
                    data[MIME] for output in _get(cell, "outputs", list) if MIME in (data := _get(output, "data", dict))
                ],
                held=chats_in(_get(cell, "metadata", dict)),
            )
            for cell in _get(self._json, "cells", list)
        ]

    @cached_property
    def _headers(self) -> list[Any]:
        return [value for key, value in _get(self._json, "metadata", dict).items() if key.startswith(METADATA_PREFIX)]

    @property
    def _records(self) -> list[Any]:
        return [record for cell in self.cells for record in cell.records]

    @cached_property
    def keys(self) -> dict[str, str]:
        """By the id of each chat."""
        saved = [*self._records, *self._headers]
        return {chat: _get(each, "key", str) for each in saved for chat in _ids([_get(each, "id", str)])}

    @cached_property
    def marks(self) -> set[str]:
        return {_get(record, "mark", str) for record in self._records}

    @cached_property
    def conversations(self) -> set[str]:
        return {_get(_get(record, "conversation", dict), "id", str) for record in self._records} - {""}

    def find(self, chat: str, own_cell: str | None = None, *, only_in_cell: bool = False) -> Found:
        """A record too damaged to say whose it is counts as that of the cell it is in."""
        found = Found()
        if self.size > RECORD_BYTES:
            found.problem = f"The notebook is over {RECORD_BYTES // MB} MB, so it was not read. Clear some outputs."
        own = [cell for cell in self.cells if own_cell and cell.id == own_cell]
        pages = [
            record
            for cell in (own if only_in_cell and own else self.cells)
            for record in cell.records
            if (whose := _ids([_get(record, "id", str)])) == [chat] or (not whose and cell in own)
        ]
        headers = [header for header in self._headers if _get(header, "id", str) == chat]
        for saved in [*headers, *pages]:
            try:
                found.records.append(parse(saved))
            except Refusal as error:
                found.problem, found.unreadable = str(error), pages
        return found


def _ids(values: list[Any]) -> list[str]:
    return list(dict.fromkeys(value for value in values if isinstance(value, str) and _ID.fullmatch(value)))


def _get(value: Any, key: str, kind: type) -> Any:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, kind) else kind()
