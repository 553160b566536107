"""What "Allow for this turn" has granted. It belongs to one turn, and is never saved."""

from collections.abc import Callable, Collection
from typing import Literal

Right = Literal["values", "run", "cells"]

RIGHTS: dict[Right, str] = {"run": "run code", "values": "see values", "cells": "change cells"}


def granted_for(needed: Collection[Right]) -> list[Right]:
    """Once code runs unseen, little is left to guard. The other rights give only themselves."""
    return list(RIGHTS if "run" in needed else needed)


class Allowance:
    def __init__(self, is_possible: Callable[[], bool], changed: Callable[[], None]) -> None:
        self._is_possible, self._changed = is_possible, changed
        self._granted: set[Right] = set()

    @property
    def rights(self) -> set[Right]:
        return self._granted if self._is_possible() else set()

    @property
    def words(self) -> str:
        """What the persona may do, or nothing."""
        if "run" in self.rights:
            return RIGHTS["run"]
        return " and ".join(words for right, words in RIGHTS.items() if right in self.rights)

    def grant(self, needed: Collection[Right]) -> None:
        if self._is_possible():
            self._granted.update(granted_for(needed))
            self._changed()

    def end(self) -> None:
        self._granted.clear()
        self._changed()
