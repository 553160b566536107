"""The agents we know, as data: one entry each, holding only what differs between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# What `usage` in a prompt's response counts: the turn, its last model call, or a total for the process or session.
UsageScope = Literal["turn", "last_call", "process", "session"]


@dataclass(frozen=True)
class Agent:
    """The defaults describe an unknown ACP agent."""

    name: str = ""
    title: str = ""
    description: str = ""
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)  # applied unless the user has set the variable
    key_variables: tuple[str, ...] = ()
    asking_mode: str | None = None
    takes_unlisted_models: bool = False
    usage_scope: UsageScope = "turn"
    input_includes_cache: bool = False
    total_omits_thinking: bool = False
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
            key_variables=("ANTHROPIC_API_KEY",),
            asking_mode="default",
            takes_unlisted_models=True,
            cost_rewinds=True,
        ),
        Agent(
            name="codex",
            title="Codex",
            description="Codex, by OpenAI",
            command=("codex-acp",),
            key_variables=("OPENAI_API_KEY",),
            asking_mode="read-only",
        ),
        Agent(name="demo", title="Demo", description="Scripted: needs no account or network", simulated=True),
    )
}
