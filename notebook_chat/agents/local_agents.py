"""The agents that can use a local model."""

import os

from . import locate
from .vendors.base import AgentSpec
from .vendors.goose import LocalGoose
from .vendors.opencode import LocalOpenCode

# Goose comes first since its instructions are shorter, and a local model reads slowly.
LOCAL_AGENTS: dict[str, AgentSpec] = {agent.name: agent for agent in (LocalGoose(), LocalOpenCode())}


def installed() -> list[str]:
    return [name for name, agent in LOCAL_AGENTS.items() if locate.agent_program(name, agent.command[0], os.environ)]


def preferred() -> str:
    return [*installed(), *LOCAL_AGENTS][0]
