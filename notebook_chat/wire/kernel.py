"""Commands that reach the live kernel and the notebook's cells."""

from typing import Literal

from ..conversation.parts import Attachment
from ..conversation.shape import Shape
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

    type: Literal["complete_reference"] = "complete_reference"
    query: str
    Result = References


class Attach(Command):
    """Make the chip for a reference. The view sends it back with the message, unchanged."""

    type: Literal["attach"] = "attach"
    reference: Reference
    Result = Attachment


class Upload(Command):
    """Make the chip for a pasted, dropped or picked file that is not an image."""

    type: Literal["upload"] = "upload"
    name: str
    data: str  # base64
    Result = Attachment


class FixError(Command):
    type: Literal["fix_error"] = "fix_error"
    persona: str


class DismissError(Command):
    type: Literal["dismiss_error"] = "dismiss_error"


class UseCode(Command):
    """A code block's "Insert below" or "Run"."""

    type: Literal["use_code"] = "use_code"
    code: str
    run: bool


class UndoCellChange(Command):
    type: Literal["undo_cell_change"] = "undo_cell_change"
    message: str
    tool_call: str


class Revoke(Command):
    type: Literal["revoke"] = "revoke"
    grant: str
