"""Finds local models from Python."""

from .. import background
from ..agents import local_agents
from ..agents.local import servers
from ..agents.local.naming import free_name
from ..agents.persona import Persona
from ..errors import AgentError, Refusal
from ..storage.settings import read_defaults


def local_models(address: str = "", *, agent: str | None = None) -> list[Persona]:
    """A persona for each chat model of the server at `address`, or of those on this machine's usual ports.

    `agent` is "goose" or "opencode". The default is one that is installed.
    """
    try:
        found = background.submit(servers.find(address)).result()
    except Refusal as error:
        raise AgentError(str(error)) from None
    taken, personas, agent = list(read_defaults().personas), [], agent or local_agents.preferred()
    for server in found:
        for model in server.models:
            taken.append(free_name(model.name, taken))
            personas.append(Persona(taken[-1], agent, server=server.address, model=model.id))
    return personas
