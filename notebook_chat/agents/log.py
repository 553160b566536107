"""A persona's recent error output and protocol events, with secrets masked."""

import re
from collections import deque
from collections.abc import Iterable, Mapping

from ..conversation.texts import without_colours
from ..limits import shorten

SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.I)
_SECRET_FORM = re.compile(r"(?<=Bearer )[\w.~+/=-]{8,}|\b(?:sk-|gh[pousr]_|github_pat_|AIza)[\w-]{12,}")
_LOGIN = re.compile(r"(https?://)[^/\s]+@")
_MASK = "••••"


class AgentLog:
    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=500)
        self._secrets: set[str] = set()

    def hide(self, secrets: Iterable[str]) -> None:
        self._secrets.update(secret for secret in secrets if len(secret) >= 6)

    def hide_keys_in(self, env: Mapping[str, str]) -> None:
        self.hide(value for name, value in env.items() if SECRET_NAME.search(name))

    def mask(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, _MASK)
        return _SECRET_FORM.sub(_MASK, _LOGIN.sub(rf"\1{_MASK}@", text))

    def write(self, line: str) -> str:
        """Returns the line as it was kept."""
        line = shorten(self.mask(without_colours(line.rstrip())), 2000)
        self._lines.append(line)
        return line

    def __str__(self) -> str:
        return "\n".join(self._lines)
