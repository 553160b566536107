"""Undo and Redo are one thing: each object and each name changes places with its other state."""

from collections.abc import Collection, Iterable
from typing import Any

from ..source import CannotUndo
from .entries import Entry, Kept
from .graph import look
from .kinds import alike
from .step import ABSENT


def conflicts(entries: Iterable[Entry], namespace: dict[str, Any]) -> list[Entry]:
    verdicts: dict[int, bool] = {}

    def is_as_left(key: int, kept: Kept) -> bool:
        if key not in verdicts:
            verdicts[key] = kept.is_as_left()
        return verdicts[key]

    def is_untouched(entry: Entry) -> bool:
        watched = entry.path if entry.undone else entry.path | entry.made
        is_bound = alike(entry.here, namespace.get(entry.name, ABSENT))
        return is_bound and not entry.is_mixed and all(map(is_as_left, watched, watched.values()))

    return [entry for entry in entries if not is_untouched(entry)]


def exchange(entries: Collection[Entry], namespace: dict[str, Any]) -> None:
    """All of it happens, or none."""
    objects = {key: kept for entry in entries for key, kept in entry.path.items()}
    # Two objects may share memory with no sign of it, so the earliest state is written last.
    ordered = sorted(objects.values(), key=lambda kept: (kept.kind.order, -kept.since))
    pairs = [(kept, _present(kept)) for kept in ordered]
    _write(pairs)
    for kept, present in pairs:
        kept.here, kept.there = kept.there, present
        kept.kind.drop_copy(kept.here)
    for entry in entries:
        entry.here, entry.there = entry.there, namespace.get(entry.name, ABSENT)
        entry.undone, entry.is_mixed, entry.is_orphaned = not entry.undone, False, False
        if entry.here is ABSENT:
            namespace.pop(entry.name, None)
        else:
            namespace[entry.name] = entry.here


def _present(kept: Kept) -> Any:
    try:
        state = look(kept.value, kept.kind, copy=True)
    except MemoryError:
        raise _failure(kept, "There is no memory to keep what it would replace. Free some, and try again.") from None
    if not kept.kind.same(kept.there, state) and (obstacle := kept.kind.obstacle(kept.there, state)):
        raise _failure(kept, obstacle)
    return state


def _write(pairs: list[tuple[Kept, Any]]) -> None:
    for count, (kept, _) in enumerate(pairs, 1):
        try:
            kept.kind.write(kept.value, kept.there)
        except BaseException as error:  # also an interrupt
            for written, present in pairs[:count]:
                written.kind.write(written.value, present)
            if isinstance(error, Exception):
                raise _failure(kept, f"Writing to it raised {type(error).__name__}.") from error
            raise


def _failure(kept: Kept, why: str) -> CannotUndo:
    return CannotUndo(f"No variable was put back, because a {type(kept.value).__name__} cannot be. {why}")
