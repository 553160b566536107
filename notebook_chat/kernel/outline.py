"""The open notebook's cells without their text, as one browser keeps reporting them (js/src/hosts/outline.ts)."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Entry = tuple[str, int, bool]  # a cell's id, the digest of its source, and whether it is code


class Sketch(NamedTuple):
    number: int  # from 1
    digest: int  # 0 for an empty cell
    is_code: bool


def digest_of(source: str) -> int:
    return zlib.crc32(source.encode(errors="replace"))


@dataclass(frozen=True)
class Outline:
    version: int = 0
    entries: Sequence[Entry] = ()

    def spliced(self, version: int, start: int, removed: int, added: Sequence[Entry]) -> "Outline":
        return Outline(version, [*self.entries[:start], *added, *self.entries[start + removed :]])

    @cached_property
    def cells(self) -> Mapping[str, Sketch]:
        """By id, in order."""
        return {id_: Sketch(number, digest, code) for number, (id_, digest, code) in enumerate(self.entries, 1)}
