from pydantic import Field

from ...kernel import outputs, preview, schema, variables
from ..tool import Result, Tool, ToolUse


class InspectVariable(Tool):
    """Describe one live variable: its type, shape, columns and dtypes. With values=true, which the user must approve,
    also its first and last rows and summary statistics. Lazy objects are never computed."""

    called = "inspect_variable"
    name: str = Field(description="A variable's name, not an expression.")
    values: bool = Field(default=False, description="Include a preview of its values.")

    async def carry_out(self, use: ToolUse) -> Result:
        name = self.name.strip().removeprefix("#")
        use.show(title=f"Inspect `{name[:80]}`", kind="read")
        variables.find(name)
        if self.values:
            await use.permit(f"Show {use.persona} the values in {name}?", "Show", "values")
        describe = preview.describe if self.values else schema.describe
        text = await variables.looking(lambda: describe(name, variables.find(name)))
        use.card.title = f"Inspected `{name}`"
        return use.tell(outputs.plain(text))
