"""An MCP server to be named to an agent."""

from asyncio import Event
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

OWN_SERVER = "nbchat"


@dataclass(frozen=True)
class McpServer:
    """Reached at `url`, or else started with `command`."""

    name: str
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    own_tools: Mapping[str, Collection[str]] = field(default_factory=dict)  # of our own: each one's arguments
    ready: Event | None = None  # until then, it would be slow to answer
