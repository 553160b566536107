"""All that is saved of a chat, and the one object through which it changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..conversation.conversation import Conversation
from ..conversation.outgoing import Outgoing
from ..conversation.personas import PersonaConfig, SessionState
from ..conversation.transcript import Transcript
from ..conversation.undone import UndoneReplies
from ..shape import new_id
from ..signals import Signal


@dataclass(frozen=True)
class ChatState:
    id: str = field(default_factory=new_id)
    personas: Mapping[str, PersonaConfig] = field(default_factory=dict)  # the roster, by folded name
    active: str | None = None
    arguments: list[str] | None = None  # the personas that Chat(…) named when it last ran
    budget: float | None = None
    budget_from_code: float | None = None
    queue: Mapping[str, Outgoing] = field(default_factory=dict)  # by id, in order
    conversation: Conversation = field(default_factory=Conversation)
    sessions: Mapping[str, SessionState] = field(default_factory=dict)  # in this conversation, by persona
    grants: Sequence[str] = ()  # in this conversation, as "right:persona"
    deleted: frozenset[str] = frozenset()  # conversations
    kept_out: bool = False  # of the notebook, by the person
    old_results: Literal["kept", "removed"] | None = None  # the answer to the offer to take them out of the notebook


class Store:
    """The messages stand beside the state, since they change a piece at a time. They announce that themselves."""

    def __init__(self) -> None:
        self.state = ChatState()
        self.transcript = Transcript()
        self.undone = UndoneReplies(self.transcript)
        self.changed: Signal[()] = Signal()

    def update(self, **changes: Any) -> None:
        before, self.state = self.state, replace(self.state, **changes)
        if self.state != before:
            self.changed()

    def update_persona(self, name: str, **changes: object) -> None:
        if config := self.state.personas.get(name.casefold()):
            self.update(personas={**self.state.personas, name.casefold(): config.but(**changes)})

    def session(self, persona: str) -> SessionState:
        return self.state.sessions.get(persona) or SessionState()

    def update_session(self, persona: str, **changes: object) -> None:
        self.update(sessions={**self.state.sessions, persona: self.session(persona).but(**changes)})

    def forget(self, messages: Sequence[str]) -> None:
        """Each session that has heard any of these goes back before its next prompt, which may be after a restart."""
        for name, session in self.state.sessions.items():
            self.update_session(name, to_forget=[*session.to_forget, *messages])

    def retitle(self, title: str, *, by_person: bool) -> None:
        self.update(conversation=self.state.conversation.titled(title, by_person=by_person))
