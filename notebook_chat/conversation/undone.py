"""Tells a persona which changes were undone or redone since it last heard."""

from collections.abc import Sequence
from typing import NamedTuple

from ..limits import shorten
from . import cell_lines
from .changes import Change, ChangeKind
from .messages import Message
from .transcript import Transcript, Watcher

_LISTED = 40


class Told(NamedTuple):
    reply: str
    kind: ChangeKind
    key: str  # a cell's id, or else a name


class News(NamedTuple):
    text: str
    told: list[Told]  # what that speaks of
    known: list[str]  # all that the persona then knows to be undone


class UndoneReplies(Watcher):
    """Finds the replies that there may be news of, without a walk through the whole chat for every prompt."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._possible: set[str] = set()  # those with something undone, and those that have changed since the last look
        transcript.watchers.append(self)

    def with_those_of(self, known: Sequence[str]) -> list[Message]:
        """In order. `known` may speak of changes that have been redone since."""
        transcript = self._transcript
        possible = filter(None, map(transcript.get, self._possible))
        self._possible = {reply.id for reply in possible if any(change.undone for change in _changes(reply))}
        positions = map(transcript.position, self._possible | {key.partition(" ")[0] for key in known})
        return [transcript.messages[at] for at in sorted(at for at in positions if at is not None)]

    def added(self, message: Message) -> None:
        self._possible.add(message.id)

    def revised(self, message: Message) -> None:
        self._possible.add(message.id)

    def part_changed(self, message: Message, index: int) -> None:
        self._possible.add(message.id)

    def replaced(self, *, only_older: bool) -> None:
        self._possible = {message.id for message in self._transcript.messages}


def news(messages: Sequence[Message], persona: str, known: Sequence[str], *, variables: bool) -> News:
    """Without `variables`, their names are left out."""
    standing = (reply for reply in messages if not reply.replaced)
    changes = {f"{reply.id} {change.id}": (reply, change) for reply in standing for change in _changes(reply)}
    heard, lines, told = set(known), [], []
    for undone, opening in (
        (True, "The user undid these changes, so each is as it was before its turn. Do not repeat them unless asked:"),
        (False, "The user took back their undo of these changes, so they hold again:"),
    ):
        fresh = [pair for key, pair in changes.items() if pair[1].undone == undone and (key in heard) != undone]
        told += [Told(reply.id, change.kind, _key(change)) for reply, change in fresh]
        if fresh:
            lines += [opening, *dict.fromkeys(_line(*pair, persona, variables) for pair in fresh[-_LISTED:])]
            lines += [f"- and {len(fresh) - _LISTED:,} more"] * (len(fresh) > _LISTED)
    text = "\n".join(lines).replace("</undo", "<\\/undo")
    known = [key for key, (_, change) in changes.items() if change.undone]
    return News(text and f"<undo>\n{text}\n</undo>\n", told, known)


def _key(change: Change) -> str:
    return cell_lines.id_of_cell(change) if change.kind == "cell" else change.name


def _changes(reply: Message) -> list[Change]:
    return [*reply.changes, *cell_lines.single_steps(reply)]


def _line(reply: Message, change: Change, persona: str, variables: bool) -> str:
    whose = "your" if reply.author == persona else f"{reply.author}'s"
    if change.kind == "variable" and not variables:
        return f"- variables, in {whose} turn"
    what = cell_lines.with_id(change) if change.kind == "cell" else f"{change.kind} {change.name}"
    return shorten(f"- {what} ({change.summary}), in {whose} turn", 400)
