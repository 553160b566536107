"""Kiro CLI."""

from collections.abc import Sequence

from .base import Variables, Vendor


class Kiro(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("KIRO_*",)
