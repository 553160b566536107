"""What a chat remembers of a persona while its agent is not running."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

from pydantic import Field

from ..limits import CHECKPOINTS
from ..shape import Frozen, Shape
from .catchup import Bookmark
from .controls import ContextUse, Option, SlashCommand, Value


class PersonaConfig(Frozen):
    """A persona's place on a chat's roster."""

    name: str
    agent: str | None = None  # set when the catalog alone can start it
    choices: Mapping[str, Value] = {}  # by option key
    from_code: Mapping[str, str] = {}  # the choices that the code last gave, to tell when it changes them
    given_whole: bool = False  # Chat(…) was last passed a Persona(…) for it, and not only its name
    instructions: str | None = None  # the settings', as they were when the conversation began
    from_settings: bool = False  # they define it, so it ends when it is deleted there
    withheld: Sequence[str] = []  # key variables that are not passed to the agent
    options: Sequence[Option] = []  # last known
    commands: Sequence[SlashCommand] = []


class Manner(Frozen):
    """What a conversation keeps of a persona while it is in History."""

    choices: Mapping[str, Value] = {}
    instructions: str | None = None


class Totals(Shape):
    """A session's running totals. They are journalled, since most agents do not report them when a session loads."""

    cost: float | None = 0.0  # None for a session that was begun elsewhere
    cost_at_clean_exit: float = 0.0
    reports_cost: bool = False
    tokens: dict[str, int] | None = {}
    last_call: int = 0  # its size, in tokens
    output_per_call: float = 0.0  # in the last turn that was estimated
    ending: Literal["clean", "killed", "unseen"] = "clean"  # of the last process


class Checkpoint(Frozen):
    """A place between two turns from which the agent can fork a session, and what it had heard by then."""

    session_id: str
    cursor: str
    bookmark: Bookmark
    briefing: str
    situation: str = ""


class SessionState(Frozen):
    """A persona's agent session within one conversation."""

    session_id: str | None = None
    totals: Totals = Field(default_factory=Totals)
    bookmark: Bookmark = Field(default_factory=Bookmark)
    briefing: str = ""  # a digest of what the session has been told about its role
    context: ContextUse | None = None
    undone: Sequence[str] = []  # the changes that it has been told are undone
    situation: str = ""  # names the kernel that it was last told about, and what is kept there of its knowledge
    cursor: str | None = None  # where it ends now, if the agent has said
    checkpoints: Sequence[Checkpoint] = []  # oldest first. With no `session_id`, the session is to fork from the last
    last_reply: str | None = None  # even a turn that failed at once may have left its question in the session
    to_forget: Sequence[str] = []  # the messages that were replaced since its last prompt
    former_ids: Sequence[str] = []  # the sessions that it has left behind
    begun_elsewhere: bool = False  # it remembers what no recap could tell another

    @property
    def ids(self) -> list[str]:
        return [*self.former_ids, *filter(None, [self.session_id])]

    def with_checkpoint(self) -> Self:
        if not (self.session_id and self.cursor):
            return self
        now = Checkpoint.model_validate(self, from_attributes=True)
        return self.but(cursor=None, checkpoints=[*self.checkpoints, now][-CHECKPOINTS:])
