"""Recognises an agent's calls to our own MCP server. Our tools show their own card and ask for themselves.

A match lets the agent's permission request through unasked, so it rests only on what the agent's program sets.
A model can choose the title of a shell command, but neither its kind nor the tool name in `_meta`.
"""

from ...conversation.callers import Call
from .. import pick
from ..catalog import CATALOG
from ..mcp_server import McpServer
from ..pick import Json

# Copilot's and OpenCode's, and the spellings that an unknown agent is likely to share.
_TITLES = ("{server}-{tool}", "{server}_{tool}", "{server}: {tool}", "mcp__{server}__{tool}")
_ID = "mcp_{server}_{tool}__"


def is_call_to(server: McpServer, call: Json, first: Json) -> bool:
    """`call` has all its updates so far. `first` is how it was announced, since a later title may lack the server."""

    def spelled(*spellings: str) -> tuple[str, ...]:
        return tuple(form.format(server=server.name, tool=tool) for form in spellings for tool in server.own_tools)

    for fields in (call, first):
        for spec in CATALOG.values():
            if name := spec.tool_name(fields):
                return name in spelled(spec.mcp_spelling)
    given = call.get("rawInput", {})
    if not isinstance(given, dict) or given.keys() - {name for names in server.own_tools.values() for name in names}:
        return False
    # Copilot guesses a kind from the tool's name. A shell command or an edit would have other arguments.
    if not given and call.get("kind", "other") not in ("other", "read"):
        return False
    return pick.text(first, "toolCallId").startswith(spelled(_ID)) or pick.text(first, "title") in spelled(*_TITLES)


def as_call(server: McpServer, call: Json, first: Json) -> Call:
    """A call to `server`, as that will see it."""
    names = [spec.tool_name(call) for spec in CATALOG.values()] + [pick.text(first, "title")]
    tool = next((tool for name in names for tool in server.own_tools if name.endswith(tool)), "")
    given = pick.dig(call, "rawInput", "arguments") if pick.text(call, "rawInput", "tool") else call.get("rawInput")
    arguments = given.items() if isinstance(given, dict) else ()
    return Call(tool, {name: value for name, value in arguments if value is not None})
