"""Gives a chat's personas the live kernel."""

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING

from ..agents.acp.own_tools import SERVER_NAME
from ..agents.interface import McpServer
from ..conversation.parts import Attachment, ToolCall
from ..conversation.routing import is_command, without_address
from ..engine.member import Member
from ..hosts import host
from ..kernel.activity import CellError, activity
from ..wire.state import Grant, KernelAccess
from .notebook_guard import NotebookGuard

if TYPE_CHECKING:
    from ..kernel.tools import Result, Tool
    from ..room.room import Room
    from .code_runs import CodeRuns
    from .open_notebook import OpenNotebook
    from .server import ToolServer

_RIGHTS = {"values": "see values", "run": "run code", "cells": "change cells"}
_QUICK_START_SECONDS = 0.1


class Live:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self.access: KernelAccess = "ask"
        self.grants: list[str] = []  # "Always in this chat", as "right:persona"; journalled
        self.dismissed: CellError | None = None
        self.own_runs: set[asyncio.Task[None]] = set()  # code that a person is running from the chat
        self._server: ToolServer | None = None
        self._guard = NotebookGuard(room)
        room.transcript.watchers.append(self._guard)
        activity().watchers.add(room.changed)

    @cached_property
    def notebook(self) -> "OpenNotebook":
        from .open_notebook import OpenNotebook

        return OpenNotebook(self._room)

    @cached_property
    def runs(self) -> "CodeRuns":
        from .code_runs import CodeRuns

        return CodeRuns(self._room.banners, self._room.close)

    @property
    def beyond_schema(self) -> bool:
        """Whether values, code and cells are within reach, with approval or without."""
        return self.access in ("ask", "auto")

    def servers_for(self, member: Member) -> list[McpServer]:
        if self.access == "off" or self._room.closed:
            return []
        from .server import ToolServer

        server = self._server = self._server or ToolServer(self._call)
        persona = member.defined()

        def load_if_starting() -> None:
            if member.status == "starting":
                server.load()

        if not persona.agent:  # loading would slow an agent that is ready at once, and that may never want the tools
            asyncio.get_running_loop().call_later(_QUICK_START_SECONDS, load_if_starting)
        elif not persona.agent_spec.simulated:
            server.load()  # these connect as they start, and some will not wait for us
        return [server.entry_for(member.name.casefold())]

    @property
    def briefing(self) -> str:
        name = self._room.saving.notebook_name
        place = f"the Jupyter notebook {name}" if name else "a Jupyter notebook" if host.kernel() else "a Python script"
        lines = [f"You are in a chat inside {place}. Replies are shown as Markdown."]
        if self.access != "off":
            lines.append(
                f"The user's variables live in a running Python process, which your shell cannot see. Reach them with "
                f"the MCP server {SERVER_NAME!r}: list_variables and inspect_variable give names, types and columns."
            )
        if self.access == "schema":
            lines.append("Its other tools, and values, are switched off: offer code for the user to run.")
        elif self.access != "off":
            lines.append("run_python runs code there and returns text and plots. The tools ask the user themselves.")
            if host.kernel():
                lines.append(
                    "For the notebook use read_notebook, read_last_error, insert_cell, edit_cell and run_cell. Never "
                    "write its .ipynb file: it is open in an editor, and such an edit is refused."
                )
        return " ".join(lines) if self.access != "off" or host.kernel() else ""

    def screen(self, member: Member, call: ToolCall) -> str | None:
        """Why an agent's own permission request must be refused without asking, if it must."""
        return self._guard.screen(member.turn.message, call) if member.turn else None

    async def with_typed_references(
        self, text: str, attachments: list[Attachment], edited_from: str = ""
    ) -> list[Attachment]:
        """`attachments`, plus the schema of each variable that `text` newly names with #."""
        if self.access == "off" or "#" not in text or is_command(without_address(text, self._room.roster.names), ()):
            return attachments
        from .references import with_typed

        return await with_typed(text, attachments, edited_from)

    def grant(self, grants: list[str]) -> None:
        self.grants = list(dict.fromkeys([*self.grants, *grants]))
        self._room.changed(config=True)

    def revoke(self, grant: str) -> None:
        self.grants = [other for other in self.grants if other != grant]
        self._room.changed(config=True)

    def revoke_all(self, persona: str) -> None:
        self.grants = [grant for grant in self.grants if grant.partition(":")[2] != persona]

    def shown_grants(self) -> list[Grant]:
        split = [(grant, *grant.partition(":")) for grant in self.grants]
        return [
            Grant(id=grant, label=f"{name} may {_RIGHTS[right]}") for grant, right, _, name in split if right in _RIGHTS
        ]

    @property
    def last_error(self) -> CellError | None:
        """A traceback can hold values."""
        return activity().last_error if self.beyond_schema else None

    def last_error_line(self) -> str | None:
        error = self.last_error
        return error.line if error and error is not self.dismissed and activity().error_stands else None

    def stop_own_runs(self) -> None:
        for task in self.own_runs:
            task.cancel()

    async def close(self) -> None:
        activity().watchers.discard(self._room.changed)
        self.stop_own_runs()
        if self._server:
            await self._server.close()

    async def _call(self, caller: str, tool: "Tool") -> "Result":
        from ..room.live_tools import answer

        return await answer(self._room, caller, tool)
