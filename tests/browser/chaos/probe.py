"""Runs in the kernel, and tells the test how things stand there. It needs no cell, so it works while one runs."""

import asyncio
import functools
import json
import logging
import re
import sys
from pathlib import Path

from notebook_chat import background
from notebook_chat.conversation.messages import Heading

PORT_FILE = ".agent/probe"
VARIABLES = ("x", "y")

_runs, _errors, _chats = [], [], []


def ran(mark):
    """All code that a persona asks to run calls this. No two runs give the same value."""
    _runs.append(mark)
    return f"{mark} {len(_runs)}"


def watch(chat):
    _chats[:] = [chat]
    _serve()
    return chat


class _Errors(logging.Handler):
    def emit(self, record):
        _errors.append(self.format(record))


@functools.cache
def _serve():
    async def answer(reader, writer):
        while await reader.readline():
            writer.write(json.dumps(_state(_chats[0]._room)).encode() + b"\n")

    for logger in (background.log, logging.getLogger("asyncio")):
        logger.addHandler(_Errors(logging.ERROR))
    server = background.submit(asyncio.start_server(answer, "127.0.0.1")).result()
    Path(PORT_FILE).parent.mkdir(exist_ok=True)
    Path(PORT_FILE).write_text(str(server.sockets[0].getsockname()[1]))
    return server


def _state(room):
    engine, state = room.engine, room.store.state
    turns = [_turn(engine, turn) for turn in engine.turns.running]
    is_moving = (
        not all(turn["cards"] or turn["gate"] or turn["held_back"] for turn in turns)
        or any(turn.stopping.is_set() for turn in engine.turns.running)
        or any(item.steer == "underway" for item in room.queue.waiting)
        or (engine.busy and not turns and not any(item.editor for item in room.queue.waiting))
        or room.stores.switching.locked()
        or room.reproducing._is_due  # what could be kept as a cell is worked out a moment after a run
        or room.reproducing._checking.locked()
        or room.store.transcript.unread > 0
    )
    fields = {"id", "text", "to", "held", "editor", "awaited"}
    steerable = {turn.member.name for turn in engine.turns.running if turn.steering}
    return {
        "is_moving": is_moving,
        "conversation": state.conversation.id,
        "title": state.conversation.title,
        "deleted": sorted(state.deleted),
        "messages": list(map(_message, room.store.transcript.messages)),
        "queue": [{name: getattr(item, name) for name in fields} for item in room.queue.waiting],
        "could_steer": [i.id for i in room.queue.waiting if room.queue.could_steer(i) and steerable & {*i.to}],
        "turns": turns,
        "busy": engine.busy,
        "personas": room.roster.seated,
        "people": len(room.browsers.people),
        "under_cell": bool(room.browsers.under_cell),
        "budget": state.budget,
        "spent": engine.budget.spent,
        "loose": room.reproducing.loose,
        "variables": {name: vars(sys.modules["__main__"]).get(name) for name in VARIABLES},
        "runs": _runs,
        "errors": _errors,
    }


def _turn(engine, turn):
    gate = re.search(r"waits at (\w+)$", turn.message.text)
    calls = [call for call in turn.message.tool_calls if call.approval and call.approval.state == "pending"]
    return {
        "id": turn.message.id,
        "persona": turn.member.name,
        "question": turn.prompt.text if turn.prompt else "",
        "gate": gate[1] if gate and not Path(".agent", gate[1]).exists() else None,
        "held_back": engine.budget.holds_back(turn.member.name),
        "allowance": turn.approvals.allowance.words,
        "cards": [{"input": call.input, "is_code": call.approval.editable} for call in calls],
    }


def _message(message):
    names = {"id", "role", "author", "to", "reply_to", "steered", "replaced", "streaming", "stop_reason", "cost"}
    return Heading.model_dump(message, include=names) | {
        "text": message.text,
        "failure": message.failure.message if message.failure else "",
        "answers": [f"{call.input} {call.approval.reason}" for call in message.tool_calls if call.approval],
        "changes": {change.name: change.undone for change in message.changes if not change.obstacle},
    }
