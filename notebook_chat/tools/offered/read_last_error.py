from ...conversation.texts import encodable, without_colours
from ...errors import Refusal
from ...kernel import failed_frames, variables
from ...kernel.activity import CellError, activity
from ..tool import Result, Tool, ToolUse


class ReadLastError(Tool):
    """Read the source and traceback of the cell that last failed, once the user approves, with the values of the
    variables in the user's functions that it passed through, and of those that the cell's failing statement uses."""

    called = "read_last_error"

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Read the last error", kind="read")
        use.check_access()
        if (error := activity().last_error) is None:
            return use.tell("No cell has failed.")
        use.card.input = error.line
        fixed = "" if activity().error_stands else "Other cells have run since, so it may already be fixed."
        question = f"Show {use.persona} this error, its cell and traceback, and the values of the variables involved?"
        await use.permit(question, "Show", "values")
        try:
            seen = encodable(without_colours(await variables.looking(lambda: _variables(error))))
        except Refusal:
            seen = "Looking at the variables where it failed took too long."
        return use.tell("\n".join(filter(None, [error.text, seen, fixed])))


def _variables(error: CellError) -> str:
    if (exception := error.exception()) is None:
        return "The variables where it failed are no longer kept. Run the cell again to see them."
    return failed_frames.describe(exception)
