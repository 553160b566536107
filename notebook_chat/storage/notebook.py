"""Reads what a saved notebook holds of its chats. The kernel never writes the file."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import Refusal
from ..limits import MB, RECORD_BYTES
from .record import METADATA_PREFIX, MIME, Record, parse


@dataclass
class SavedCell:
    id: str | None
    source: str
    records: list[Any]  # unchecked

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for record in self.records if (key := _key_of(record))))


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
            )
            for cell in _get(self._json, "cells", list)
        ]

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for cell in self.cells for key in cell.keys))

    def find(self, key: str, own_cell: str | None = None) -> Found:
        """A record too damaged to say whose it is counts as that of the cell it is in."""
        found = Found()
        if self.size > RECORD_BYTES:
            found.problem = f"The notebook is over {RECORD_BYTES // MB} MB, so it was not read. Clear some outputs."
        pages = [
            record
            for cell in self.cells
            for record in cell.records
            if _key_of(record) == key or (not _key_of(record) and own_cell and cell.id == own_cell)
        ]
        header = _get(self._json, "metadata", dict).get(METADATA_PREFIX + key)
        for saved in pages if header is None else [header, *pages]:
            try:
                found.records.append(parse(saved))
            except Refusal as error:
                found.problem, found.unreadable = str(error), pages
        return found


def _key_of(record: Any) -> str:
    return str(_get(record, "key", str))


def _get(value: Any, key: str, kind: type) -> Any:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, kind) else kind()
