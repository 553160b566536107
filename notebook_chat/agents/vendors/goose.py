"""Goose."""

from collections.abc import Sequence
from pathlib import Path

from .. import locate
from .base import Start, Variables, Vendor
from .settings import config_home, read_yaml

# The time-out bounds its wait for an approval of our tools, and its shell commands too.
_DEFAULTS = {"GOOSE_THINKING_EFFORT": "medium", "GOOSE_DEFAULT_EXTENSION_TIMEOUT": "1800"}


class Goose(Vendor):
    def variables(self, env: Variables) -> Sequence[str]:
        return ("GOOSE_*", "ANTHROPIC_*")

    def prepare(self, start: Start) -> None:
        env = start.env
        folder = Path(env.get("APPDATA", ""), "Block/goose/config") if locate.WINDOWS else config_home(env) / "goose"
        said = {str(name).upper() for name in read_yaml(folder / "config.yaml")}
        for name in _DEFAULTS.keys() - said:
            env.setdefault(name, _DEFAULTS[name])
