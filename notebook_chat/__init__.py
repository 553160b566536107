"""A chat with coding agents in a notebook cell."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.persona import Persona
    from .api.chat import Chat
    from .api.local import local_models
    from .conversation.changes import Change
    from .conversation.messages import Message
    from .errors import AgentError

__all__ = ["AgentError", "Change", "Chat", "Message", "Persona", "local_models"]

# Loaded on first use, so that the command line and the Demo agent do not pay for the widget.
_HOMES = {
    "AgentError": "errors",
    "Change": "conversation.changes",
    "Chat": "api.chat",
    "Message": "conversation.messages",
    "Persona": "agents.persona",
    "local_models": "api.local",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with import_module(".upgrades", __name__).explained():
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
