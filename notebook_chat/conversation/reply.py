"""Builds one reply from the pieces an agent sends."""

import time

from .callers import Callers
from .messages import Message
from .parts import Part, Text, Thinking, ToolCall
from .texts import shared_start
from .transcript import Transcript


class Reply:
    def __init__(self, transcript: Transcript, message: Message) -> None:
        self.transcript, self.message = transcript, message
        self._open: Text | Thinking | None = None
        self._opened_at = 0.0
        self._passage: object = None
        self.callers = Callers(self._moved)

    def write(self, kind: type[Text] | type[Thinking], text: str, passage: object = None) -> None:
        """Add streamed text. A new `passage` (the agent's message id) starts a new part."""
        same_passage = passage is None or self._passage is None or passage == self._passage
        self._passage = passage
        if isinstance(self._open, kind) and same_passage:
            self.transcript.append(self.message, self._open, text)
        elif text.strip():
            part = kind(text=text)
            self.put(part)
            self._open, self._opened_at = part, time.monotonic()

    def put(self, part: Part) -> None:
        """Add a part after everything so far, or announce that one has changed."""
        aside = isinstance(part, ToolCall) and part.parent  # a subagent's step may come in the middle of a word
        if not (aside or self._holds(part)):
            self._close_thought()
            self._open = None
        self.transcript.put(self.message, part)

    def amend(self, call: ToolCall, before: ToolCall) -> None:
        """As `put`, for a call that was `before`. If it has only printed more, only that is passed on."""
        match before.output, call.output:
            case [*earlier, Text(text=old)], [*_, Text(text=new) as last]:
                if call == before.model_copy(update={"output": [*earlier, last]}) and self._holds(call):
                    self.transcript.printed(self.message, call, shared_start(old, new))
                    return
        self.put(call)

    def revise(self) -> None:
        self.transcript.revise(self.message)

    def finish(self) -> None:
        self._close_thought()
        for index in self.message.close_open_parts():
            self.transcript.put(self.message, self.message.parts[index])
        self.message.streaming = False
        self.revise()

    def _holds(self, part: Part) -> bool:
        return any(known is part for known in reversed(self.message.parts))

    def _moved(self, call: ToolCall) -> None:
        if self._holds(call):
            self.put(call)

    def _close_thought(self) -> None:
        if isinstance(self._open, Thinking):
            self._open.seconds = round(time.monotonic() - self._opened_at, 1)
            self.transcript.put(self.message, self._open)
            self._open = None
