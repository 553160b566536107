"""Passes pip's settings on to uv, which reads none of them."""

import configparser
import contextlib
import os
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from .. import locate, pick

_UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
}
_ABOUT_INDEXES = ("index-url", "extra-index-url", "find-links", "no-index")


def for_uv(env: locate.Environment) -> tuple[list[str], dict[str, str]]:
    """Arguments and variables. Addresses go in the variables, since anyone on the machine can read arguments."""
    pip = _read(env)
    if _uv_has_an_index(env):
        pip = {key: value for key, value in pip.items() if key not in _ABOUT_INDEXES}
    variables = {
        name: os.path.expanduser(pip[key]) if key.endswith("cert") else " ".join(pip[key].split())
        for key, name in _UV_NAMES.items()
        if key in pip
    }
    places = map(os.path.expanduser, pip.get("find-links", "").split())
    if links := [place if "://" in place else os.path.abspath(place) for place in places if _is_there(place)]:
        variables["UV_FIND_LINKS"] = ",".join(links)
    if "extra-index-url" in pip:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip chooses; uv would stop at the first index
    if "proxy" in pip:
        variables |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), pip["proxy"])
    if pip.get("keyring-provider") == "subprocess":
        variables["UV_KEYRING_PROVIDER"] = "subprocess"
    no_index = configparser.RawConfigParser.BOOLEAN_STATES.get(pip.get("no-index", "").lower())
    return ["--no-index"] if no_index else [], {name: value for name, value in variables.items() if not env.get(name)}


def _is_there(place: str) -> bool:
    """pip passes over a folder that is missing, where uv would fail."""
    return "://" in place or os.path.exists(place)


def _read(env: locate.Environment) -> dict[str, str]:
    """Not by `pip config`: an environment that uv made has no pip."""
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for file in _pip_files(env):
        parser = configparser.RawConfigParser()
        with contextlib.suppress(configparser.Error, UnicodeError):  # its message might quote a password
            parser.read(file, encoding="locale")
        for name in filter(parser.has_section, sections):
            sections[name] |= {_key(key): value for key, value in parser.items(name)}
    variables = {_key(name.removeprefix("PIP_")): value for name, value in env.items() if name.startswith("PIP_")}
    return {key: value for layer in (*sections.values(), variables) for key, value in layer.items() if value}


def _key(name: str) -> str:
    return name.lower().replace("_", "-").removeprefix("--")


def _pip_files(env: locate.Environment) -> list[Path]:
    """Each outranks those before it."""
    named, home = env.get("PIP_CONFIG_FILE"), locate.home(env)
    if named == os.devnull:
        return []
    name = "pip.ini" if locate.WINDOWS else "pip.conf"
    system, user = _config_folders(env)
    everyone, own = [folder / "pip" for folder in system], [home / ("pip" if locate.WINDOWS else ".pip"), user / "pip"]
    everyone += [] if locate.WINDOWS else [Path("/etc")]
    if sys.platform == "darwin":
        everyone.append(Path("/Library/Application Support/pip"))
        own.append(home / "Library/Application Support/pip")
    folders = [*everyone, *([] if named and os.path.exists(named) else own), Path(sys.prefix)]
    return [folder / name for folder in folders] + ([Path(named)] if named else [])


def _uv_has_an_index(env: locate.Environment) -> bool:
    """One that the person has chosen for uv itself outranks pip's."""
    if env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL"):
        return True
    return any(
        any(index.get("default") for index in pick.objects(settings, "index"))
        or any(pick.dig(settings, *table, key) for table in ((), ("pip",)) for key in ("index-url", "no-index"))
        for settings in _uv_settings(env)
    )


def _uv_settings(env: locate.Environment) -> Iterator[pick.Json]:
    system, user = _config_folders(env)
    usual = [] if env.get("UV_NO_CONFIG") else [folder / "uv/uv.toml" for folder in (user, *system, Path("/etc"))]
    for file in [Path(named)] if (named := env.get("UV_CONFIG_FILE")) else usual:
        with contextlib.suppress(OSError, ValueError):  # uv reports a file that it cannot read
            yield tomllib.loads(file.read_text(encoding="utf-8"))


def _config_folders(env: locate.Environment) -> tuple[list[Path], Path]:
    """The machine's, and the user's."""
    home = locate.home(env)
    if locate.WINDOWS:
        return [Path(env.get("PROGRAMDATA", "C:/ProgramData"))], Path(env.get("APPDATA") or home / "AppData/Roaming")
    system = (env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
    return list(map(Path, system)), Path(env.get("XDG_CONFIG_HOME") or home / ".config")
