from pydantic import Field

from ...errors import Refusal
from .. import pages
from ..tool import Result, Tool, ToolUse


class ReadMore(Tool):
    """Read a page that was left out of a long result of these tools. Nothing runs again, and it needs no approval."""

    called = pages.READ_MORE
    result: str = Field(description="The id that the result gave.")
    page: int = 1

    async def carry_out(self, use: ToolUse) -> Result:
        use.show(title="Read more of a result", kind="read")
        if (text := pages.page(use.recall(self.result), self.result, self.page)) is None:
            raise Refusal(f"That result has no page {self.page}.")
        use.show(title=f"Read page {self.page} of a long result")
        return Result(text)
