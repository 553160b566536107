"""Undo and Redo, as the Python API asks for them."""

from collections.abc import Sequence

from ..conversation.changes import Change
from ..conversation.messages import Message
from ..errors import Refusal
from .room import Room

Only = str | Change | Sequence[str | Change]


async def undo(room: Room, given: Message | None, only: Only | None, overwrite: bool) -> list[Change]:
    room.engine.chat.check_open()
    if not isinstance(given, Message | None):
        raise Refusal(f"undo() takes a reply, not {type(given).__name__}. To undo one change, pass its name as only=.")
    reply = room.ledger.reply(given.id) if given else room.ledger.newest()
    if reply is None and only is not None:  # a file that a scan found, perhaps
        reply = next((message for message in reversed(room.store.transcript.messages) if message.changes), None)
    if reply is None:
        return []
    ids = None if only is None else _ids(reply, [only] if isinstance(only, str | Change) else only)
    every = [change.id for change in reply.changes]
    return await room.ledger.exchange(reply, ids, undo=True, overwrite=every if overwrite else ())


async def redo(room: Room, overwrite: bool) -> list[Change]:
    room.engine.chat.check_open()
    return await room.ledger.redo_last(overwrite=overwrite)


def _ids(reply: Message, wanted: Sequence[str | Change]) -> set[str]:
    ids = set()
    for one in wanted:
        found = [c for c in reply.changes if (c.id == one.id if isinstance(one, Change) else c.name == one)]
        if len(found) > 1:
            raise Refusal(f"{one!r} names {len(found)} changes of that turn. Pass the one in reply.changes.")
        if not found:
            names = ", ".join(change.name for change in reply.changes[:20]) or "nothing"
            raise Refusal(f"That turn did not change {getattr(one, 'name', one)!r}. It changed {names}.")
        ids.add(found[0].id)
    return ids
