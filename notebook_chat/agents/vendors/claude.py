"""Claude Code."""

from collections.abc import Sequence

from .base import Variables, Vendor


class Claude(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("ANTHROPIC_*", "CLAUDE_*")
