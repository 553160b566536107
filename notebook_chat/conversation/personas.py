"""What a chat remembers of a persona while its agent is not running."""

from pydantic import Field

from ..agents.acp.meter import Totals
from .catchup import Bookmark
from .controls import ContextUse, Option, SlashCommand, Value
from .shape import Shape


class PersonaConfig(Shape):
    """A persona's place in a chat."""

    name: str
    agent: str | None = None  # set when the catalog alone can start it
    choices: dict[str, Value] = {}  # by option key
    from_code: dict[str, str] = {}  # the choices that the code last gave, to tell when it changes them
    given_whole: bool = False  # Chat(…) was last passed a Persona(…) for it, and not only its name
    withheld: list[str] = []  # key variables that are not passed to the agent
    options: list[Option] = []  # last known
    commands: list[SlashCommand] = []


class Thread(Shape):
    """A persona's agent session within one conversation."""

    session_id: str | None = None
    totals: Totals = Field(default_factory=Totals)
    bookmark: Bookmark = Field(default_factory=Bookmark)
    briefing: str = ""  # a digest of what the session has been told about its role
    context: ContextUse | None = None
