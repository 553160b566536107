"""Gives a chat's personas the live kernel."""

from typing import TYPE_CHECKING

from ..agents.contract import McpServer
from ..conversation.parts import Attachment, ToolCall
from ..personas.member import Member
from ..wire.state import Grant, KernelAccess

if TYPE_CHECKING:
    from .room import Room


class Live:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self.access: KernelAccess = "ask"
        self.grants: list[str] = []  # "Always in this chat"; journalled after room.changed(config=True)

    def servers_for(self, member: Member) -> list[McpServer]:
        return []

    def briefing_for(self, member: Member) -> str:
        return ""

    def screen(self, member: Member, call: ToolCall) -> str | None:
        """Why an agent's own permission request must be refused without asking, if it must."""
        return None

    async def with_typed_references(self, text: str, attachments: list[Attachment]) -> list[Attachment]:
        """`attachments`, plus the schema of each variable that `text` names with #."""
        return attachments

    def shown_grants(self) -> list[Grant]:
        return []

    def last_error_line(self) -> str | None:
        return None

    async def close(self) -> None:
        pass
