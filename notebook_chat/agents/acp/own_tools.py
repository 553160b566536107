"""Recognises an agent's calls to our own MCP server. Our tools show their own card and ask for themselves.

A match lets the agent's permission request through unasked, so it rests only on what the agent's program sets.
A model can choose the title of a shell command, but neither its kind nor the tool name in `_meta`.
"""

from .. import pick
from ..pick import Json

SERVER_NAME = "nbchat"
TOOL_NAMES = (
    "list_variables",
    "inspect_variable",
    "run_python",
    "read_notebook",
    "read_last_error",
    "insert_cell",
    "edit_cell",
    "run_cell",
)
ARGUMENT_NAMES = frozenset({"name", "values", "code", "cell_id", "after", "source", "old_source", "cell_type", "run"})

_ANNOUNCED = "notebook_chat/announced"
_NAMED_IN_META = (
    (("claudeCode", "toolName"), "mcp__{server}__{tool}"),
    (("goose", "toolCall", "toolName"), "{server}__{tool}"),
    (("tool_name",), "mcp_{server}.{tool}"),  # Vibe
)
# Copilot, OpenCode, and the spellings that an unknown agent is likely to share.
_TITLES = ("{server}-{tool}", "{server}_{tool}", "{server}: {tool}", "mcp__{server}__{tool}")


def is_own_tool(fields: Json) -> bool:
    """`fields` is the tool call with all its updates so far.

    How the call was first announced is noted in it, since Copilot later drops the server's name from the title.
    """
    first: Json = fields.setdefault(_ANNOUNCED, dict(fields))
    given = fields.get("rawInput", {})
    for call in (fields, first):
        meta = call.get("_meta")
        for path, spelling in _NAMED_IN_META:
            if name := pick.text(meta, *path):
                return name in _spelled(spelling)
        if pick.dig(meta, "is_mcp_tool_call") is True:  # Codex
            return _is_ours(pick.text(given, "server"), pick.text(given, "tool"))
        if gemini := pick.dig(meta, "gemini-cli", "mcp"):
            return _is_ours(pick.text(gemini, "server_name"), pick.text(gemini, "tool_name"))
    if not isinstance(given, dict) or given.keys() - ARGUMENT_NAMES:
        return False
    # Copilot guesses a kind from the tool's name. A shell command or an edit would have other arguments.
    if not given and fields.get("kind", "other") not in ("other", "read"):
        return False
    by_gemini_id = pick.text(first, "toolCallId").startswith(_spelled("mcp_{server}_{tool}__"))
    return by_gemini_id or pick.text(first, "title") in _spelled(*_TITLES)


def _is_ours(server: str, tool: str) -> bool:
    return server == SERVER_NAME and tool in TOOL_NAMES


def _spelled(*spellings: str) -> tuple[str, ...]:
    return tuple(spelling.format(server=SERVER_NAME, tool=tool) for spelling in spellings for tool in TOOL_NAMES)
