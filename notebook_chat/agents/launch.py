"""Works out how to start an agent."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from . import locate, presets, shelf
from .catalog import Agent
from .contract import McpServer
from .failures import AgentFailure

# Variables from the sign-in card, by agent. They are in this process's memory and nowhere else.
_typed: dict[object, dict[str, str]] = {}


@dataclass(frozen=True)
class Launch:
    program: Sequence[str]  # with its interpreter, if it is a script
    arguments: Sequence[str]
    env: dict[str, str] = field(repr=False)
    cwd: str
    scratch: "TemporaryDirectory[str] | None" = None  # to be removed when the agent ends

    @property
    def command(self) -> list[str]:
        return [*self.program, *self.arguments]


def typed(agent: Agent, command: Sequence[str]) -> dict[str, str]:
    """A key that was typed for one agent is given to no other."""
    return _typed.setdefault((agent.name, tuple(command)), {})


def prepare(
    agent: Agent,
    command: Sequence[str],
    env: Mapping[str, str],
    cwd: str,
    withheld: Collection[str] = (),
    *,
    for_login: bool = False,
) -> Launch:
    """`command` and `env` are the persona's own. `withheld` names kernel variables that the agent must not get."""
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    environment = {**agent.env, **inherited, **env, **typed(agent, command)}
    path = locate.program(command[0], environment, cwd) if command else locate.agent_program(agent, environment)
    if path is None:
        raise AgentFailure(_missing(agent, command), kind="not_installed")
    program = [str(path)]
    is_script = locate.is_node_script(path)
    if is_script or path.suffix.lower() == ".cmd":
        if node := _node_for(agent, path, environment):
            # Last, so that the agent's shell commands still find the user's own programs first.
            environment["PATH"] = os.pathsep.join(filter(None, [environment.get("PATH"), str(node.parent)]))
            program = [str(node), *program] if is_script else program
        elif is_script:
            mend = (
                f"Run `notebook-chat install {agent.name}`, which brings its own, or install" if agent.package else ""
            )
            raise AgentFailure(
                f"{path} needs Node.js, which was not found. {mend or 'Install'} Node.js.", kind="not_installed"
            )
    _bypass_proxies(environment)
    presets.apply(agent, environment, cwd)
    try:
        scratch = presets.private_home(environment) if agent.writes_choices and not for_login else None
    except OSError as error:
        raise AgentFailure(f"Could not copy {agent.title}'s settings: {error}. Check their permissions.") from None
    return Launch(program, (command or agent.command)[1:], environment, cwd, scratch)


def with_full_path(server: McpServer, how: Launch) -> McpServer:
    """ACP asks for the absolute path of a server's program. If there is none, the agent will say so."""
    path = locate.program(server.command[0], {**how.env, **server.env}, how.cwd) if server.command else None
    return replace(server, command=[str(path), *server.command[1:]]) if path else server


def _bypass_proxies(env: dict[str, str]) -> None:
    """A proxy could not reach the kernel's tools, and would be sent their token."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in env):
        for name in ("NO_PROXY",) if locate.WINDOWS else ("NO_PROXY", "no_proxy"):
            hosts = (env.get(name) or env.get(name.swapcase(), "")).split(",")
            env[name] = "*" if hosts == ["*"] else ",".join(dict.fromkeys(filter(None, [*hosts, "127.0.0.1"])))


def _node_for(agent: Agent, script: Path, env: Mapping[str, str]) -> Path | None:
    """The Node that a script was installed with suits it best. Under nvm, that one lies beside it."""
    ours = shelf.installed(agent.name) if agent.name else None
    own = Path(ours.node) if ours and ours.program == script else script.with_name("node")
    return locate.executable(own, env) or next(locate.nodes(env), None)


def _missing(agent: Agent, command: Sequence[str]) -> str:
    if command:
        return f"The program {command[0]!r} was not found. Install it, or give its full path in the persona's command."
    if agent.installer_page:
        return f"{agent.title} is not installed. Get it from {agent.installer_page}"
    return f"{agent.title} is not installed. Install it from the chat, or run `notebook-chat install {agent.name}`."
