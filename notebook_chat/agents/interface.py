"""All that the engine knows of an agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from ..conversation.controls import ContextUse, Option, PlanStep, Quota, SlashCommand, Value
from ..conversation.parts import Choice, Image, Notice, Question, ToolCall
from ..conversation.personas import PersonaConfig, SessionState, Totals
from ..conversation.reply import Reply
from .failures import AgentFailure
from .mcp_server import McpServer
from .persona import Persona
from .trust import FolderSettings


@dataclass
class SessionInfo:
    """What an agent has told us about its session, apart from its replies."""

    options: Sequence[Option] = ()
    commands: Sequence[SlashCommand] = ()
    plan: list[PlanStep] = field(default_factory=list)
    context: ContextUse | None = None
    title: str = ""
    takes_images: bool = False
    calls_tools: bool = True
    account: str | None = None
    quota: list[Quota] = field(default_factory=list)
    totals: Totals = field(default_factory=Totals)
    cursor: str | None = None  # the present end of the session, as a place to fork from

    def option(self, key: str) -> Option | None:
        return next((option for option in self.options if option.key == key), None)


@dataclass(frozen=True)
class ListedSession:
    id: str
    title: str
    updated: float | None


@dataclass(frozen=True)
class SignInLink:
    id: str  # the agent's
    message: str
    url: str = field(repr=False)
    host: str


LinkAnswer = Literal["accept", "decline", "cancel"]


class OwnWork(Protocol):
    @property
    def is_pending(self) -> bool: ...

    async def follow(self, reply: Reply) -> None:
        """Fill in `reply` with the work that the agent has begun by itself, until that is over."""


class Steering(Protocol):
    @property
    def is_ready(self) -> bool:
        """Not while the agent waits for an answer: Claude would then keep the message until all its work is done."""

    async def steer(self, blocks: Sequence[str | Image]) -> bool:
        """Whether the running turn took them. If it raises, that is unknown."""


class StoredSessions(Protocol):
    can_delete: bool

    async def all(self) -> list[ListedSession]: ...
    async def delete(self, session_id: str) -> None: ...


class Account(Protocol):
    async def refresh(self) -> None: ...
    def signed_out(self) -> AgentFailure | None: ...

    def hosted_fallback(self) -> AgentFailure | None:
        """Set when the agent, for want of an account, has turned to a model that its makers host."""


class AgentSession(Protocol):
    id: str
    resumed: bool  # it remembers the earlier session, or all before the checkpoint that it was forked from
    briefed: str  # what of the briefing is in its system prompt
    info: SessionInfo
    is_outdated: Callable[[], bool]  # what the person agreed to has changed since it started

    async def prompt(self, blocks: Sequence[str | Image], reply: Reply) -> None: ...
    async def set_option(self, option: Option, value: Value) -> None: ...
    async def cancel(self) -> None: ...
    async def close(self, *, patient: bool) -> None: ...
    async def exited(self) -> None: ...

    async def has_stopped(self) -> bool:
        """After a cancelled turn: whether all that it started is known to be over. Closing it makes sure."""

    # Abilities that an agent may lack.
    @property
    def own_work(self) -> OwnWork | None: ...
    @property
    def steering(self) -> Steering | None: ...
    @property
    def stored(self) -> StoredSessions | None: ...
    @property
    def account(self) -> Account | None: ...


class Owner(Protocol):
    """What a session needs of whoever started it."""

    def info_changed(self) -> None: ...
    def work_began(self) -> None: ...

    def notice(self, notice: Notice) -> None:
        """The agent said something outside any turn."""

    async def permit(self, call: ToolCall, question: str, choices: list[Choice]) -> Choice | None:
        """None means cancelled."""

    async def inquire(self, question: Question) -> None:
        """Returns once `question` is no longer pending."""

    async def offer_link(self, link: SignInLink) -> LinkAnswer: ...
    def link_completed(self, link_id: str) -> None: ...


class Trust(Protocol):
    def known(self, settings: FolderSettings) -> bool | None: ...
    async def decide(self, persona: str, settings: FolderSettings) -> bool: ...


@dataclass(frozen=True)
class StartRequest:
    persona: Persona
    config: PersonaConfig
    cwd: str
    earlier: SessionState  # to be resumed, if the agent still has it
    briefing: str
    own_servers: Callable[[], list[McpServer]]
    trust: Trust
    tell: Callable[[Notice], None]
    owner: Owner


class Agents(Protocol):
    async def start(self, request: StartRequest) -> AgentSession: ...
    def last_options(self, persona: Persona) -> Sequence[Option]: ...
    def note_sign_in(self, persona: Persona, *, signed_in: bool) -> None: ...
