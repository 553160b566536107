"""Commands that reach the live kernel and the notebook's cells."""

from typing import Any, Literal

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


class SeenCell(Shape):
    """A cell as it was at the person's click."""

    number: int
    saved: dict[str, Any]  # in the notebook's format
    edited: bool = False  # since it ran


class Selection(Shape):
    text: str
    within: Literal["source", "output"]


class AttachCell(Command):
    """Make the chip for the active cell's source and output, or for the text that is selected there."""

    cell: SeenCell
    selection: Selection | None = None


class Upload(Command):
    """Make the chip for a pasted, dropped or picked file that is not an image."""

    name: str
    data: str  # base64


class FixError(Command):
    persona: str
    cell: SeenCell | None = None  # that shows the error; None means the kernel's last error
    explain: bool = False  # and change nothing


class Submitted(Shape):
    message: str  # its id, in the queue and then in the transcript


class DismissError(Command):
    pass


class UseCode(Command):
    """A code block's "Insert below" or "Run"."""

    code: str
    run: bool
    under: str | None = None  # the `%%chat` cell that shows the block; None for the chat's own


class UndoCellChange(Command):
    message: str
    tool_call: str


class BeginCall(Command):
    """A browser is about to carry out a call that may take long."""

    call: str


class Revoke(Command):
    grant: str
