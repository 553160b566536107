from ...kernel.activity import activity
from ..tool import Result, Tool, ToolUse


class ReadLastError(Tool):
    """Read the source and traceback of the cell that last failed, once the user approves."""

    called = "read_last_error"

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Read the last error", kind="read")
        use.check_access()
        if (error := activity().last_error) is None:
            return use.tell("No cell has failed.")
        use.card.input = error.line
        mended = "" if activity().error_stands else "\nOther cells have run since, so it may already be mended."
        await use.permit(f"Show {use.persona} this error, with its cell and traceback?", "Show", "values")
        return use.tell(error.text + mended)
