"""Commands about what a turn changed."""

from ..shape import Shape
from .envelope import Command


class Undo(Command):
    """Sending it twice does no more than sending it once."""

    message: str
    redo: bool = False
    only: list[str] | None = None  # changes, by id. None is all that can go back together
    overwrite: list[str] = []  # those whose later work the person has agreed to replace


class Undone(Shape):
    conflicts: list[str] = []  # the changes that have been changed again since. With any, nothing was touched


class ReadChange(Command):
    message: str
    change: str


class FreeCopies(Command):
    pass
