"""The agents we know, as data: one entry each, holding only what differs between them."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

# What `usage` in a prompt's response counts: the turn, its last model call, or a total for the process or session.
UsageScope = Literal["turn", "last_call", "process", "session"]

_PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GOOGLE_API_KEY")


@dataclass(frozen=True)
class Package:
    """What the makers publish."""

    registry: Literal["npm", "PyPI"]
    name: str
    megabytes: int  # on disk, roughly


@dataclass(frozen=True)
class Key:
    """An API key that the sign-in card can take."""

    label: str
    variable: str
    page: str  # where to get one
    env: Mapping[str, str] = field(default_factory=dict)  # what else the agent needs in order to use it


_ANTHROPIC = Key("Anthropic API key", "ANTHROPIC_API_KEY", "https://console.anthropic.com/settings/keys")
_OPENAI = Key("OpenAI API key", "OPENAI_API_KEY", "https://platform.openai.com/api-keys")


@dataclass(frozen=True)
class Agent:
    """The defaults describe an unknown ACP agent."""

    name: str = ""
    title: str = ""
    description: str = ""
    command: tuple[str, ...] = ()
    package: Package | None = None
    installer_page: str = ""  # for one that we cannot install
    env: Mapping[str, str] = field(default_factory=dict)  # applied unless the user has set the variable
    key_variables: tuple[str, ...] = ()
    keys: tuple[Key, ...] = ()
    stores_key: str = ""  # where, for one that takes a key only through `authenticate`
    logins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # arguments, by the method that they stand for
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
    has_goals: bool = False  # and takes one up again after a cancel, unless it is paused
    cost_rewinds: bool = False  # after a kill, its running cost goes back to that of the last clean exit
    simulated: bool = False


UNKNOWN = Agent()

CATALOG = {
    agent.name: agent
    for agent in (
        Agent(
            name="claude",
            title="Claude",
            description="Claude Code, by Anthropic",
            command=("claude-agent-acp",),
            package=Package("npm", "@agentclientprotocol/claude-agent-acp", 370),
            env={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_THINKING_DISPLAY": "summarized"},
            key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
            keys=(_ANTHROPIC,),
            logins={"claude-login": ("--cli", "auth", "login", "--claudeai")},  # over SSH it offers its whole interface
            asking_mode="default",
            takes_unlisted_models=True,
            subagent_tokens="by_model",
            cost_rewinds=True,
        ),
        Agent(
            name="codex",
            title="Codex",
            description="Codex, by OpenAI",
            command=("codex-acp",),
            package=Package("npm", "@agentclientprotocol/codex-acp", 420),
            key_variables=("OPENAI_API_KEY", "CODEX_API_KEY"),
            keys=(_OPENAI,),
            stores_key="~/.codex/auth.json",
            unusable_methods=("api-key",),
            local_methods=("chat-gpt",),
            asking_mode="read-only",
            reports_each_call=True,
            subagent_tokens="own_sessions",
            has_goals=True,
        ),
        Agent(
            name="gemini",
            title="Gemini",
            description="Gemini CLI, by Google",
            command=("gemini", "--acp"),
            package=Package("npm", "@google/gemini-cli", 100),
            key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
            keys=(Key("Gemini API key", "GEMINI_API_KEY", "https://aistudio.google.com/apikey"),),
            unusable_methods=("gemini-api-key", "vertex-ai", "gateway"),
            asking_mode="default",
            input_includes_cache=True,
            total_omits_thinking=True,
            reports_each_call=True,
        ),
        Agent(
            name="copilot",
            title="Copilot",
            description="Copilot CLI, by GitHub",
            command=("copilot", "--acp"),
            package=Package("npm", "@github/copilot", 190),
            key_variables=("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY"),
            keys=(Key("GitHub token", "COPILOT_GITHUB_TOKEN", "https://github.com/settings/personal-access-tokens"),),
            model_variable="COPILOT_MODEL",
            takes_unlisted_models=True,
            usage_scope="process",
            subagent_tokens="included",
            input_includes_cache=True,
        ),
        Agent(
            name="opencode",
            title="OpenCode",
            description="Open source; any provider, or a local model",
            command=("opencode", "acp"),
            package=Package("npm", "opencode-ai", 410),
            key_variables=(*_PROVIDER_KEYS, "OPENCODE_API_KEY"),
            keys=(_ANTHROPIC, _OPENAI),
            hosted_models="opencode/",
            usage_scope="last_call",
        ),
        Agent(
            name="goose",
            title="Goose",
            description="Open source; any provider, or a local model",
            command=("goose", "acp"),
            package=Package("npm", "@aaif/goose-acp", 300),
            key_variables=_PROVIDER_KEYS,
            keys=(replace(_ANTHROPIC, env={"GOOSE_PROVIDER": "anthropic", "GOOSE_MODEL": "claude-sonnet-5"}),),
            logins={"goose-provider": ("configure",)},
            signed_out_code=-32603,
            asking_mode="approve",
            takes_unlisted_models=True,
            usage_scope="last_call",
            input_includes_cache=True,
        ),
        Agent(
            name="vibe",
            title="Vibe",
            description="Mistral Vibe, by Mistral AI",
            command=("vibe-acp",),
            package=Package("PyPI", "mistral-vibe", 400),
            key_variables=("MISTRAL_API_KEY",),
            keys=(Key("Mistral API key", "MISTRAL_API_KEY", "https://console.mistral.ai/api-keys"),),
            unusable_methods=("browser-auth", "vibe-setup"),
            takes_http_servers=True,
            asking_mode="ask",
            usage_scope="session",
            input_includes_cache=True,
        ),
        Agent(
            name="kiro",
            title="Kiro",
            description="Kiro CLI, by AWS",
            command=("kiro-cli", "acp"),
            installer_page="https://kiro.dev/cli/",
            key_variables=("KIRO_API_KEY",),
            logins={"kiro-login": ("login", "--use-device-flow")},
            signed_in_check=("whoami",),
        ),
        Agent(
            name="demo",
            title="Demo",
            description="Scripted: needs no account or network",
            command=(sys.executable, "-P", "-m", "notebook_chat.demo"),
            simulated=True,
        ),
    )
}


def find(name: str) -> Agent | None:
    """By its name or title, in any letter case."""
    return CATALOG.get(folded(name))


def folded(name: str) -> str:
    """An agent's or a persona's name as it is looked up."""
    return name.strip().casefold().removeprefix("mistral ")
