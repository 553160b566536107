"""Commands that keep the notebook in step with the kernel."""

from ..shape import Shape
from .envelope import Command


class KeepAsCell(Command):
    """Sending it twice does no more than sending it once."""

    names: list[str] | None  # None is all


class Kept(Shape):
    cells: list[str] = []  # by id
    to_paste: list[str] = []  # the cells' sources, where none can be inserted
    doubts: list[str] = []  # the variables that a run from the top may give other values


class CheckCells(Command):
    """Answered once the marks are up to date."""
