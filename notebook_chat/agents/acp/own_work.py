"""Tells from an agent's updates when it begins work that no prompt asked for, and when that is over."""

from .. import pick
from ..pick import Json
from ..vendors.base import Extras

CHUNKS = ("agent_message_chunk", "agent_thought_chunk")

_BETWEEN_TURNS_SECONDS = 0.3  # Codex is idle for a moment between the turns of one goal
_QUIET_SECONDS = 3.0
_QUIET_UNTIL_TOLD_SECONDS = 120.0
_QUIET_AFTER_STOP_SECONDS = 0.5


class Signs:
    """Codex says whether it is active, and Claude marks each turn's last update. Of others, silence must tell."""

    def __init__(self) -> None:
        self.active: bool | None = None  # None for an agent that does not say
        self.subagents: dict[str, bool] = {}  # by session id: whether it works, as it may after its parent's turn
        self._marks_ends = self._ended = False

    @property
    def explicit(self) -> bool:
        return self.active is not None or self._marks_ends

    @property
    def working_subagents(self) -> list[str]:
        return [session_id for session_id, works in self.subagents.items() if works]

    def read(self, kind: str, update: Json, extras: Extras) -> None:
        if kind in (*CHUNKS, "tool_call"):
            self._ended = False
        elif extras.active is not None:
            self.active = extras.active
        elif kind == "usage_update" and update.get("cost"):
            self._marks_ends |= extras.marks_ends
            self._ended = True
        elif kind == "subagent_update":
            session_id, state = pick.text(update, "sessionId"), pick.text(update, "state", "state")
            known = self.subagents.get(session_id, True)
            self.subagents[session_id] = state in ("running", "requires_action") if state else known

    def begins_work(self, kind: str, update: Json, extras: Extras) -> bool:
        if self.active is not None:
            acts = kind in (*CHUNKS, "tool_call", "subagent_update") or extras.active is not None
            return acts and (self.active or bool(self.working_subagents))
        # Some agents announce a change of option as a finished tool call.
        return kind in CHUNKS or (kind == "tool_call" and update.get("status") not in ("completed", "failed"))

    def patience(self, *, asking: bool, tools_open: bool, stopping: bool) -> float | None:
        """After how much silence the work counts as over. None means that it goes on, however silent."""
        if self.active or self.working_subagents or (asking and not stopping):
            return None
        if self.active is not None:
            return _BETWEEN_TURNS_SECONDS
        if self._marks_ends and self._ended and (stopping or not tools_open):  # a subagent's may outlast the mark
            return 0
        if stopping:
            return _QUIET_AFTER_STOP_SECONDS
        if tools_open:
            return None
        return _QUIET_UNTIL_TOLD_SECONDS if self._marks_ends else _QUIET_SECONDS
