"""Follows whether the agent has named the present end of its session, as a place that a fork can start from."""

from .. import pick
from ..interface import SessionInfo
from ..pick import Json
from .own_work import CHUNKS


class Cursors:
    def __init__(self, info: SessionInfo) -> None:
        self._info = info
        self._unanswered = False

    def prompted(self) -> None:
        self._info.cursor, self._unanswered = None, True

    def read(self, kind: str, update: Json) -> None:
        if kind in CHUNKS or kind == "tool_call":
            self._info.cursor, self._unanswered = None, False
        elif kind == "cursor_update" and not self._unanswered:  # one that comes sooner lies before the prompt
            forks = pick.dig(update, "capabilities", "fork") is not None
            is_at_end = pick.text(update, "anchor", "position") != "before"
            self._info.cursor = (forks and is_at_end and pick.text(update, "cursorId")) or None
