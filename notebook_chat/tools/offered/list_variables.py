from pydantic import Field

from ...kernel import variables
from ..tool import Result, Tool, ToolUse


class ListVariables(Tool):
    """List the variables in the user's live Python kernel, with their types and shapes. Needs no approval."""

    called = "list_variables"
    matching: str = Field(default="", description="Only names that hold this, imports and private ones included.")

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Listed the variables", kind="read")
        return use.tell(await variables.looking(lambda: variables.listing(self.matching)))
