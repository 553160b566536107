"""Commands of the settings panel, which edits the defaults for new chats."""

from typing import Literal

from ..conversation.controls import Option
from ..conversation.shape import Shape
from .envelope import Command


class PersonaDefaults(Shape):
    """Empty values are left out of the file. `env` and `mcp_servers` may hold keys, so stay in the file alone."""

    name: str
    agent: str = ""
    command: str = ""  # as typed in a shell
    instructions: str = ""
    model: str = ""
    effort: str = ""
    mode: str = ""
    allowed_models: list[str] = []


class PersonaSettings(Shape):
    defaults: PersonaDefaults
    built_in: bool
    options: list[Option]  # last known, to offer as choices


class Settings(Shape):
    path: str
    default_persona: str | None
    personas: list[PersonaSettings]
    problems: list[str]


class ReadSettings(Command):
    type: Literal["read_settings"] = "read_settings"
    Result = Settings


class SetDefaultPersona(Command):
    type: Literal["set_default_persona"] = "set_default_persona"
    persona: str | None
    Result = Settings


class SavePersona(Command):
    type: Literal["save_persona"] = "save_persona"
    defaults: PersonaDefaults
    Result = Settings


class ForgetPersona(Command):
    type: Literal["forget_persona"] = "forget_persona"
    persona: str
    Result = Settings
