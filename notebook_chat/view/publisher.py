"""Sends the views what has changed, as numbered batches."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

from ..conversation.messages import Message
from ..conversation.parts import Text, ToolCall
from ..conversation.transcript import Transcript, Watcher
from ..hosts.channel import Channel
from ..limits import FLUSH_SECONDS, PAGE_MESSAGES
from ..shape import Shape
from ..wire.envelope import (
    Add,
    Append,
    Batch,
    Call,
    Change,
    Print,
    PutPart,
    Receipt,
    Reset,
    Revise,
    SetList,
    SetState,
    Snapshot,
)
from ..wire.state import Queued, StaleCell, State

_LONG_LISTS: Final = ("queue", "stale")
_MARK_SECONDS = 1.0
_FIRST_WORDS_SECONDS = 0.01
# A quick tool is over by then: its card is drawn once, and the drawing does not hold up its work in the browser.
_TOOL_SECONDS = 0.1
# Text that comes faster than this fills a new screen with every batch. Fewer batches leave the browser time for typing.
_TORRENT_CHARS_PER_SECOND = 60_000
_TORRENT_SECONDS = 0.12


@dataclass
class _Unsent:
    """What has happened to one message since the last batch."""

    message: Message
    new: bool = False
    revised: bool = False
    parts: set[int] = field(default_factory=set)
    text: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    printed: dict[int, int] = field(default_factory=dict)  # how much of each call's last output is as it was

    def changes(self) -> list[Change]:
        message = self.message
        if self.new:
            return [Add(message=message)]
        changes: list[Change] = [
            PutPart(message=message.id, index=index, part=message.parts[index])
            if index in self.parts
            else Append(message=message.id, index=index, text="".join(self.text[index]))
            for index in sorted(self.parts | self.text.keys())
        ]
        changes += [self._print(index, kept) for index, kept in self.printed.items() if index not in self.parts]
        return [*changes, Revise(heading=message)] if self.revised else changes

    def _print(self, index: int, kept: int) -> Change:
        match part := self.message.parts[index]:
            case ToolCall(output=[*_, Text(text=text)]):
                units = len(text[:kept].encode("utf-16-le", "replace")) // 2
                return Print(message=self.message.id, index=index, kept=units, text=text[kept:])
        return PutPart(message=self.message.id, index=index, part=part)


class Publisher(Watcher):
    """Changes are noted as they happen and read when a batch goes, so they merge."""

    def __init__(
        self, transcript: Transcript, state: Callable[[], State], traits: Callable[[], dict[str, Any]]
    ) -> None:
        self._transcript, self._read_state, self._read_traits = transcript, state, traits
        transcript.watchers.append(self)
        self.channel: Channel | None = None
        self.guests: set[Channel] = set()  # they get the batches too
        self.set_traits: Callable[[dict[str, Any]], set[str]] = lambda values: set()
        self._behind = False
        self.seq = 0
        self._unsent: dict[str, _Unsent] = {}
        self._reset = self._state_changed = False
        self._state: State | None = None  # as the views have it; None until one has said hello
        self._traits: set[str] = set()
        self._timer: asyncio.Handle | None = None
        self._patient = False  # the timer is for changes that may wait
        self._mark: asyncio.TimerHandle | None = None
        self._next_flush = 0.0
        self._awaited: tuple[str, asyncio.Event] | None = None  # a question just sent from a view

    def added(self, message: Message) -> None:
        self._note(message).new = True

    def revised(self, message: Message) -> None:
        self._note(message).revised = True

    def part_changed(self, message: Message, index: int) -> None:
        part = message.parts[index]
        at_work = isinstance(part, ToolCall) and part.status == "in_progress"
        self._note(message, _TOOL_SECONDS if at_work else 0).parts.add(index)
        if self._awaited and message.reply_to == self._awaited[0]:  # a reply's first words go at once
            self._awaited[1].set()
            self._awaited = None
            self._flush_in(0)

    def appended(self, message: Message, index: int, text: str) -> None:
        self._note(message).text[index].append(text)

    def printed(self, message: Message, index: int, kept: int) -> None:
        printed = self._note(message, _TOOL_SECONDS).printed
        printed[index] = min(kept, printed.get(index, kept))

    def replaced(self, *, only_older: bool) -> None:
        self._reset |= not only_older
        self._schedule()

    def changed(self) -> None:
        """Something beside the messages has."""
        if not self._behind:
            self._behind = True
            asyncio.get_running_loop().call_soon(self.catch_up)

    def catch_up(self) -> None:
        """Pass on what has changed: to the traits now, and to the browsers soon."""
        if self._behind:
            self._behind, self._state_changed = False, True
            self._traits |= self.set_traits(self._read_traits())
            self._schedule()

    async def first_words(self, question: str) -> None:
        """Hold the question's batch a moment: the agent hears first, and a quick answer is drawn in the same frame."""
        self._awaited = question, (begun := asyncio.Event())
        self._flush_in(_FIRST_WORDS_SECONDS)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FIRST_WORDS_SECONDS):
                await begun.wait()

    def _flush_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._patient = asyncio.get_running_loop().call_later(seconds, self.flush), False

    def send(self, event: Shape, guest: Channel | None = None) -> None:
        """Whatever is unsent goes first, so that an answer never overtakes what it caused."""
        if not isinstance(event, Call | Receipt):
            self.catch_up()
            self.flush()
        _emit(event, guest or self.channel)

    def snapshot(self, wanted: Callable[[Message], bool] | None = None) -> Snapshot:
        """Of the newest page, or of the messages that are `wanted`."""
        self._behind = True  # so that all views have one state, from which the next batch goes on
        self.catch_up()
        self.flush()
        self._state = self._state or self._read_state()
        messages, older = (list(filter(wanted, self._transcript.messages)), 0) if wanted else self._newest_page()
        # Copied, because an answer is kept for sending again while the messages go on changing.
        copies = [message.model_copy(deep=True) if message.streaming else message for message in messages]
        return Snapshot(seq=self.seq, state=self._state, messages=copies, older=older)

    def flush(self) -> None:
        if self._timer is None:
            return
        self._timer.cancel()
        self._timer = None
        loop = asyncio.get_running_loop()
        chars = sum(len(text) for unsent in self._unsent.values() for texts in unsent.text.values() for text in texts)
        self._next_flush = loop.time() + min(max(chars / _TORRENT_CHARS_PER_SECOND, FLUSH_SECONDS), _TORRENT_SECONDS)
        if self._state is not None and (changes := self._changes(self._state)):
            self._emit_batch(changes)
            # A lost batch shows as a gap only when another follows it.
            if self._mark:
                self._mark.cancel()
            self._mark = loop.call_later(_MARK_SECONDS, self._emit_batch, [])
        if self._traits and self.channel:
            self.channel.sync(self._traits)
        self._unsent, self._traits, self._reset, self._state_changed = {}, set(), False, False

    def _changes(self, sent: State) -> list[Change]:
        changes: list[Change]
        if self._reset or sum(unsent.new for unsent in self._unsent.values()) > 2 * PAGE_MESSAGES:
            messages, older = self._newest_page()
            changes = [Reset(messages=messages, older=older)]
        else:
            changes = [change for unsent in self._unsent.values() for change in unsent.changes()]
        if self._state_changed:
            self._state = state = self._read_state()
            names = {name for name, value in state if value != getattr(sent, name)}
            for long in _LONG_LISTS:
                if long in names:
                    changes.append(SetList(field=long, pieces=_pieces(getattr(sent, long), getattr(state, long))))
            if names := names.difference(_LONG_LISTS):
                changes.append(SetState(fields=state.model_dump(mode="json", include=names)))
        return changes

    def _newest_page(self) -> tuple[list[Message], int]:
        messages = self._transcript.messages
        page = messages[-PAGE_MESSAGES:]
        return page, len(messages) - len(page) + self._transcript.unread

    def _note(self, message: Message, patience: float = 0) -> _Unsent:
        self._schedule(patience)
        return self._unsent.get(message.id) or self._unsent.setdefault(message.id, _Unsent(message))

    def _schedule(self, patience: float = 0) -> None:
        """A change with `patience` may wait that long, unless another comes that may not."""
        if self._timer is None or (self._patient and not patience):
            loop = asyncio.get_running_loop()
            self._flush_in(max(self._next_flush - loop.time(), patience))
            self._patient = bool(patience)

    def _emit_batch(self, changes: list[Change]) -> None:
        self.seq += 1
        _emit(Batch(seq=self.seq, changes=changes), self.channel, *self.guests)


def _pieces[T: (Queued, StaleCell)](old: Sequence[T], new: Sequence[T]) -> list[Any]:
    """`new`, with each run of items that `old` has as its start and end there."""
    positions = {item.id: position for position, item in enumerate(old)}
    pieces: list[T | tuple[int, int]] = []
    for item in new:
        if (at := positions.get(item.id)) is None or old[at] != item:
            pieces.append(item)
        elif pieces and isinstance(run := pieces[-1], tuple) and run[1] == at:
            pieces[-1] = run[0], at + 1
        else:
            pieces.append((at, at + 1))
    return pieces


def _emit(event: Shape, *channels: Channel | None) -> None:
    if any(channels):
        content = event.model_dump(mode="json")
        for channel in filter(None, channels):
            channel.send(content)
