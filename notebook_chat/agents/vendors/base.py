"""What can differ between agents. Each is a subclass of `AgentSpec`, in a file of its own in this folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from ..failures import AgentFailure
from ..mcp_server import McpServer
from ..pick import Json

Variables = Mapping[str, str]
EffectKind = Literal["command", "server", "allow", "endpoint", "other"]

PATIENCE_SECONDS = 86_400  # for an agent's calls to our tools, which wait for a person

# What `usage` in a prompt's response counts: the turn, its last model call, or a total for the process or session.
UsageScope = Literal["turn", "last_call", "process", "session"]

PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GOOGLE_API_KEY")

LOCAL_MODEL = "notebook-chat-local"  # all that an agent knows of a local model's name


@dataclass(frozen=True)
class Endpoint:
    """Where an agent reaches a local model, by OpenAI's chat API."""

    url: str
    key: str = field(repr=False)
    context: int | None


@dataclass(frozen=True)
class Package:
    """What the makers publish."""

    registry: Literal["npm", "PyPI"]
    name: str
    megabytes: int  # on disk, roughly
    tested: str  # the version that tests/agents/real runs, which is the one installed by default


@dataclass(frozen=True)
class Key:
    """An API key that the sign-in card can take."""

    label: str
    variable: str
    page: str  # where to get one
    env: Mapping[str, str] = field(default_factory=dict)  # what else the agent needs in order to use it


ANTHROPIC_KEY = Key("Anthropic API key", "ANTHROPIC_API_KEY", "https://console.anthropic.com/settings/keys")
OPENAI_KEY = Key("OpenAI API key", "OPENAI_API_KEY", "https://platform.openai.com/api-keys")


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


@dataclass
class Extras:
    """What a message from an agent says beyond ACP."""

    model: str = ""  # the one that answered
    active: bool | None = None
    marks_ends: bool = False  # it ends each turn, also those of its own, with a report of the cost
    failed: bool = False  # the turn has, though it will end as usual
    context_percent: float | None = None
    credits: float | None = None  # that the turn took
    commands: list[Json] | None = None


class AgentSpec:
    """The defaults describe an unknown ACP agent."""

    name: str = ""
    title: str = ""
    rank: int = 50  # its place in menus
    description: str = ""
    command: tuple[str, ...] = ()
    package: Package | None = None
    installer_page: str = ""  # for one that we cannot install
    env: Mapping[str, str] = {}  # applied unless the user has set the variable
    key_variables: tuple[str, ...] = ()
    keys: tuple[Key, ...] = ()
    stores_key: str = ""  # where, for one that takes a key only through `authenticate`
    logins: Mapping[str, tuple[str, ...]] = {}  # arguments, by the method that they stand for
    unusable_methods: tuple[str, ...] = ()  # those that `keys` replaces, or that need settings we cannot ask for
    local_methods: tuple[str, ...] = ()  # those that work only with a browser on the agent's machine
    signed_out_code: int | None = None  # what session/new fails with in place of "authentication required"
    signed_in_check: tuple[str, ...] = ()  # arguments; for one that exits at once when signed out
    hosted_models: str = ""  # how the ids begin of the models that it falls back to without sign-in
    model_variable: str = ""  # names the model when it has no option for that
    takes_http_servers: bool = False  # MCP servers, although it does not say so
    asking_mode: str | None = None
    takes_unlisted_models: bool = False
    usage_scope: UsageScope = "turn"
    input_includes_cache: bool = False
    total_omits_thinking: bool = False
    reports_each_call: bool = False  # with one usage_update for every model call
    # In `usage`, in a list by model beside it, in the subagents' own sessions once we ask for those, or nowhere.
    subagent_tokens: Literal["included", "by_model", "own_sessions", "left_out"] = "left_out"
    after_cancel: tuple[str, Json] | None = None  # a request that Stop must also send
    cost_rewinds: bool = False  # after a kill, its running cost goes back to that of the last clean exit
    simulated: bool = False
    mcp_spelling: str = "{server}/{tool}"  # of `tool_name`, for a tool of an MCP server
    tool_kinds: Mapping[str, str] = {}  # by `tool_name`, for one that gives no kinds
    delegating_tools: tuple[str, ...] = ()
    is_local: bool = False  # it runs on a local model, so has no account and no prices
    local_options: Mapping[str, str] = {}  # by id: how a session on a local model is set

    # These three go by the shape of a message, since a persona's own command may be any agent.

    def tool_name(self, call: Json) -> str:
        """As its program, and not its model, names the tool."""
        return ""

    def delegates(self, call: Json) -> bool:
        """Whether the call hands work to a subagent."""
        return self.tool_name(call) in self.delegating_tools

    def read_extras(self, method: str, params: Json, extras: Extras) -> None:
        pass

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
        """An MCP server as it should be named in the session, or None once it is in the agent's own settings."""
        return server

    def goes_on_with(self, options: Mapping[str, object]) -> bool:
        """A session keeps its provider, so a hosted model's and a local one's never stand in for each other."""
        if self.is_local:
            return all(options.get(key, value) == value for key, value in self.local_options.items())
        return not str(options.get("model")).endswith(LOCAL_MODEL)

    def point_at(self, endpoint: Endpoint, env: dict[str, str]) -> None:
        """For one that `is_local`: have it use that model for everything, and wait for it however long it takes."""

    def has_hosted_account(self, env: Variables) -> bool:
        """For one that falls back to a model that its makers host: whether it is signed in there."""
        return False

    def is_hosted(self, model: object) -> bool:
        return bool(self.hosted_models) and str(model).startswith(self.hosted_models)

    @property
    def how_to_install(self) -> str:
        return self.installer_page or f"notebook-chat install {self.name}"

    @property
    def sign_in_advice(self) -> str:
        if not self.name:
            return "Use the sign-in card in the chat, or the agent's own login command."
        variables = [key.variable for key in self.keys if not key.env and not self.stores_key]
        by_key = f", or set {variables[0]}" if variables else ""
        return f"Use the sign-in card in the chat, or run `notebook-chat login {self.name}`{by_key}."

    def sign_in_failure(self, persona: str, detail: str = "", code: int | None = None) -> AgentFailure:
        return AgentFailure(f"{persona} needs you to sign in. {self.sign_in_advice}", "sign_in", detail, code)
