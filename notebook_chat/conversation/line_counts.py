"""How many lines an edit added and removed, in a cell or a file."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from .changes import Fact

_COMPARED_PAIRS = 1_000_000  # of lines. Past this, counting those that differ could take seconds


class LineCounts(NamedTuple):
    added: int
    removed: int

    @property
    def fact(self) -> Fact:
        signed = [f"+{self.added:,}"] * bool(self.added) + [f"−{self.removed:,}"] * bool(self.removed)
        return Fact(text=f"{' '.join(signed)} line{'s' * (self.added + self.removed > 1)}")


def line_counts(old: Sequence[str], new: Sequence[str]) -> LineCounts | None:
    """None if no line differs, or too many do to count them."""
    start, end = alike_at_ends(old, new)
    old, new = (side[start : len(side) - end] for side in (old, new))
    if not (old or new) or len(old) * len(new) > _COMPARED_PAIRS:
        return None
    kept = sum(block.size for block in difflib.SequenceMatcher(None, old, new).get_matching_blocks()) if old else 0
    return LineCounts(len(new) - kept, len(old) - kept)


def alike_at_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines are the same at the start, and how many of the rest at the end."""
    start = _alike(old, new)
    return start, _alike(old[start:][::-1], new[start:][::-1])


def _alike(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((count for count, (one, other) in pairs if one != other), min(len(old), len(new)))
