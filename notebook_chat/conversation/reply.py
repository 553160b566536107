"""Builds one reply from the pieces an agent sends."""

import time

from .messages import Message
from .parts import Part, Text, Thinking
from .transcript import Transcript


class Reply:
    def __init__(self, transcript: Transcript, message: Message) -> None:
        self.transcript, self.message = transcript, message
        self._open: Text | Thinking | None = None
        self._opened_at = 0.0
        self._passage: object = None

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
        if not any(known is part for known in reversed(self.message.parts)):
            self._close_thought()
            self._open = None
        self.transcript.put(self.message, part)

    def revise(self) -> None:
        self.transcript.revise(self.message)

    def finish(self) -> None:
        self._close_thought()
        for index in self.message.close_open_parts():
            self.transcript.put(self.message, self.message.parts[index])
        self.message.streaming = False
        self.revise()

    def _close_thought(self) -> None:
        if isinstance(self._open, Thinking):
            self._open.seconds = round(time.monotonic() - self._opened_at, 1)
            self.transcript.put(self.message, self._open)
            self._open = None
