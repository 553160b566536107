"""Writes one turn's updates into its reply."""

import asyncio
from collections.abc import Sequence

from ...conversation.messages import OPEN_STATUSES
from ...conversation.parts import Image, Notice, Text, Thinking
from ...conversation.reply import Reply
from ...limits import keep_latest
from .. import pick
from ..mcp_server import McpServer
from ..pick import Json
from . import command_output, tool_cards
from .tool_cards import ToolRecord

SENDER = "_sender"  # our own mark on an update that came in a subagent's session

_REMEMBERED_TITLES = 500
_PRINTING_KEYS = {"sessionUpdate", "toolCallId", "status", "_meta", SENDER}
_SUBAGENT_STATES = {"running": "in_progress", "idle": "completed"}
_COMPACTION = {"in_progress": "Compacting the context…", "completed": "Context compacted"}


class ReplyReader:
    def __init__(self, reply: Reply, own_servers: Sequence[McpServer], titles: dict[str, str]) -> None:
        """`titles` are those of the session's subagents, which may go on in a later turn."""
        self.reply, self._own_servers, self._titles = reply, own_servers, titles
        self._unshown: dict[str, ToolRecord] = {}  # calls that have printed or said more
        self.calls: dict[str, ToolRecord] = {}
        self._compactions: dict[str, Notice] = {}
        self._pieces: list[str] = []
        self._passage: tuple[type[Text] | type[Thinking], str | None] = (Text, None)

    def read(self, kind: str, update: Json) -> None:
        if kind in ("agent_message_chunk", "agent_thought_chunk"):
            if not (parent := parent_of(update)):
                self._chunk(Text if kind == "agent_message_chunk" else Thinking, update)
            elif kind == "agent_message_chunk" and (self.reply.message.streaming or parent in self.calls):
                record = self._subagent(parent)
                record.say(pick.text(update, "content", "text"), pick.text(update, "messageId"))
                self._show_soon(record)
        elif kind == "tool_call_update" and (printing := self._only_printing(update)):
            printing.printed.write(command_output.delta(update))
            self._show_soon(printing)
        elif kind in ("tool_call", "tool_call_update"):
            # Some agents announce an option change as a tool call, outside any turn.
            if self.reply.message.streaming or self._id_of(update) in self.calls:
                self.tool(update)
        elif kind == "subagent_update" and self.reply.message.streaming:
            self._subagent(pick.text(update, "sessionId"), _subagent_call(update), parent_of(update))
        elif kind == "notice":
            self.flush()
            self.reply.put(notice(update))
        elif kind in ("compaction_update", "compaction_summary_chunk"):
            self._compaction(update)

    def tool(self, update: Json) -> ToolRecord:
        """An update may come before its call, and a permission request may be the first we hear of one."""
        self.flush()
        call_id, parent = self._id_of(update), parent_of(update)
        if parent and parent != call_id:
            self._subagent(parent)
        record = self._record(call_id, parent)
        self._update(record, update)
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
        while self._unshown:
            self._update(self._unshown.popitem()[1], {})

    def _id_of(self, update: Json) -> str:
        """Ids are unique only within a session, and each subagent may have its own."""
        call_id, sender = pick.text(update, "toolCallId"), pick.text(update, SENDER)
        taken = sender and call_id in self.calls and self.calls[call_id].card.parent != sender
        return f"{sender}/{call_id}" if taken else call_id

    def _record(self, call_id: str, parent: str) -> ToolRecord:
        record = self.calls.get(call_id) or self.calls.setdefault(call_id, ToolRecord(call_id, self._own_servers))
        if parent not in ("", call_id):
            record.parent = parent
        return record

    def _update(self, record: ToolRecord, update: Json) -> None:
        card, before = record.card, record.card.model_copy()
        outlived = card.status == "cancelled" and self.reply.message.stop_reason == "end_turn"
        if update.get("status") in ("completed", "failed") and command_output.exit_code(update) is not None:
            card.status = "in_progress" if outlived else card.status  # it was closed with its turn, but ran on
        record.update(update)
        if call := record.is_ours and record.own_call:
            self.reply.callers.announced(card.id, call, card.parent, is_over=card.status not in OPEN_STATUSES)
            return
        if card.subagent:
            keep_latest(self._titles, card.id, card.title, _REMEMBERED_TITLES)
        self.reply.amend(card, before)

    def _subagent(self, card_id: str, update: Json | None = None, parent: str = "") -> ToolRecord:
        """Its card, which is made here if this reply has not heard of it."""
        if card_id not in self.calls:
            self.flush()
            given = {name: value for name, value in (update or {}).items() if value}
            status = "in_progress" if update else "completed"  # without word of its own, only its steps can tell
            update = {"title": self._titles.get(card_id, "Subagent"), "status": status} | given
        record = self._record(card_id, parent)
        if update or not record.card.subagent:
            record.has_steps = True
            self._update(record, update or {})
        return record

    def _only_printing(self, update: Json) -> ToolRecord | None:
        """The running command, if all that the update does is add to its output."""
        record, status = self.calls.get(self._id_of(update)), update.get("status")
        plain = update.keys() <= _PRINTING_KEYS and not pick.dig(update, "_meta", "terminal_exit")
        plain = plain and not pick.dig(update, "_meta", "terminal_output") and bool(command_output.delta(update))
        return record if record and plain and status in (None, record.card.status) else None

    def _show_soon(self, record: ToolRecord) -> None:
        if not self._unshown:  # as with text, what arrived together is shown together
            asyncio.get_running_loop().call_soon(self.flush)
        self._unshown[record.card.id] = record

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
    if (reason := pick.text(update, "state", "stopReason")) not in ("", "end_turn"):
        status = "cancelled" if reason == "cancelled" else "failed"
    task = pick.text(update, "description")
    return {"title": f"Subagent {title}" if title else None, "status": status, "rawInput": task or None}


def parent_of(update: Json) -> str:
    """The id of the card of the subagent that it comes from."""
    return pick.text(update, SENDER) or pick.text(update, "_meta", "claudeCode", "parentToolUseId")


def notice(update: Json) -> Notice:
    severity = update.get("severity")
    return Notice(
        level=severity if severity in ("warning", "error") else "info",
        title=pick.text(update, "title"),
        detail=pick.text(update, "description"),
    )
