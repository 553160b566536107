"""Looks at a chat, and sends it commands, as its view would."""

from notebook_chat.hosts import background
from notebook_chat.room import handlers  # noqa: F401 (importing them registers them)
from notebook_chat.room.view_state import state_of
from notebook_chat.view.browsers import View
from notebook_chat.view.commands import HANDLERS
from notebook_chat.wire.state import Person
from tests.support.scripted import until


def state(chat):
    async def read():
        return state_of(chat._room)

    return background.submit(read()).result()


def shown(chat):
    """The first persona's state."""
    return state(chat).personas[0]


def offer(chat, name):
    return next(offer.state for offer in state(chat).offers if offer.name == name)


def command(chat, kind, **fields):
    shape, handler = HANDLERS[kind]
    view = View("test", Person(id="test", name="Tester"))
    return background.submit(handler(chat._room, view, shape(**fields))).result()


def progress(chat, condition):
    return until(lambda: next(filter(condition, state(chat).setup), None), 90)


def settle(chat):
    until(lambda: not (now := state(chat)).setup and not now.busy and now.personas[0].status != "starting", 120)


def notices(chat):
    """The title of each notice in the transcript."""
    return [part.title for message in chat._room.record().messages for part in message.parts if part.type == "notice"]
