"""Whether an agent is installed, and was signed in when last seen. Starts nothing."""

import contextlib
from pathlib import Path
from typing import Literal

from ...folders import data_folder
from .. import locate
from ..vendors.base import AgentSpec

Readiness = Literal["ready", "not_installed", "needs_sign_in"]


def of(agent: AgentSpec, env: locate.Environment) -> Readiness:
    if locate.agent_program(agent.name, agent.command[0], env) is None:
        return "not_installed"
    has_key = not agent.stores_key and any(env.get(key.variable) for key in agent.keys if not key.env)
    return "needs_sign_in" if signed_in(agent) is False and not has_key else "ready"


def signed_in(agent: AgentSpec) -> bool | None:
    if agent.is_local:
        return True
    try:
        return _file(agent).read_bytes() == b"yes"
    except OSError:
        return None


def remember(agent: AgentSpec, *, is_signed_in: bool) -> None:
    if agent.name and not agent.is_local and signed_in(agent) != is_signed_in:
        with contextlib.suppress(OSError):  # only a convenience is lost
            _file(agent).parent.mkdir(parents=True, exist_ok=True)
            _file(agent).write_bytes(b"yes" if is_signed_in else b"no")


def _file(agent: AgentSpec) -> Path:
    return data_folder() / "last-seen" / f"{agent.name}.signed-in"
