"""Works out how to start an agent."""

import json
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import installs, locate, trust
from ..failures import AgentFailure
from ..mcp_server import McpServer
from ..persona import Persona
from ..pick import Json
from ..vendors.base import AgentSpec, Endpoint, Start
from . import environment, mcp_relay

_FOR_PYTHON = ("PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")  # some cannot start without these

# Variables from the sign-in card, by agent. They are in this process's memory and nowhere else.
_typed: dict[object, dict[str, str]] = {}


@dataclass(frozen=True)
class Launch:
    program: Sequence[str]  # with its interpreter, if it is a script
    arguments: Sequence[str]
    env: dict[str, str] = field(repr=False)
    cwd: str
    servers: Sequence[McpServer] = ()  # to be named when a session opens
    session_meta: Json = field(default_factory=dict)
    scratch: TemporaryDirectory[str] | None = None  # to be removed when the agent ends
    hides_tools: bool = False

    @property
    def command(self) -> list[str]:
        return [*self.program, *self.arguments]


@dataclass(frozen=True)
class Plan:
    """An agent that has been found, before it is known whether its folder is trusted."""

    agent: AgentSpec
    program: Sequence[str]
    arguments: Sequence[str]
    env: Mapping[str, str] = field(repr=False)
    secrets: frozenset[str]
    passed: frozenset[str]  # by the person
    cwd: str

    def folder_settings(self) -> trust.FolderSettings:
        return trust.examine(self.agent, self.cwd, self.env)

    def pointed_at(self, endpoint: Endpoint) -> "Plan":
        env = dict(self.env)
        self.agent.point_at(endpoint, env)
        return replace(self, env=env)

    def launch(self, *, trusted: bool, servers: Sequence[McpServer] = (), for_login: bool = False) -> Launch:
        start = Start(Path(self.cwd), dict(self.env), list(self.arguments), trusted, self.secrets, for_login)
        self.agent.prepare(start)
        found = [named for server in servers if (named := self.agent.adopt(start, _with_full_path(server, start)))]
        adjusted = start.session_meta, start.scratch, start.hides_tools
        return Launch(self.program, start.arguments, start.env, self.cwd, found, *adjusted)

    def launch_for_account(self, *, for_login: bool) -> Launch:
        """A login or a probe has no use for a folder's settings, so where there are any it runs in an empty one."""
        if not self.folder_settings().files:
            return self.launch(trusted=True, for_login=for_login)
        empty = TemporaryDirectory(prefix="notebook-chat-", ignore_cleanup_errors=True)
        elsewhere = replace(self, cwd=empty.name)
        above = elsewhere.folder_settings()
        if above.unavoidable:
            raise AgentFailure(f"{self.agent.title} would load {above.names}. Remove that, or set TMPDIR elsewhere.")
        return _InEmptyFolder(**vars(elsewhere.launch(trusted=not above.files, for_login=for_login)), folder=empty)


@dataclass(frozen=True, kw_only=True)
class _InEmptyFolder(Launch):
    folder: TemporaryDirectory[str]  # it goes with this object, as a login may start several processes


def typed(persona: Persona) -> dict[str, str]:
    """A key that was typed for one agent is given to no other."""
    return _typed.setdefault((persona.agent, persona.command, persona.server), {})


def plan(persona: Persona, cwd: str, held_back: Collection[str] = ()) -> Plan:
    """`held_back` names keys in the kernel that it must not get."""
    agent, command, given = persona.agent_spec, persona.command, {**persona.env, **typed(persona)}
    division = environment.divide(agent, command, given)
    env = {**agent.env, **environment.inherited(division, held_back), **given}
    path = locate.program(command[0], env, cwd) if command else locate.agent_program(agent.name, agent.command[0], env)
    if path is None:
        raise AgentFailure(_missing(agent, command), kind="not_installed")
    program = [str(path)]
    is_script = locate.is_node_script(path)
    if is_script or path.suffix.lower() == ".cmd":
        if node := _node_for(agent, path, env):
            # Last, so that the agent's shell commands still find the user's own programs first.
            env["PATH"] = os.pathsep.join(filter(None, [env.get("PATH"), str(node.parent)]))
            program = [str(node), *program] if is_script else program
        elif is_script:
            fix = f"Run `notebook-chat install {agent.name}`, which brings its own, or install" if agent.package else ""
            raise AgentFailure(
                f"{path} needs Node.js, which was not found. {fix or 'Install'} Node.js.", kind="not_installed"
            )
    _bypass_proxies(env)
    return Plan(
        agent, program, (command or agent.command)[1:], env, division.secrets(env), frozenset(division.passed), cwd
    )


def over_stdio(server: McpServer) -> McpServer:
    """Our server by way of the relay, which heeds neither the agent's folder nor its Python settings."""
    env = {name: os.environ[name] for name in _FOR_PYTHON if name in os.environ}
    env |= {mcp_relay.URL: server.url, mcp_relay.HEADERS: json.dumps(dict(server.headers))}
    apart = "-P" if "PYTHONHOME" in env else "-I"
    return replace(server, url="", headers={}, command=[sys.executable, apart, "-S", mcp_relay.__file__], env=env)


def _with_full_path(server: McpServer, start: Start) -> McpServer:
    """ACP asks for the absolute path of a server's program. If there is none, the agent will say so."""
    path = locate.program(server.command[0], {**start.env, **server.env}, str(start.cwd)) if server.command else None
    return replace(server, command=[str(path), *server.command[1:]]) if path else server


def _bypass_proxies(env: dict[str, str]) -> None:
    """A proxy could not reach the kernel's tools, and would be sent their token."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in env):
        for name in ("NO_PROXY",) if locate.WINDOWS else ("NO_PROXY", "no_proxy"):
            hosts = (env.get(name) or env.get(name.swapcase(), "")).split(",")
            env[name] = "*" if hosts == ["*"] else ",".join(dict.fromkeys(filter(None, [*hosts, "127.0.0.1"])))


def _node_for(agent: AgentSpec, script: Path, env: Mapping[str, str]) -> Path | None:
    """The Node that a script was installed with suits it best. Under nvm, that one lies beside it."""
    ours = installs.installed(agent.name) if agent.name else None
    own = Path(ours.node) if ours and ours.program == script else script.with_name("node")
    return locate.executable(own, env) or next(locate.nodes(env), None)


def _missing(agent: AgentSpec, command: Sequence[str]) -> str:
    if command:
        return f"The program {command[0]!r} was not found. Install it, or give its full path in the persona's command."
    if agent.installer_page:
        return f"{agent.title} is not installed. Get it from {agent.installer_page}"
    return f"{agent.title} is not installed. Install it from the chat, or run `notebook-chat install {agent.name}`."
