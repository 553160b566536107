"""The personas in a chat, and those that could join it."""

import contextlib
from collections.abc import Callable, Mapping, Sequence

from ..agents import catalog
from ..agents.persona import CHOICE_KEYS, Persona
from ..conversation.personas import Manner, PersonaConfig
from ..errors import Refusal
from ..limits import PERSONAS
from .context import Context
from .member import Member


class Roster:
    def __init__(self, chat: Context, follow: Callable[[Member], None]) -> None:
        self._chat, self._store, self._follow = chat, chat.store, follow
        self.members: dict[str, Member] = {}  # all of these by folded name
        self._defaults: Mapping[str, Persona] = {}
        self._default_persona: str | None = None
        self._as_given: dict[str, Persona] = {}
        self._from_code: dict[str, Persona] = {}  # over the settings'
        self._code_choices: dict[str, dict[str, str]] = {}

    @property
    def active(self) -> str | None:
        return self._store.state.active

    @property
    def seated(self) -> list[str]:
        return [member.name for member in self.members.values()]

    @property
    def known(self) -> dict[str, Persona]:
        seated = {key: member.persona for key, member in self.members.items() if member.persona}
        return {**seated, **self._defaults, **self._from_code}

    @property
    def names(self) -> list[str]:
        """Everyone who can be mentioned."""
        known = {key: persona.name for key, persona in self.known.items()}
        return list((known | {key: member.name for key, member in self.members.items()}).values())

    def use_defaults(self, personas: Mapping[str, Persona], first: str | None = None) -> None:
        self._defaults, self._default_persona = personas, first
        for key, given in self._as_given.items():
            with contextlib.suppress(Refusal):  # the settings now forbid its model, which its agent's start reports
                self._from_code[key] = given.over(personas[key]) if key in personas else given
        for member in self.members.values():
            self._redefine(member, self._definition(member.config))
        self._chat.changed()

    def start_from_defaults(self) -> None:
        """For a new conversation. What the code gives outranks the settings, and what neither gives stays."""
        for key, member in self.members.items():
            if default := self._defaults.get(key):
                given = {name: value for name, value in default.choices.items() if name not in member.config.from_code}
                member.reconfigure(choices={**member.config.choices, **given}, instructions=default.instructions)
        if self._default_persona and not self._store.state.arguments:
            self.activate(self._default_persona)

    def take_up(self, manners: Mapping[str, Manner]) -> None:
        """For a conversation from History."""
        for key in manners.keys() & self.members.keys():
            member, manner = self.members[key], manners[key]
            others = {name: value for name, value in member.config.choices.items() if name not in ("model", "effort")}
            member.reconfigure(choices={**others, **manner.choices}, instructions=manner.instructions)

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
        base = self._defaults.get(key)
        self._from_code[key] = persona.over(base) if base else persona
        self._as_given[key], self._code_choices[key] = persona, persona.choices
        if member := self.members.get(key):
            self._redefine(member, self._from_code[key])

    def undefine(self, key: str) -> None:
        """The code no longer gives this persona whole, so what it said of it stops holding."""
        self._from_code.pop(key, None)
        self._as_given.pop(key, None)
        self._code_choices[key] = {}
        if member := self.members.get(key):
            self._redefine(member, self.known.get(key))

    def get(self, persona: str | Persona) -> Member:
        name = persona.name if isinstance(persona, Persona) else self.spelled(persona)
        if member := self.members.get(name.casefold()):
            return member
        raise Refusal(f"{name} is not in this chat. Add it first.")

    def visitor(self, name: str) -> Member:
        """For an errand with a persona that is not on the roster."""
        member = Member(name, self._chat, self._follow)
        member.persona, member.off_roster = self.known.get(name.casefold()), PersonaConfig(name=name)
        return member

    def add(self, persona: str | Persona) -> Member:
        """Seat a persona, with the user's defaults as they are now. This starts nothing."""
        key = self.spelled(persona).casefold()
        if key not in self.members:
            if len(self.members) >= PERSONAS:
                raise Refusal(f"A chat holds up to {PERSONAS} personas. Remove one, or make another Chat().")
            definition = self.known[key]
            options = self._chat.agents.last_options(definition) if definition.agent else []
            self.seat(PersonaConfig(name=definition.name, choices=definition.choices, options=options))
        return self.members[key]

    def seat(self, config: PersonaConfig) -> None:
        """A saved chat can only name a persona: how to start it comes from the code, the settings or the catalog."""
        key = config.name.casefold()
        self._store.update(personas={**self._store.state.personas, key: config}, active=self.active or config.name)
        member = self.members[key] = Member(config.name, self._chat, self._follow)
        self._redefine(member, self._definition(config))

    def reseat(self, configs: Sequence[PersonaConfig], active: str | None) -> None:
        """Take the roster from a saved chat."""
        for member in list(self.members.values()):
            self.unseat(member)
            member.stop_agent()
        for config in configs:
            self.seat(config)
        if chosen := self.members.get((active or "").casefold()):
            self._store.update(active=chosen.name)

    def activate(self, persona: str | Persona) -> Member:
        member = self.add(persona)
        self._store.update(active=member.name)
        return member

    def unseat(self, member: Member) -> None:
        member.off_roster = member.config
        del self.members[member.name.casefold()]
        active = self.seated[0] if len(self.members) == 1 else None if self.active == member.name else self.active
        self._store.update(personas={key: other.config for key, other in self.members.items()}, active=active)

    def sharing_agent(self, member: Member) -> list[Member]:
        own = member.defined()
        return [
            other
            for other in self.members.values()
            if other.persona and (other.persona.agent, other.persona.command) == (own.agent, own.command)
        ]

    def _definition(self, config: PersonaConfig) -> Persona | None:
        """One that has left the settings does not go on as its plain agent, which might send elsewhere."""
        key = config.name.casefold()
        plain = Persona.named(config.name, config.agent) if config.agent and not config.from_settings else None
        return self._from_code.get(key) or self._defaults.get(key) or plain

    def _redefine(self, member: Member, persona: Persona | None) -> None:
        before, member.persona = member.persona, persona
        self._chat.changed()
        if persona is None:
            member.restart()
            return
        update, key = member.reconfigure, member.name.casefold()
        default, given = self._defaults.get(key), self._as_given.get(key)
        member.instructions_from_code = given.instructions if given else ""
        if member.config.instructions is None:
            update(instructions=default.instructions if default and default.agent == persona.agent else "")
        update(from_settings=bool(default and not given and not catalog.find(key)))
        if persona.agent and member.config.agent not in (None, persona.agent):
            update(choices=persona.choices, from_code={}, options=[], commands=[])  # they mean nothing to another agent
        update(agent=None if persona.command or persona.server else persona.agent)
        if self._take_code_choices(member) or (before and before.launches_unlike(persona)):
            member.restart()

    def _take_code_choices(self, member: Member) -> bool:
        """A choice that changed in the code wins. An unchanged one yields to what the person has picked since."""
        before, given = member.config.from_code, self._code_choices.get(member.name.casefold())
        if given is None:
            return False
        chosen = dict(member.config.choices)
        member.insisted |= {key for key, value in given.items() if chosen.get(key) == value}
        for key in CHOICE_KEYS:
            if key not in given and key in before:
                chosen.pop(key, None)
                member.insisted.discard(key)
            elif given.get(key) != before.get(key):
                chosen[key] = given[key]
                member.insisted.add(key)
                member.unmet[key] = "It has not been applied yet."
        member.reconfigure(choices=chosen, from_code=given)
        return given != before
