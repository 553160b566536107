"""A persona's definition."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any

from ..errors import Refusal
from . import addresses
from .catalog import CATALOG, UNKNOWN, find
from .local_agents import LOCAL_AGENTS, preferred
from .mcp_server import McpServer
from .vendors.base import AgentSpec

CHOICE_KEYS = ("model", "effort", "mode")
_NAME = re.compile(r"\w(?:[\w .+-]{0,38}[\w+])?")


@dataclass(frozen=True)
class Persona:
    """Someone to talk to: a known `agent` or any ACP `command`, with a model and instructions of its own.

    `server` is the address of a local model's server, such as "localhost:11434", for Goose or OpenCode to use.
    `mcp_servers` is a list of `{"name", "url", "headers"}` or `{"name", "command", "args", "env"}`.
    """

    name: str
    agent: str | None = None
    _: KW_ONLY
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    server: str | None = None
    model: str | None = None
    effort: str | None = None
    mode: str | None = None
    instructions: str = ""
    allowed_models: Sequence[str] = ()
    mcp_servers: Sequence[Mapping[str, Any]] = field(default=(), repr=False, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not _NAME.fullmatch(self.name):
            raise Refusal(f"{self.name!r} cannot be a persona's name. Use up to 40 letters, digits, spaces or . + - _")
        for key in ("agent", "server", "instructions", *CHOICE_KEYS):
            if not isinstance(getattr(self, key), str | None):
                raise Refusal(f'{key} must be text, such as {key} = "…".')
        self._set("command", _words("command", self.command or (), '["my-agent", "--acp"]'))
        self._set("allowed_models", _words("allowed_models", self.allowed_models or (), '["opus", "sonnet"]'))
        self._set("env", _variables("env", self.env or {}))
        self._set("mcp_servers", self.mcp_servers or ())
        self._set("instructions", self.instructions or "")
        self._set("server", addresses.exact(self.server) if self.server else None)
        agent = self.agent or (None if self.command else self._implied_agent())
        self._set("agent", agent and _catalog_name(agent))
        if self.server and self.agent not in LOCAL_AGENTS:
            raise Refusal(f"A model server needs the agent {' or '.join(LOCAL_AGENTS)}. Choose one of them.")
        self.servers()
        if self.model and not self.allows(self.model):
            raise Refusal(f"model {self.model!r} is not in allowed_models. Add it there, or choose one of them.")

    @classmethod
    def named(cls, name: str, agent: str) -> "Persona | None":
        """From a saved chat, which may hold any text."""
        try:
            return cls(name, agent)
        except Refusal:
            return None

    def over(self, defaults: "Persona") -> "Persona":
        """This persona, with what it leaves unsaid taken from the settings' persona of the same name."""
        if self.agent != defaults.agent:
            return self
        said = {entry.name: value for entry in fields(self) if (value := getattr(self, entry.name))}
        if not self.model and not self.allows(defaults.model or ""):
            said["model"] = None
        return replace(defaults, **said)

    def launches_unlike(self, other: "Persona") -> bool:
        keys = ("agent", "command", "env", "server", "mcp_servers", "allowed_models")
        return any(getattr(self, key) != getattr(other, key) for key in keys)

    @property
    def agent_spec(self) -> AgentSpec:
        return (LOCAL_AGENTS if self.server else CATALOG).get(self.agent or "", UNKNOWN)

    @property
    def choices(self) -> dict[str, str]:
        return {key: value for key in CHOICE_KEYS if (value := getattr(self, key))}

    def allows(self, *spellings: str) -> bool:
        """Whether a model, by any of its spellings (its id, its name), may be used."""
        allowed = {model.casefold() for model in self.allowed_models}
        return not allowed or any(spelling.casefold() in allowed for spelling in spellings)

    def servers(self) -> list[McpServer]:
        if isinstance(self.mcp_servers, str | Mapping) or not isinstance(self.mcp_servers, Sequence):
            raise Refusal('mcp_servers must be a list, such as [{"name": "docs", "url": "http://…"}].')
        return [_server(entry) for entry in self.mcp_servers]

    def _implied_agent(self) -> str:
        return preferred() if self.server and self.name.casefold() not in LOCAL_AGENTS else self.name

    def _set(self, key: str, value: object) -> None:
        object.__setattr__(self, key, value)


def _catalog_name(agent: str) -> str:
    if entry := find(agent):
        return entry.name
    raise Refusal(f"There is no agent {agent!r}. Choose from {', '.join(CATALOG)}, or give a command.")


def _words(key: str, value: object, example: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(word, str | os.PathLike) for word in value):
        raise Refusal(f"{key} must be a list of texts, such as {example}.")
    return tuple(os.fspath(word) for word in value)


def _variables(key: str, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(isinstance(v, str | int | os.PathLike) for v in value.values()):
        raise Refusal(f"{key} must map names to texts.")
    return {str(name): str(text) for name, text in value.items()}


def _server(entry: object) -> McpServer:
    if not isinstance(entry, Mapping) or not entry.get("name") or bool(entry.get("url")) == bool(entry.get("command")):
        raise Refusal('Each of mcp_servers needs a "name", and either a "url" or a "command".')
    command = entry.get("command") or ()
    words = _words("An MCP server's command", [command] if isinstance(command, str) else command, '["uvx", "tool"]')
    return McpServer(
        name=str(entry["name"]),
        url=str(entry.get("url") or ""),
        headers=_variables("headers", entry.get("headers", {})),
        command=words + _words("args", entry.get("args", ()), '["--flag"]'),
        env=_variables("env", entry.get("env", {})),
    )
