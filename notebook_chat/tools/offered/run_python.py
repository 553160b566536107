from ..tool import Result, Tool, ToolUse


class RunPython(Tool):
    """Run Python in the user's live kernel, where their variables are, once they approve. Returns printed text, the
    last expression's value, any traceback, and plots as images. IPython magics and top-level await work. Assignments
    change the user's variables. No cell is added to the notebook."""

    called = "run_python"
    code: str

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Run Python", kind="execute", input=self.code, language="python")
        await use.permit("Run this in your kernel?", "Run", "run")
        run = await use.run(self.code)
        use.card.title = "Ran Python"
        return Result.of(run)
