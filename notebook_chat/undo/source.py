"""One kind of thing that a turn can change: variables, cells or files."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, get_args

from ..conversation.changes import Change, ChangeKind, Detail, Note
from ..conversation.messages import Message
from ..conversation.parts import ToolCall
from ..conversation.transcript import Transcript
from ..engine.turn import Turn
from ..errors import AgentError, Refusal
from ..hosts.runs.execution import Execution
from ..signals import Signal

SWITCHED_OFF = "This chat has undo=False."
SHELL_CAUTION = "Apart from files in the working folder, what a shell command does cannot be undone."
SHELL_NOTE = Note(
    text="A shell command ran. Apart from files in the working folder, what it did is not listed.", routine=True
)


class CannotUndo(AgentError, Refusal):
    pass


class OutOfReach(CannotUndo):
    """Nothing of this kind can go back just now, which is no reason to hold back the other kinds."""


class Conflict(CannotUndo):
    """These were changed again since, and nothing was touched."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.changes = changes
        names, verb = ", ".join(change.name for change in changes), "was" if len(changes) == 1 else "were"
        super().__init__(
            f"{names} {verb} changed again since, so nothing was put back. Pass overwrite=True to replace that later "
            "work, or only=[…] to choose among the changes."
        )


class Source(ABC):
    """It keeps its own lines of each reply's `changes` up to date. All of it runs on the agents' thread."""

    kind: ClassVar[ChangeKind]

    def __init__(self, transcript: Transcript) -> None:
        self.keeps_copies = True
        self.resized: Signal[()] = Signal()
        self._transcript = transcript

    @property
    def size(self) -> int:
        """The bytes that its copies take."""
        return 0

    async def foresee(self, code: str) -> list[str]:
        """A sentence for each thing that this code may do beyond Undo. It is for the approval."""
        return []

    async def watch(self, turn: Turn, card: ToolCall, execution: Execution) -> None:  # noqa: B027
        """The turn is about to run code in the kernel."""

    @abstractmethod
    async def conflicts(self, reply: Message, changes: Sequence[Change]) -> list[Change]:
        """Those that cannot be exchanged without replacing later work."""

    @abstractmethod
    async def exchange(self, reply: Message, changes: Sequence[Change], overwrite: Collection[str]) -> None:
        """Undo these, or redo them if they are undone. What is replaced is kept, for the next exchange.

        Raises `Conflict` first for later work, unless `overwrite` has the change's id.
        """

    @abstractmethod
    async def detail(self, reply: Message, change: Change) -> Detail | None: ...

    def free(self, keep: Collection[str] = ()) -> None:  # noqa: B027
        """Drop the copies of every reply whose id is not given."""

    def publish(self, reply: Message, changes: Sequence[Change]) -> None:
        together = [*(change for change in reply.changes if change.kind != self.kind), *changes]
        together.sort(key=lambda change: get_args(ChangeKind).index(change.kind))
        if together != reply.changes:
            reply.changes = together
            self._transcript.revise(reply)
        self.resized()

    def note(self, reply: Message, text: str | Note) -> None:
        """A line under the reply's changes, for what they leave out."""
        note = Note(text=text) if isinstance(text, str) else text
        if note not in reply.change_notes:
            reply.change_notes = [*reply.change_notes, note]
            self._transcript.revise(reply)
