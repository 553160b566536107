"""A picture pasted into a cell is megabytes of base64. An agent reads a short mark in its place."""

import itertools
import re

_DATA = re.compile(r";base64,([A-Za-z0-9+/=]{1000,})")  # as in js/src/hosts/reading.ts
_MARK = re.compile(r";base64,\[data \d+: [\d,]+ characters\]")


def fold(source: str) -> str:
    numbers = itertools.count(1)
    return _DATA.sub(lambda data: _mark(next(numbers), data), source)


def unfold(edited: str, original: str) -> str:
    """Puts back the data of `original` wherever `edited` still has its mark."""
    held = {_mark(number, data): data[0] for number, data in enumerate(_DATA.finditer(original), 1)}
    return _MARK.sub(lambda mark: held.get(mark[0], mark[0]), edited)


def _mark(number: int, data: re.Match[str]) -> str:
    return f";base64,[data {number}: {len(data[1]):,} characters]"
