"""The settings panel. It edits the defaults for new chats, and leaves this chat's choices alone."""

import os
import shlex
from collections.abc import MutableMapping
from typing import Any

from ...agents.catalog import CATALOG
from ...agents.persona import Persona
from ...errors import Refusal
from ...folders import settings_file
from ...storage.settings import Table, edit_defaults, key_of, put, write_persona
from ...wire import settings as wire
from ...wire.browser import Browser
from ..room import Room

_BUILT_IN = {agent.title.casefold(): agent.name for agent in CATALOG.values()}


async def read_settings(room: Room, browser: Browser, command: wire.ReadSettings) -> wire.Settings:
    return _settings(room)


async def set_default_persona(room: Room, browser: Browser, command: wire.SetDefaultPersona) -> wire.Settings:
    if command.persona and command.persona.casefold() not in room.defaults.personas:
        raise Refusal(f"{command.persona} is not in the settings. Add it there first.")
    edit_defaults(lambda file: put(file, "default_persona", command.persona))
    return _settings(room)


async def save_persona(room: Room, browser: Browser, command: wire.SavePersona) -> wire.Settings:
    name = command.defaults.name.strip()
    values = command.defaults.model_dump(exclude={"name"})
    try:
        values["command"] = _words(values["command"])
    except ValueError as error:
        raise Refusal(f"The command cannot be read: {error}.") from None
    built_in = _BUILT_IN.get(name.casefold())
    whole: dict[str, Any] = values | {"agent": values["agent"] or built_in}
    values["server"] = Persona(name, **whole).server  # it refuses what the file could not use
    if values["agent"] == built_in:
        values["agent"] = ""
    write_persona(name, values)
    return _settings(room)


async def forget_persona(room: Room, browser: Browser, command: wire.ForgetPersona) -> wire.Settings:
    def edit(file: Table) -> None:
        if isinstance(personas := file.get("personas"), MutableMapping):
            personas.pop(key_of(personas, command.persona), None)
        folded = command.persona.casefold()
        if str(file.get("default_persona")).casefold() == folded and folded not in _BUILT_IN:
            del file["default_persona"]

    edit_defaults(edit)
    return _settings(room)


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if os.name == "nt" else lexer.escape  # there a backslash separates folders
    return list(lexer)


def _settings(room: Room) -> wire.Settings:
    room.read_settings()
    defaults = room.defaults
    return wire.Settings(
        path=str(settings_file()),
        default_persona=defaults.default_persona,
        personas=[_persona_settings(room, key, persona) for key, persona in defaults.personas.items()],
        problems=defaults.problems,
    )


def _persona_settings(room: Room, key: str, persona: Persona) -> wire.PersonaSettings:
    member = room.roster.members.get(key)
    defaults = wire.PersonaDefaults(
        name=persona.name,
        agent=persona.agent or "",
        command=shlex.join(persona.command),
        server=persona.server or "",
        instructions=persona.instructions,
        model=persona.model or "",
        effort=persona.effort or "",
        mode=persona.mode or "",
        allowed_models=list(persona.allowed_models),
    )
    options = list((member.config.options if member else []) or room.launcher.last_options(persona))
    return wire.PersonaSettings(defaults=defaults, built_in=key in _BUILT_IN, options=options)
