"""Finds an agent's program and works out how to start it."""

import os
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from .catalog import Agent
from .failures import AgentFailure


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    env: Mapping[str, str] = field(repr=False)
    cwd: str


def prepare(
    agent: Agent, command: Sequence[str], env: Mapping[str, str], cwd: str, withheld: Collection[str] = ()
) -> Launch:
    """`command` and `env` are the persona's own. `withheld` names kernel variables that the agent must not get."""
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    environment = {**agent.env, **inherited, **env}
    program, *arguments = command or agent.command or (sys.executable, "-m", "notebook_chat.demo")
    found = shutil.which(program, path=environment.get("PATH"))
    if found is None:
        raise AgentFailure(f"The program {program!r} was not found.", kind="not_installed")
    return Launch([found, *arguments], environment, cwd)
