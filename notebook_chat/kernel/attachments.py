"""Turns what Python passes as `attach=` into chips."""

from collections.abc import Iterable

from ..conversation.parts import Attachment


def from_objects(objects: Iterable[object], cwd: str) -> list[Attachment]:
    """Called on the caller's thread."""
    return []
