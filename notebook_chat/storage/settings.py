"""The user's settings file: what new chats start from."""

import contextlib
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .. import private_files
from ..agents.catalog import CATALOG
from ..agents.persona import CHOICE_KEYS, Persona
from ..errors import Refusal
from ..folders import settings_file

Table = MutableMapping[str, Any]

_TOP_KEYS = ["default_persona", "personas"]
_LAUNCH_KEYS = ("agent", "command", "env", "server", "mcp_servers")
_PERSONA_KEYS = [entry.name for entry in fields(Persona) if entry.name != "name"]
_QUOTES = ' Use straight quotes and plain spaces, as in model = "opus".'
_BACKSLASHES = r" In double quotes a backslash starts an escape. Put a path in single quotes, as in 'C:\Users\me'."
_MANGLED_PATH = re.compile(r'["=]([A-Za-z]:|\.\.?)\\[bfnrtu]')  # as JSON: a control character where "\" was meant


@dataclass
class Defaults:
    personas: dict[str, Persona]  # by folded name: the built-in ones, then the user's own
    default_persona: str | None = None
    problems: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # the personas that the file names, rightly or not
    read_from: object = field(default_factory=lambda: _version())

    @property
    def is_outdated(self) -> bool:
        return self.read_from != _version()


def read_defaults() -> Defaults:
    """Whatever is right in the file is used. Each mistake is reported with its key and its fix."""
    defaults = Defaults({agent.title.casefold(): Persona(agent.title, agent.name) for agent in CATALOG.values()})
    problems = defaults.problems
    try:
        table = tomllib.loads(_read())
    except (tomllib.TOMLDecodeError, Refusal) as error:
        problems.append(_unreadable(error))
        return defaults
    problems += [_unknown(key, key, _TOP_KEYS) for key in table.keys() - _TOP_KEYS]
    personas = table.get("personas", {})
    if not isinstance(personas, dict):
        problems.append("personas must hold one table for each persona, such as [personas.Claude].")
        personas = {}
    defaults.tables = list(personas)
    for name, settings in personas.items():
        _read_persona(defaults, name, settings)
    if wanted := table.get("default_persona"):
        if persona := defaults.personas.get(str(wanted).strip().casefold()):
            defaults.default_persona = persona.name
        else:
            names = ", ".join(persona.name for persona in defaults.personas.values())
            problems.append(f"default_persona: there is no persona {wanted!r}. Choose from {names}.")
    return defaults


def edit_defaults(edit: Callable[[Table], None], persona: str = "") -> None:
    """Change the file in one step, keeping its comments and layout. `persona` is one that needs a table."""
    try:
        text = _read()
        meant, document = tomllib.loads(text), tomlkit.parse(_with_table(text, persona) if persona else text)
    except (tomllib.TOMLDecodeError, TOMLKitError) as error:
        raise Refusal(f"{settings_file()}: {_unreadable(error)}") from None
    edit(meant)
    edit(document)
    if not _says(text := tomlkit.dumps(document), meant):
        raise Refusal(f"That would break the layout of {settings_file()}. Make the change in the file itself.")
    private_files.write(settings_file().resolve(), text)  # it may be a link to a dotfiles folder


def write_persona(name: str, values: Mapping[str, object]) -> None:
    """Empty values are taken out, and keys that `values` lacks stay."""

    def edit(file: Table) -> None:
        personas = file.setdefault("personas", {})
        if not isinstance(personas, MutableMapping):
            raise Refusal(f"Fix `personas` in {settings_file()} first: it must hold tables.")
        key = key_of(personas, name)
        if not isinstance(personas.get(key), MutableMapping):
            personas[key] = {}
        for setting, value in values.items():
            put(personas[key], setting, value)

    edit_defaults(edit, name)


def _with_table(text: str, persona: str) -> str:
    """A missing table goes at the end. tomlkit may put it above other lines, which then become part of it."""
    personas = tomllib.loads(text).get("personas", {})
    if isinstance(personas, dict) and key_of(personas, persona) not in personas:
        longer = f"{text.rstrip()}\n\n{tomlkit.dumps({'personas': {persona: {}}})}".lstrip("\n")
        with contextlib.suppress(tomllib.TOMLDecodeError):  # an inline table cannot be added to from outside
            tomllib.loads(longer)
            return longer
    return text


def _says(text: str, meant: Table) -> bool:
    def filled(table: Table) -> Table:
        inner = {key: filled(value) if isinstance(value, dict) else value for key, value in table.items()}
        return {key: value for key, value in inner.items() if value != {}}

    try:
        return filled(tomllib.loads(text)) == filled(meant)
    except tomllib.TOMLDecodeError:
        return False


def key_of(personas: Table, name: str) -> str:
    return next((key for key in personas if key.casefold() == name.casefold()), name)


def put(table: Table, key: str, value: object) -> None:
    if not value:
        table.pop(key, None)
    elif table.get(key) != value:  # an untouched line keeps its own layout
        table[key] = value


def _version() -> object:
    with contextlib.suppress(OSError):
        return (status := settings_file().stat()).st_mtime_ns, status.st_size, status.st_ino
    return None


def _read() -> str:
    try:
        return settings_file().read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise Refusal("it is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Refusal(str(error.strerror)) from None


def _unreadable(error: Exception) -> str:
    hint = _BACKSLASHES if re.search("(?i)escaped|hex value", str(error)) else _QUOTES
    return f"The file cannot be read ({error}), so none of it is used." + ("" if isinstance(error, Refusal) else hint)


def _read_persona(defaults: Defaults, name: str, settings: object) -> None:
    where = f"personas.{name}"
    if not isinstance(settings, dict):
        defaults.problems.append(f"{where} must be a table: put its settings under a line [{where}].")
        return
    defaults.problems += [_unknown(f"{where}.{key}", key, _PERSONA_KEYS) for key in settings.keys() - _PERSONA_KEYS]

    def take(*keys: str) -> None:
        given = {key: settings[key] for key in keys if key in settings}
        so_far = defaults.personas.get(name.casefold())
        try:
            defaults.personas[name.casefold()] = replace(so_far, **given) if so_far else Persona(name, **given)
        except Refusal as error:
            defaults.problems.append(f"{where}: {error}")

    # "C:\tools\bin" is right as TOML, and holds a tab and a backspace.
    as_json = {key: json.dumps(settings.get(key), ensure_ascii=False, default=str) for key in _LAUNCH_KEYS}
    if mangled := [key for key, text in as_json.items() if _MANGLED_PATH.search(text)]:
        defaults.problems.append(f"{where}.{mangled[0]} has a path that lost its backslashes.{_BACKSLASHES}")
    else:
        take(*_LAUNCH_KEYS)  # all or none: half of them could start another program, or send to another provider
    if name.casefold() in defaults.personas:
        for key in ("allowed_models", "instructions", *CHOICE_KEYS):
            take(key)


def _unknown(where: str, key: str, known: Iterable[str]) -> str:
    if key == "default_persona":
        return f"{where} is in the wrong place. Move it to the top of the file, above every [table]."
    close = get_close_matches(key.casefold(), known, n=2)
    fix = f"Did you mean {' or '.join(close)}?" if close else f"Use {', '.join(known)}."
    return f"{where} is not a setting. {fix}"
