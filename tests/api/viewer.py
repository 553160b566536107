"""Gives a chat the commands that its widget would, with no browser."""

import itertools

from notebook_chat import background
from tests.support.scripted import until

_ids = itertools.count(1)


def begin(chat, kind, **fields):
    """Returns a function that waits for the outcome."""
    commands, number = chat._display.commands, next(_ids)
    envelope = {"view": "v", "id": number, "person_id": "p", "person_name": "Pat", "command": {"type": kind, **fields}}
    background.soon(commands.receive, envelope)
    return lambda: until(lambda: commands._outcomes.get(("v", number)))


def do(chat, kind, **fields):
    outcome = begin(chat, kind, **fields)()
    assert outcome.error is None
    return outcome.result


def said(chat):
    """The text of each message, once every turn has ended."""
    until(lambda: not chat.busy)
    return [message.text for message in chat.messages]
