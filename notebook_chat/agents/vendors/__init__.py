"""One file for each agent's quirks."""

from ..catalog import Agent
from .base import Vendor
from .claude import Claude
from .codex import Codex
from .copilot import Copilot
from .gemini import Gemini
from .goose import Goose
from .kiro import Kiro
from .opencode import OpenCode
from .vibe import Vibe

_VENDORS = {kind.__name__.lower(): kind() for kind in (Claude, Codex, Copilot, Gemini, Goose, Kiro, OpenCode, Vibe)}
_UNKNOWN = Vendor()


def of(agent: Agent) -> Vendor:
    return _VENDORS.get(agent.name, _UNKNOWN)
