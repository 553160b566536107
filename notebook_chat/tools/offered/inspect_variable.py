from pydantic import Field

from ...conversation.texts import encodable, without_colours
from ...kernel import preview, schema, variables
from ..tool import Result, Tool, ToolUse


class InspectVariable(Tool):
    """Describe one live variable: its type, shape, columns and dtypes, or the names of its fields or parameters. With
    values=true, which the user must approve, also a table's first and last rows and statistics, a model's parameters
    and fitted values, a result's fields, or a function's defaults and docstring. Lazy objects are never computed."""

    called = "inspect_variable"
    name: str = Field(description="A variable's name, not an expression.")
    values: bool = Field(default=False, description="Include a preview of its values.")
    first_column: int = Field(default=0, ge=0, description="For a wide table, the position of the column to start at.")

    async def carry_out(self, use: ToolUse) -> Result:
        name = self.name.strip().removeprefix("#")
        use.show(title=f"Inspect `{name[:80]}`", kind="read", subject=f"`{name[:80]}`")
        variables.find(name)
        if self.values:
            await use.permit(f"Show {use.persona} the values in {name}?", "Show", "values")
        describe = preview.describe if self.values else schema.describe
        text = await variables.looking(lambda: describe(name, variables.find(name), self.first_column))
        use.card.title = f"Inspected `{name}`"
        return use.tell(encodable(without_colours(text)))
