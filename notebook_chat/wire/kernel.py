"""Commands that reach the live kernel and the notebook's cells."""

from typing import Literal

from ..shape import Shape
from .envelope import Command


class Reference(Shape):
    kind: Literal["variable", "file", "cell", "error"]
    name: str
    label: str
    summary: str = ""


class References(Shape):
    references: list[Reference]


class CompleteReference(Command):
    """What `#query` could mean."""

    query: str


class Attach(Command):
    """Make the chip for a reference. The view sends it back with the message, unchanged."""

    reference: Reference


class Upload(Command):
    """Make the chip for a pasted, dropped or picked file that is not an image."""

    name: str
    data: str  # base64


class FixError(Command):
    persona: str


class DismissError(Command):
    pass


class UseCode(Command):
    """A code block's "Insert below" or "Run"."""

    code: str
    run: bool


class UndoCellChange(Command):
    message: str
    tool_call: str


class BeginCall(Command):
    """A browser is about to carry out a call that may take long."""

    call: str


class Revoke(Command):
    grant: str
