"""Writes one turn's updates into its reply."""

import asyncio
from collections.abc import Sequence

from ...conversation.messages import OPEN_STATUSES
from ...conversation.parts import Image, Notice, Text, Thinking
from ...conversation.reply import Reply
from .. import pick
from ..mcp_server import McpServer
from ..pick import Json
from . import tool_cards
from .tool_cards import ToolRecord

_SUBAGENT_STATES = {"running": "in_progress", "idle": "completed"}
_COMPACTION = {"in_progress": "Compacting the context…", "completed": "Context compacted"}


class ReplyReader:
    def __init__(self, reply: Reply, own_servers: Sequence[McpServer]) -> None:
        self.reply, self._own_servers = reply, own_servers
        self.calls: dict[str, ToolRecord] = {}
        self._compactions: dict[str, Notice] = {}
        self._pieces: list[str] = []
        self._passage: tuple[type[Text] | type[Thinking], str | None] = (Text, None)

    def read(self, kind: str, update: Json) -> None:
        if kind in ("agent_message_chunk", "agent_thought_chunk"):
            self._chunk(Text if kind == "agent_message_chunk" else Thinking, update)
        elif kind in ("tool_call", "tool_call_update"):
            # Some agents announce an option change as a tool call, outside any turn.
            if self.reply.message.streaming or pick.text(update, "toolCallId") in self.calls:
                self.tool(update)
        elif kind == "subagent_update" and self.reply.message.streaming:
            self.tool(_subagent_call(update))
        elif kind == "notice":
            self.flush()
            self.reply.put(notice(update))
        elif kind in ("compaction_update", "compaction_summary_chunk"):
            self._compaction(update)

    def tool(self, update: Json) -> ToolRecord:
        """An update may come before its call, and a permission request may be the first we hear of one."""
        self.flush()
        call_id = pick.text(update, "toolCallId")
        record = self.calls.get(call_id) or self.calls.setdefault(call_id, ToolRecord(call_id, self._own_servers))
        record.update(update)
        if not record.is_ours:
            self.reply.put(record.card)
        return record

    @property
    def tools_open(self) -> bool:
        return any(record.card.status in OPEN_STATUSES for record in self.calls.values())

    @property
    def used_its_own_tools(self) -> bool:
        return not all(record.is_ours for record in self.calls.values())

    def flush(self) -> None:
        if self._pieces:
            text, self._pieces = "".join(self._pieces), []
            self.reply.write(self._passage[0], text, self._passage[1])

    def _chunk(self, kind: type[Text] | type[Thinking], update: Json) -> None:
        content = update.get("content")
        part = None if pick.text(content, "type") == "text" else tool_cards.block(content)
        passage = (kind, pick.text(update, "messageId") or None)
        if passage != self._passage or isinstance(part, Image):
            self.flush()
        if isinstance(part, Image):
            self.reply.put(part)
            return
        if not self._pieces:  # chunks that arrived together are written together, which keeps long replies linear
            asyncio.get_running_loop().call_soon(self.flush)
        self._passage = passage
        self._pieces.append(part.text if part else pick.text(content, "text"))

    def _compaction(self, update: Json) -> None:
        self.flush()
        fresh = Notice(title=_COMPACTION["in_progress"], compaction=True)
        part = self._compactions.setdefault(pick.text(update, "compactionId"), fresh)
        if status := pick.text(update, "status"):
            part.title = _COMPACTION.get(status, f"Compaction {status}")
            part.level = "warning" if status == "failed" else "info"
        summary = "".join(pick.text(block, "text") for block in pick.objects(update, "summary"))
        part.detail = pick.text(update, "error") or summary or part.detail + pick.text(update, "content", "text")
        self.reply.put(part)


def _subagent_call(update: Json) -> Json:
    title, status = pick.text(update, "title"), _SUBAGENT_STATES.get(pick.text(update, "state", "state"))
    return {
        "toolCallId": pick.text(update, "sessionId"),
        "title": f"Subagent {title}" if title else None,
        "status": status,
    }


def notice(update: Json) -> Notice:
    severity = update.get("severity")
    return Notice(
        level=severity if severity in ("warning", "error") else "info",
        title=pick.text(update, "title"),
        detail=pick.text(update, "description"),
    )
