"""Copilot CLI."""

from collections.abc import Sequence

from .base import Variables, Vendor


class Copilot(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("COPILOT_*",)
