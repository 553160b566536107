"""Commands of the settings panel, which edits the defaults for new chats."""

from ..conversation.controls import Option
from ..shape import Shape
from .envelope import Command


class PersonaDefaults(Shape):
    """Empty values are left out of the file. `env` and `mcp_servers` may hold keys, so stay in the file alone."""

    name: str
    agent: str = ""
    command: str = ""  # as typed in a shell
    server: str = ""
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
    pass


class SetDefaultPersona(Command):
    persona: str | None


class SavePersona(Command):
    defaults: PersonaDefaults


class ForgetPersona(Command):
    persona: str
