"""Keeps agents from writing the open notebook's file, which would clash with the copy in the editor."""

import asyncio
from pathlib import Path

from ..conversation.messages import Message
from ..conversation.parts import BEYOND_SCHEMA, Notice, ToolCall
from ..conversation.reply import Reply
from ..conversation.transcript import Watcher
from ..engine.context import Context
from ..engine.turns import Turns
from ..storage.place import Place

_RISK = "The editor does not see changes to the file, so saving or reloading loses either those or your own."


class NotebookGuard(Watcher):
    """Watches the transcript, since an agent may not ask first."""

    def __init__(self, chat: Context, turns: Turns, place: Place) -> None:
        self._chat, self._turns, self._place = chat, turns, place
        chat.transcript.watchers.append(self)
        self._warned: set[tuple[str, str]] = set()  # message and call
        self._stamps: dict[tuple[str, str], int | None] = {}  # the file's time when a command that names it began

    def screen(self, reply: Reply, call: ToolCall) -> str | None:
        """Why a permission request must be refused, if it must."""
        if (path := self._path) is None or not self._edits(call, path):
            return None
        message = reply.message
        title = f"{message.author} wants to edit {path.name} on disk"
        if self._chat.access not in BEYOND_SCHEMA:  # it has no other way, so the person decides
            self._warn(message, call, title, _RISK)
            return None
        self._warn(message, call, title, f"That was refused. {_RISK} Ask it to use its cell tools.")
        return "The notebook is open, so its cells must be changed with the cell tools."

    def part_changed(self, message: Message, index: int) -> None:
        call = message.parts[index]
        if not isinstance(call, ToolCall) or not message.streaming or (path := self._path) is None:
            return
        written = call.status == "completed" and self._edits(call, path)
        if call.kind == "execute" and path.name in call.input:
            stamp = path.stat().st_mtime_ns if path.exists() else None
            if call.status == "pending":
                self._stamps[message.id, call.id] = stamp
            written = self._stamps.setdefault((message.id, call.id), stamp) != stamp and call.status == "completed"
        if written:
            detail = f"{_RISK} Copy anything unsaved, then reload the notebook from disk; or save to discard its edit."
            self._warn(message, call, f"{message.author} changed {path.name} on disk", detail)

    @property
    def _path(self) -> Path | None:
        return self._place.path

    def _edits(self, call: ToolCall, path: Path) -> bool:
        if '"notebook_path"' in call.input and not call.paths and call.kind != "read":  # Claude's NotebookEdit
            return f'{path.name}"' in call.input
        if call.kind not in ("edit", "delete", "move") and not any(part.type == "diff" for part in call.output):
            return False
        named = [name for name in call.paths if name.endswith(".ipynb") and "\0" not in name]
        return any(Path(self._chat.cwd, name).resolve() == path.resolve() for name in named)

    def _warn(self, message: Message, call: ToolCall, title: str, detail: str) -> None:
        if (message.id, call.id) not in self._warned:
            self._warned.add((message.id, call.id))
            for turn in self._turns.running:
                if turn.message is message:
                    notice = Notice(level="warning", title=title, detail=detail)
                    asyncio.get_running_loop().call_soon(turn.reply.put, notice)
