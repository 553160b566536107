"""The tools that agents are offered. Each docstring and description is read by the model."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from pydantic import ConfigDict, Field

from ..conversation.parts import Image
from ..conversation.shape import Shape

_CELL_ID = "The cell's id, from read_notebook."
_THEN_RUN = "Also run the cell, and return its output."


class Tool(Shape):
    model_config = ConfigDict(extra="forbid")
    called: ClassVar[str]


class ListVariables(Tool):
    """List the variables in the user's live Python kernel, with their types and shapes. Needs no approval."""

    called = "list_variables"


class InspectVariable(Tool):
    """Describe one live variable: its type, shape, columns and dtypes. With values=true, which the user must approve,
    also its first and last rows and summary statistics. Lazy objects are never computed."""

    called = "inspect_variable"
    name: str = Field(description="A variable's name, not an expression.")
    values: bool = Field(default=False, description="Include a preview of its values.")


class RunPython(Tool):
    """Run Python in the user's live kernel, where their variables are, once they approve. Returns printed text, the
    last expression's value, any traceback, and plots as images. IPython magics and top-level await work. Assignments
    change the user's variables. No cell is added to the notebook."""

    called = "run_python"
    code: str


class ReadNotebook(Tool):
    """Read the open notebook, once the user approves: each cell's id, source and shortened outputs."""

    called = "read_notebook"
    cell_id: str = Field(default="", description="Read only this cell, in full and with its images.")


class ReadLastError(Tool):
    """Read the source and traceback of the cell that last failed, once the user approves."""

    called = "read_last_error"


class InsertCell(Tool):
    """Add a cell to the open notebook, once the user approves. Use this, never a file edit, to change the notebook."""

    called = "insert_cell"
    source: str
    after: str = Field(default="", description="The id of the cell to put it under. By default, under the chat.")
    cell_type: Literal["code", "markdown"] = "code"
    run: bool = Field(default=False, description=_THEN_RUN)


class EditCell(Tool):
    """Replace the source of a cell in the open notebook, once the user approves. Use this, never a file edit, to
    change the notebook. It is refused if the cell has changed since you read it."""

    called = "edit_cell"
    cell_id: str = Field(description=_CELL_ID)
    old_source: str = Field(description="The cell's whole source, as you last read it.")
    source: str = Field(description="The cell's whole new source.")
    run: bool = Field(default=False, description=_THEN_RUN)


class RunCell(Tool):
    """Run a cell of the open notebook, once the user approves, and return its output."""

    called = "run_cell"
    cell_id: str = Field(description=_CELL_ID)


TOOLS: dict[str, type[Tool]] = {tool.called: tool for tool in Tool.__subclasses__()}


@dataclass
class Result:
    """What the agent gets back."""

    text: str
    images: list[Image] = field(default_factory=list)
    failed: bool = False
