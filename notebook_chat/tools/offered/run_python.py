from ...kernel import running
from ..tool import Result, Tool, ToolUse


class RunPython(Tool):
    """Run Python in the user's live kernel, where their variables are, once they approve. It behaves as a cell
    does, and returns what the cell would show, with plots as images. Assignments change the user's variables. It cannot
    read input or restart the kernel. No cell is added to the notebook."""

    called = "run_python"
    code: str

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Run Python", kind="execute", input=self.code, language="python")
        await use.permit("Run this in your kernel?", "Run", "run", code=self.code, editable=True)
        result = await use.run(running.prepare(use.card.code))
        use.card.title = "Ran Python"
        return result
