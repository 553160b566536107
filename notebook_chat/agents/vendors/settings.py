"""Reads agents' settings files, and adds to the settings that they take as JSON in a variable."""

import json
import os
import shutil
import sys
import tomllib
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import json5
import yaml

from .. import locate
from ..failures import AgentFailure
from ..pick import Json
from .base import Start, Variables


class Unreadable(AgentFailure):
    def __init__(self, source: object, error: Exception) -> None:
        super().__init__(f"{source} cannot be read ({error}). Fix it, or remove it.")


def read_text(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError as error:
        raise Unreadable(path, error) from None


def read_json(path: Path) -> Json:
    """Comments and trailing commas are allowed."""
    return parse_json(read_text(path), path)


def parse_json(text: str, source: object) -> Json:
    return _table(json5.loads, text, source)


def read_toml(path: Path) -> Json:
    return _table(tomllib.loads, read_text(path), path)


def read_yaml(path: Path) -> Json:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, source: object) -> Json:
    try:
        return _table(yaml.safe_load, text, source)
    except yaml.YAMLError as error:
        raise Unreadable(source, error) from None


def _table(parse: Callable[[str], Any], text: str, source: object) -> Json:
    try:
        value = parse(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise Unreadable(source, error) from None
    return value if isinstance(value, dict) else {}


def config_home(env: Variables) -> Path:
    return Path(env.get("XDG_CONFIG_HOME") or locate.home(env) / ".config")


def data_home(env: Variables) -> Path:
    return Path(env.get("XDG_DATA_HOME") or locate.home(env) / ".local/share")


def scratch_folder(start: Start) -> Path:
    """For settings of ours. Only the user can enter it, and it is removed when the agent ends."""
    start.scratch = start.scratch or TemporaryDirectory(prefix="notebook-chat-", ignore_cleanup_errors=True)
    return Path(start.scratch.name)


def link_into(private: Path, real: Path, but: Collection[str]) -> None:
    """Have a private home of ours share what the agent's real one holds."""
    for name in {*os.listdir(real)} - {*os.listdir(private), *but}:
        if sys.platform != "win32":
            (private / name).symlink_to(real / name)
        elif (real / name).is_dir():  # a symbolic link needs a privilege there
            import _winapi  # noqa: PLC0415 (only on Windows)

            _winapi.CreateJunction(str(real / name), str(private / name))
        else:
            shutil.copyfile(real / name, private / name)


def underlay(env: dict[str, str], name: str, settings: Json) -> None:
    """What the variable already says wins."""
    env[name] = json.dumps(merged(settings, parse_json(env.get(name, ""), f"The variable {name}")))


def overlay(env: dict[str, str], name: str, settings: Json) -> None:
    env[name] = json.dumps(merged(parse_json(env.get(name, ""), f"The variable {name}"), settings))


def merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: merged(under.get(key), value) for key, value in over.items()}
