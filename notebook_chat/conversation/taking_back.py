"""What an Edit or a Retry replaces, and where that leaves a persona's session."""

import math
from collections.abc import Collection, Sequence
from itertools import takewhile

from ..shape import new_id
from .messages import Message
from .personas import SessionState
from .transcript import Transcript


def replaced_with(first: Message, transcript: Transcript) -> list[Message]:
    """`first`, and the later exchanges with personas that could rest on it. People's talk among themselves stays."""
    is_reply = first.role == "persona"
    personas = {first.author} if is_reply else set(first.to)
    # Until a reply is over, nobody else hears of it.
    known_from = math.inf if first.streaming else first.created + (first.seconds or 0)
    gone = {first.id: first}
    for message in transcript.messages[(transcript.position(first.id) or 0) + 1 :]:
        if message.role == "persona":
            rests_on_it = message.reply_to in gone or message.author in personas
            rests_on_it |= message.unprompted and message.created > known_from
        elif message.steered:
            rests_on_it = _overlap(message.steered, gone)
        else:
            rests_on_it = bool(message.to) and (message.created > known_from or _overlap(message.to, personas))
        if rests_on_it and not message.replaced:
            gone[message.id] = message
    return list(gone.values())


def gone_back(session: SessionState, transcript: Transcript) -> SessionState | None:
    """The state to go on from, if the session has heard something that was replaced since."""
    gone = list(filter(None, map(transcript.get, session.to_forget)))
    if session.last_reply not in session.to_forget and not any(map(session.bookmark.covers, gone)):
        return None
    kept = list(takewhile(lambda point: not any(map(point.bookmark.covers, gone)), session.checkpoints))
    fresh = SessionState(former_ids=session.ids, checkpoints=kept, begun_elsewhere=session.begun_elsewhere)
    if not kept:
        return fresh
    point = kept[-1]
    # The same kernel, so that it hears of a restart since, but not what the session that was left came to know of it.
    situation = point.situation and point.situation + new_id()
    return fresh.but(bookmark=point.bookmark, briefing=point.briefing, situation=situation)


def _overlap(some: Sequence[str], others: Collection[str]) -> bool:
    return any(each in others for each in some)
