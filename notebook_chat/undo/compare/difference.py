"""All that is found out about two tables, from which the facts and the detail are written."""

from dataclasses import dataclass

from . import columns, matching
from .columns import Columns
from .libraries.base import Library, Table
from .matching import Match
from .pairing import Sides


@dataclass
class Difference:
    library: Library
    old: Table
    new: Table
    columns: Columns
    match: Match | None  # its tallies are those of the kept columns

    def sides(self, pair: tuple[int, int]) -> Sides:
        return Sides(self.old.columns[pair[0]], self.new.columns[pair[1]])


def between(library: Library, old: Table, new: Table) -> Difference:
    found = Difference(library, old, new, columns.by_name(library, old, new), None)
    pairs = found.columns.kept + columns.likely_renamed(library, old, new, found.columns)
    found.match = matching.match(library, old, new, list(map(found.sides, pairs)))
    library.clock.allow_a_little()
    if found.match:
        del found.match.tallies[len(found.columns.kept) :]
        columns.find_moved(library, old, new, found.columns, found.match.pairing)
    return found
