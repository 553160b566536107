"""Recognises an agent's calls to our own MCP server. Our tools show their own card and ask for themselves."""

from .raw import Json


def is_own_tool(fields: Json) -> bool:
    """`fields` is the tool call with all its updates so far."""
    return False
