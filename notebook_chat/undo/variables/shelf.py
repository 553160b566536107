"""The turns whose copies are kept, across every chat of the process, and the bound on their memory."""

import functools
import heapq
from collections.abc import Callable

from ...hosts import cell_events
from ...kernel import variables
from .. import memory
from .entries import TOO_LARGE
from .turn import TurnVariables

_SHARE = 4  # copies take at most one part in so many of what would be free without them
_WATCHED = 300  # after each cell: the variables that the turns made most of. The rest may wait for the next step
_EVICTED = "The backup made room for newer ones."

_turns: dict[TurnVariables, Callable[[], None]] = {}  # oldest first, each with how to say that it has changed
_bound: dict[str, int] | None = None  # the id under each watched name after the last cell, unless they have changed


def keep(turn: TurnVariables, announce: Callable[[], None]) -> None:
    _listen()
    _look_again()
    _turns[turn] = announce


def drop(turn: TurnVariables) -> None:
    _turns.pop(turn, None)
    _look_again()


def limit() -> int:
    return (memory.free_bytes() + _held()) // _SHARE


def make_room(size: int, most: int, newest: TurnVariables) -> None:
    """The oldest turn goes first, and of each the largest copy."""
    _look_again()
    excess = _held() + size - most
    for turn, announce in _turns.copy().items() if excess > 0 else ():
        for entry in sorted(turn.entries.values(), key=lambda entry: -entry.size):
            if excess > 0 and entry.size:
                freed = turn.give_up(entry, TOO_LARGE if turn is newest and not size else _EVICTED)
                excess -= freed
        announce()
        if excess <= 0:
            return


def _held() -> int:
    return sum(turn.size for turn in _turns.copy())


@functools.cache
def _listen() -> None:
    cell_events.listen(lambda _: None, _after_cell)


def _look_again() -> None:
    global _bound
    _bound = None


def _after_cell(_result: object) -> None:
    """The person waits for this, and most cells bind none of those names."""
    global _bound
    value_of, bound = variables.namespace().get, _bound
    if bound is None or list(map(id, map(value_of, bound))) != list(bound.values()):
        let_go()
        entries = [entry for turn in reversed(_turns.copy()) for entry in turn.entries.values() if entry.made]
        largest = heapq.nlargest(_WATCHED, entries, key=lambda entry: entry.made_size)
        _bound = {entry.name: id(value_of(entry.name)) for entry in largest}


def let_go() -> None:
    """`del big` must free it, also if an agent made it."""
    turns = list(_turns.copy())
    others = {id(entry.there) for turn in turns for entry in turn.entries.values()}
    for turn in turns:
        turn.let_go(others)
