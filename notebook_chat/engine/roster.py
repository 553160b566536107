"""The personas in a chat, and those that could join it."""

import asyncio
from typing import TYPE_CHECKING

from ..agents import catalog
from ..agents.persona import CHOICE_KEYS, Persona
from ..agents.setup import last_seen
from ..conversation.personas import PersonaConfig
from ..errors import Refusal
from ..folders import settings_file
from ..hosts import background
from ..storage.settings import read_defaults
from .member import Member

if TYPE_CHECKING:
    from ..room.room import Room


class Roster:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self.members: dict[str, Member] = {}  # by folded name
        self.active: str | None = None
        self._from_code: dict[str, Persona] = {}
        self._code_choices: dict[str, dict[str, str]] = {}
        self.read_settings()

    def read_settings(self) -> None:
        self.defaults = read_defaults()
        problems = self.defaults.problems
        self.settings_problem = f"In {settings_file()}: {' '.join(problems)}" if problems else None
        self._room.banners.set("settings", self.settings_problem)
        for key, member in self.members.items():
            self._redefine(member, self.known.get(key, member.persona))

    @property
    def known(self) -> dict[str, Persona]:
        seated = {key: member.persona for key, member in self.members.items() if member.persona}
        return {**seated, **self.defaults.personas, **self._from_code}

    @property
    def names(self) -> list[str]:
        """Everyone who can be mentioned."""
        known = {key: persona.name for key, persona in self.known.items()}
        return list((known | {key: member.name for key, member in self.members.items()}).values())

    def spelled(self, persona: str | Persona) -> str:
        """The proper name of a persona, defining it for this chat if it is given whole."""
        if isinstance(persona, Persona):
            self.define(persona)
            persona = persona.name
        if not isinstance(persona, str):
            raise Refusal(f"A persona is a name or a Persona(…), not {type(persona).__name__}.")
        wanted = persona.strip().removeprefix("@").casefold()
        names = {name.casefold(): name for name in self.names}
        if name := names.get(wanted) or names.get(catalog.folded(wanted)):
            return name
        raise Refusal(f"There is no persona {persona!r}. Choose from {', '.join(self.names)}, or pass a Persona(…).")

    def define(self, persona: Persona) -> None:
        key = persona.name.casefold()
        base = self.defaults.personas.get(key)
        self._from_code[key] = persona.over(base) if base else persona
        self._code_choices[key] = persona.choices
        if member := self.members.get(key):
            self._redefine(member, self._from_code[key])

    def undefine(self, key: str) -> None:
        """The code no longer gives this persona whole, so what it said of it stops holding."""
        self._from_code.pop(key, None)
        self._code_choices[key] = {}
        if member := self.members.get(key):
            self._redefine(member, self.known.get(key))

    def get(self, persona: str | Persona) -> Member:
        name = persona.name if isinstance(persona, Persona) else self.spelled(persona)
        if member := self.members.get(name.casefold()):
            return member
        raise Refusal(f"{name} is not in this chat. Add it first.")

    def add(self, persona: str | Persona) -> Member:
        """PersonaConfig a persona, with the user's defaults as they are now. This starts nothing."""
        key = self.spelled(persona).casefold()
        if key not in self.members:
            definition = self.known[key]
            options = last_seen.recall(definition.agent_spec).options if definition.agent else []
            self.seat(PersonaConfig(name=definition.name, choices=dict(definition.choices), options=options))
        return self.members[key]

    def seat(self, seat: PersonaConfig) -> Member:
        """A saved chat can only name a persona: how to start it comes from the code, the settings or the catalog."""
        persona = self.known.get(seat.name.casefold())
        if persona is None and seat.agent:
            persona = Persona.named(seat.name, seat.agent)
        member = self.members[seat.name.casefold()] = Member(None, seat, self._room)
        self._redefine(member, persona)
        self.active = self.active or member.name
        self._room.changed(config=True)
        return member

    def reseat(self, seats: list[PersonaConfig], active: str | None) -> None:
        """Take the roster from a saved chat."""
        for member in list(self.members.values()):
            self.unseat(member)
            member.stop_agent()
        for seat in seats:
            self.seat(seat)
        if chosen := self.members.get((active or "").casefold()):
            self.active = chosen.name

    def activate(self, persona: str | Persona) -> Member:
        member = self.add(persona)
        if self.active != member.name:
            self.active = member.name
            self._room.changed(config=True)
        return member

    def unseat(self, member: Member) -> None:
        del self.members[member.name.casefold()]
        if self.active == member.name or len(self.members) == 1:
            self.active = next(iter(self.members.values())).name if len(self.members) == 1 else None
        self._room.changed(config=True)

    async def remove(self, persona: str | Persona) -> None:
        await asyncio.shield(self.dismiss(self.get(persona)))  # an interrupt must not leave it running

    def dismiss(self, member: Member) -> asyncio.Task[None]:
        self._room.queue.hold(member.name)
        self._room.live.revoke_all(member.name)
        self.unseat(member)
        return background.spawn(member.leave())

    def sharing_agent(self, member: Member) -> list[Member]:
        own = member.defined()
        return [
            other
            for other in self.members.values()
            if other.persona and (other.persona.agent, other.persona.command) == (own.agent, own.command)
        ]

    async def give_head_start(self, members: list[Member]) -> None:
        """Have their processes begin before anything else is done, since everything else can overlap with that."""
        for member in members:
            member.warm()
        await asyncio.sleep(0)  # also when all are running, or one message could overtake another

    async def end_agents(self) -> None:
        await asyncio.gather(*(member.leave() for member in self.members.values()))

    def _redefine(self, member: Member, persona: Persona | None) -> None:
        before, member.persona = member.persona, persona
        if persona is None:
            return
        seat, agent = member.seat, persona.agent
        if agent and seat.agent and agent != seat.agent:  # one agent's modes and models mean nothing to another
            seat.choices, seat.from_code, seat.options, seat.commands = dict(persona.choices), {}, [], []
        seat.agent = None if persona.command else agent
        rechosen = self._take_code_choices(member)
        if rechosen or (before and before.launches_unlike(persona)):
            member.restart()
            self._room.changed(config=True)

    def _take_code_choices(self, member: Member) -> bool:
        """A choice that changed in the code wins. An unchanged one yields to what the person has picked since."""
        seat, given = member.seat, self._code_choices.get(member.name.casefold())
        if given is None:
            return False
        member.insisted |= {key for key, value in given.items() if seat.choices.get(key) == value}
        if given == seat.from_code:
            return False
        for key in CHOICE_KEYS:
            if key not in given and key in seat.from_code:
                seat.choices.pop(key, None)
                member.insisted.discard(key)
            elif given.get(key) != seat.from_code.get(key):
                seat.choices[key] = given[key]
                member.insisted.add(key)
                member.unmet[key] = "It has not been applied yet."
        seat.from_code = given
        return True
