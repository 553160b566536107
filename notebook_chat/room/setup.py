"""Installs agents and signs in to them, from the widget."""

from typing import TYPE_CHECKING

from ..wire.setup import Offer, SetupProgress

if TYPE_CHECKING:
    from .room import Room


class Setup:
    def __init__(self, room: "Room") -> None:
        self._room = room

    def offers(self) -> list[Offer]:
        """Read on every change of state, so it must be quick."""
        return [
            Offer(name=persona.name, agent=persona.agent, description=persona.traits.description, state="ready")
            for persona in self._room.roster.known.values()
        ]

    def progress(self) -> list[SetupProgress]:
        return []

    async def close(self) -> None:
        pass
