"""Gives a chat's personas the live kernel."""

import asyncio
import pkgutil
from collections.abc import Awaitable
from importlib import import_module

from .. import background
from ..agents.mcp_server import McpServer
from ..conversation.callers import Call
from ..conversation.parts import Text
from ..engine.context import Context
from ..engine.turns import Turns
from ..errors import Refusal
from ..undo.ledger import Ledger
from . import choices, offered
from .code_runs import CodeRuns
from .open_notebook import OpenNotebook
from .server import ToolServer
from .tool import Rejected, Result, Tool, ToolUse

for _module in pkgutil.iter_modules(offered.__path__):
    import_module(f"{offered.__name__}.{_module.name}")

TOOLS = {tool.called: tool for tool in Tool.__subclasses__()}


class KernelTools:
    def __init__(self, chat: Context, turns: Turns, notebook: OpenNotebook, runs: CodeRuns, ledger: Ledger) -> None:
        self._chat, self._turns, self._notebook, self._runs = chat, turns, notebook, runs
        self._ledger = ledger
        self._server: ToolServer | None = None

    def servers_for(self, persona: str) -> list[McpServer]:
        if self._chat.access == "off" or self._chat.closed:
            return []
        if self._server is None or self._server.has_ended:
            self._server = ToolServer(TOOLS, self._call)
        return [self._server.entry_for(persona)]

    def close(self) -> Awaitable[None]:
        server, self._server = self._server, None
        return server.close() if server else asyncio.sleep(0)

    async def _call(self, persona: str, tool: Tool) -> Result:
        turn = self._turns.of(persona)
        if turn is None or turn.stopping.is_set() or self._chat.access == "off":
            return Result("The kernel can be reached only while you are answering a message.", failed=True)
        use = ToolUse(turn, self._notebook, self._runs, self._ledger)
        turn.reply.callers.arrived(Call(tool.called, tool.model_dump(exclude_unset=True)), use.card)
        work, stopped = background.spawn(_answer(use, tool)), background.spawn(turn.stopping.wait())
        try:
            await asyncio.wait([work, stopped], return_when=asyncio.FIRST_COMPLETED)
            result = work.result() if work.done() else Result("The user stopped this.", failed=True)
            result.text = choices.with_edit(use.card, result.text)
            return result
        finally:
            stopped.cancel()
            work.cancel()


async def _answer(use: ToolUse, tool: Tool) -> Result:
    try:
        result = await tool.carry_out(use)
        use.check_still_allowed()
    except asyncio.CancelledError:
        use.show(status="cancelled", note="" if use.turn.stopping.is_set() else f"{use.persona} stopped waiting")
        raise
    except Rejected as error:
        result = Result(str(error), failed=True)
    except Exception as error:
        # Only our own words go out: any other error's text may hold a value.
        said = str(error) if isinstance(error, Refusal) else f"The tool failed with {type(error).__name__}."
        result, use.card.output = Result(said, failed=True), [*use.card.output, Text(text=said)]
    use.show(status="failed" if result.failed else "completed", note="")
    return result
