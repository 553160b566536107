"""The Local model card. Its personas are kept in the settings, so an address never comes from a notebook."""

from dataclasses import replace

from ...agents import local_agents
from ...agents.local import servers
from ...agents.local.naming import free_name
from ...agents.persona import Persona
from ...storage.settings import write_persona
from ...wire import local as wire
from ...wire.browser import Browser
from ..room import Room


async def find_local_models(room: Room, browser: Browser, command: wire.FindLocalModels) -> wire.LocalModels:
    found, installed = await servers.find(command.address), local_agents.installed()
    offered = [
        wire.LocalAgent(name=name, title=agent.title, installed=name in installed)
        for name, agent in local_agents.LOCAL_AGENTS.items()
    ]
    return wire.LocalModels(servers=found, agents=sorted(offered, key=lambda agent: not agent.installed))


async def add_local_model(room: Room, browser: Browser, command: wire.AddLocalModel) -> wire.AddedPersona:
    """The same choice again gives the same persona."""
    room.engine.chat.check_open()
    # A name that only a saved chat has is free, so that the chat can go on.
    name = free_name(command.name, [*room.roster.known, *room.defaults.tables])
    new = Persona(name, command.agent, server=command.address, model=command.model)
    same = (old for old in room.defaults.personas.values() if replace(old, name=name, instructions="") == new)
    if (persona := next(same, new)) is new:
        write_persona(name, {"agent": new.agent, "server": new.server, "model": new.model})
        room.read_settings()
    member = room.roster.activate(persona.name)
    if not member.turn:
        await member.choose("model", command.model)
    member.warm()
    return wire.AddedPersona(name=member.name)
