"""The ways to sign in to an agent: those that it announces, and the keys that we know it reads."""

import os
import sys
from dataclasses import dataclass, field
from typing import Literal

from .. import pick
from ..pick import Json
from ..vendors.base import AgentSpec, Key

# Vibe's way to hand its link to the client, in place of opening a browser itself.


@dataclass(frozen=True)
class Method:
    id: str
    label: str
    kind: Literal["terminal", "agent", "key"]
    description: str = ""
    key: Key | None = None
    program: str = ""  # of a terminal login; empty for the agent's own
    arguments: tuple[str, ...] = ()
    appends: bool = False  # the arguments follow those that start the agent
    env: dict[str, str] = field(default_factory=dict)


def has_browser() -> bool:
    on_a_desktop = sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    return on_a_desktop and not os.environ.get("SSH_CONNECTION")


def offered(agent: AgentSpec, handshake: Json) -> list[Method]:
    """`handshake` is empty for an agent that exits before it when signed out."""
    announced = pick.objects(handshake, "authMethods") or [
        {"id": method, "name": f"Sign in to {agent.title}"} for method in agent.logins
    ]
    hidden = {"", *agent.unusable_methods, *(() if has_browser() else agent.local_methods)}
    found = [_method(agent, entry) for entry in announced if pick.text(entry, "id") not in hidden]
    return found + [Method(key.variable, key.label, "key", key=key) for key in agent.keys]


def _method(agent: AgentSpec, entry: Json) -> Method:
    method, description = entry["id"], pick.text(entry, "description")
    label = pick.text(entry, "name") or method
    variables = pick.objects(entry, "vars")
    if entry.get("type") == "env_var" and variables:
        key = Key(label, pick.text(variables[0], "name"), pick.text(entry, "link"))
        return Method(method, label, "key", description, key)
    if method in agent.logins:
        return Method(method, label, "terminal", arguments=agent.logins[method])
    if isinstance(spelled_out := pick.dig(entry, "_meta", "terminal-auth"), dict):
        program = pick.text(spelled_out, "command")
        program = "" if (program,) == agent.command[:1] else program  # our install is not on PATH
        return Method(method, label, "terminal", "", None, program, _arguments(spelled_out), False, _env(spelled_out))
    if entry.get("type") == "terminal":
        return Method(method, label, "terminal", arguments=_arguments(entry), appends=True, env=_env(entry))
    return Method(method, label, "agent", description)


def _arguments(entry: Json) -> tuple[str, ...]:
    return tuple(map(str, entry["args"])) if isinstance(entry.get("args"), list) else ()


def _env(entry: Json) -> dict[str, str]:
    return {name: str(value) for name, value in entry["env"].items()} if isinstance(entry.get("env"), dict) else {}
