"""The saved form of a chat, as it travels in a notebook or an exported file. docs/saving.md describes it."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import Field, ValidationError

from ..conversation import cell_lines
from ..conversation.changes import FREED, Change
from ..conversation.conversation import Conversation
from ..conversation.messages import Message
from ..conversation.personas import PersonaConfig
from ..errors import Refusal
from ..limits import PERSONAS
from ..shape import Shape

FORMAT = 1
MIME = "application/vnd.notebook-chat+json"
METADATA_PREFIX = "notebook_chat:"
CELL_METADATA = "notebook_chat"
ID_PATTERN = r"^[0-9a-z]{1,64}$"

Bundle = dict[str, Any]  # a page as an output's data

_TRAVELLING = ("model", "effort")


class SavedPersona(Shape):
    """All that a notebook may say of a persona. A notebook is untrusted, so: no command, mode or grant."""

    name: str = Field(min_length=1, max_length=40)
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    from_code: dict[str, str] = {}

    @classmethod
    def of(cls, config: PersonaConfig) -> Self:
        model, effort = (str(config.choices[key]) if key in config.choices else None for key in _TRAVELLING)
        from_code = {key: value for key, value in config.from_code.items() if key in _TRAVELLING}
        return cls(name=config.name, agent=config.agent, model=model, effort=effort, from_code=from_code)

    def onto(self, config: PersonaConfig | None) -> PersonaConfig:
        """This persona, keeping from `config` what only the journal knows."""

        def joined[V](own: Mapping[str, V], saved: Mapping[str, V | None]) -> dict[str, V]:
            kept = {key: value for key, value in own.items() if key not in _TRAVELLING}
            return kept | {key: value for key in _TRAVELLING if (value := saved.get(key))}

        config = config or PersonaConfig(name=self.name)
        choices = joined(config.choices, {"model": self.model, "effort": self.effort})
        return config.but(agent=self.agent, choices=choices, from_code=joined(config.from_code, self.from_code))


class Config(Shape):
    changed: float = 0.0
    personas: list[SavedPersona] = Field(default=[], max_length=PERSONAS)
    active: str | None = None
    arguments: list[str] | None = None  # the personas that Chat(…) named when it last ran
    kept_out: bool = False  # the person chose to keep the transcript out of the notebook


class Header(Shape):
    """What goes into notebook metadata."""

    format: int = FORMAT
    id: str = Field(pattern=ID_PATTERN)
    key: str  # its name, or another label that is its own in the notebook
    config: Config = Field(default_factory=Config)


class Record(Header):
    """What goes into a cell's output, a page at a time, or whole into an exported file."""

    conversation: Conversation | None = None  # None when the transcript is kept out of the notebook
    deleted: list[str] = []  # conversations, so that an old copy does not bring one back
    mark: str | None = None  # of the journal that it was written from
    page: int = 0
    messages: list[Message] = []


def parse(saved: Any) -> Record:
    """A record from untrusted JSON values."""
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is int and version > FORMAT:
        raise Refusal(f"It was saved by a newer notebook-chat (format {version}). Upgrade notebook-chat to open it.")
    if version != FORMAT:
        raise Refusal("It is not a saved chat, or its format number is damaged.")
    try:
        record = Record.model_validate_json(json.dumps(saved))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its text"
        raise Refusal(f"It is damaged at {where}: {first['msg']}. Fix that, or restore an earlier copy.") from None
    for message in record.messages:
        cell_lines.disown(message)
    return record


def merge(*copies: Iterable[Message]) -> list[Message]:
    """Each message once, in order. Of two versions the higher rank wins, and then the earlier copy."""
    merged: dict[str, Message] = {}
    for copy in copies:
        for message in copy:
            if message.id not in merged or message.rank > merged[message.id].rank:
                merged[message.id] = message
    return sorted(merged.values(), key=lambda message: (message.created, message.id))


def messages_of(records: Iterable[Record]) -> list[Message]:
    return merge(at_rest(message) for record in records for message in record.messages)


def at_rest(message: Message) -> Message:
    """A message as it is shown after loading: a turn that was cut off is over, and asks for nothing."""
    message.close_open_parts()
    message.changes = [_without_copy(message, change) for change in message.changes]
    if message.streaming:
        message.streaming, message.stop_reason = False, "interrupted"
    elif message.stop_reason == "still_running":
        message.stop_reason = "interrupted"
    return message


def _without_copy(message: Message, change: Change) -> Change:
    if change.kind == "cell":
        return cell_lines.reopened(message, change)
    ended = "The backups are gone: the kernel has restarted, or the conversation was closed."
    return change.but(obstacle=ended if change.obstacle in ("", FREED) else change.obstacle, has_detail=False)
