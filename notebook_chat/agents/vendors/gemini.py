"""Gemini CLI."""

from collections.abc import Sequence

from .base import Variables, Vendor


class Gemini(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("GEMINI_*", "GOOGLE_GEMINI_*")
