from typing import NamedTuple

from ...conversation.changes import Detail, Fact


class Comparison(NamedTuple):
    facts: list[Fact]  # empty only if the two are the same in every way
    detail: Detail | None = None
