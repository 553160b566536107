"""What can differ between agents when one is started. The defaults describe an unknown ACP agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from ..interface import McpServer
from ..pick import Json

Variables = Mapping[str, str]
EffectKind = Literal["command", "server", "allow", "endpoint", "other"]

PATIENCE_SECONDS = 86_400  # for an agent's calls to our tools, which wait for a person


@dataclass(frozen=True)
class Effect:
    """One thing that a settings file would do. `endpoint` includes choosing a provider."""

    kind: EffectKind
    detail: str  # the command, server, rule, address or key, as the file has it


@dataclass(frozen=True)
class SettingsFile:
    """A file of the folder's that the agent would load."""

    path: Path
    effects: Sequence[Effect]
    unavoidable: bool = False  # the agent has no switch that leaves it out


@dataclass
class Start:
    """An agent's start, for its vendor to adjust."""

    cwd: Path
    env: dict[str, str] = field(repr=False)
    arguments: list[str]
    trusted: bool  # it may load the folder's settings; also true where there are none
    secrets: frozenset[str]  # the variables in `env` that are for the agent alone, and not for its commands
    for_login: bool
    session_meta: Json = field(default_factory=dict)  # sent when a session is begun or loaded
    hides_tools: bool = False  # it will ignore every MCP server, and say nothing
    scratch: TemporaryDirectory[str] | None = None  # removed when the agent ends


class Vendor:
    def variables(self, env: Variables) -> Sequence[str]:
        """The kernel's variables that the agent needs beyond the common ones, as names or patterns such as CLAUDE_*.

        `env` is all of the kernel's environment with the persona's own on top, to see which provider is chosen.
        """
        return ()

    def folder_settings(self, cwd: Path, env: Variables) -> Sequence[SettingsFile]:
        """What it would load when started in `cwd`, but for the user's own settings and files that only forbid."""
        return ()

    def trusts(self, cwd: Path, env: Variables) -> bool:
        """Whether the person has trusted the folder in the agent's own program."""
        return False

    def prepare(self, start: Start) -> None:
        """Have it ask, think and plan, unless the user has said otherwise, and keep out what it must not load."""

    def adopt(self, start: Start, server: McpServer) -> McpServer | None:
        """Our MCP server as it should be named in the session, or None once it is in the agent's own settings."""
        return server

    def has_hosted_account(self, env: Variables) -> bool:
        """For one that falls back to a model that its makers host: whether it is signed in there."""
        return False
