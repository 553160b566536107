"""What the engine's parts share, and all that they know of the world around the chat."""

from collections.abc import Awaitable, Callable, Sequence

from ..agents.interface import Agents
from ..agents.mcp_server import McpServer
from ..conversation.messages import Message, SituationNote
from ..conversation.parts import Access, Notice, ToolCall
from ..conversation.reply import Reply
from ..conversation.undone import Told
from ..errors import AgentError
from ..signals import Signal
from .folder_trust import FolderTrust
from .sign_in_links import SignInLinks
from .state import Store

# For a persona, beside what it hears of Undo: its note, and how to say that it never heard that.
NoteFor = Callable[[str, Sequence[Told]], tuple[SituationNote | None, Callable[[], None]]]


async def _nobody() -> None:
    pass


class Context:
    def __init__(self, cwd: str, agents: Agents) -> None:
        self.cwd, self.agents = cwd, agents
        self.store = Store()
        self.transcript = self.store.transcript
        self.changed: Signal[()] = Signal()  # anything that is shown, whether it is saved or not
        self.store.changed.listeners.append(self.changed)
        self.trust = FolderTrust(lambda: self.unattended(), self.tell_once, self.changed)
        self.links = SignInLinks(lambda: self.unattended(), self.changed)
        self.closed = False
        # Whoever holds the engine fills these in.
        self.access: Access = "ask"
        self.briefing: Callable[[], str] = str
        self.situation: NoteFor = lambda persona, undone: (None, lambda: None)
        self.servers_for: Callable[[str], list[McpServer]] = lambda persona: []
        self.screen: Callable[[Reply, ToolCall], str | None] = lambda reply, call: None  # why it is refused unasked
        self.caution: Callable[[ToolCall], str] = lambda call: ""  # for the approval of an agent's own tool
        self.prepare: Callable[[Message, ToolCall], Awaitable[None]] = lambda reply, call: _nobody()  # once allowed
        self.unattended: Callable[[], Awaitable[None]] = _nobody  # returns once it is clear that nobody can answer

    def tell_once(self, notice: Notice) -> None:
        self.transcript.tell(notice, once=True)

    def check_open(self) -> None:
        if self.closed:
            raise AgentError("This chat is closed. Run its cell again, or make a new Chat().")
