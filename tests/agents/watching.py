"""Looks at a chat, and sends it commands, as its view would."""

from notebook_chat import background
from notebook_chat.conversation.messages import Person
from notebook_chat.room.handlers import HANDLERS
from notebook_chat.wire.browser import Browser
from tests.support.scripted import until


def state(chat):
    async def read():
        return chat._room._view_state()

    return background.submit(read()).result()


def shown(chat):
    """The first persona's state."""
    return state(chat).personas[0]


def offer(chat, name):
    return next(offer.state for offer in state(chat).offers if offer.name == name)


def command(chat, kind, **fields):
    shape, handler = HANDLERS[kind]
    browser = Browser("test", Person(id="test", name="Tester"), print, {})
    return background.submit(handler(chat._room, browser, shape(**fields))).result()


def progress(chat, condition):
    return until(lambda: next(filter(condition, state(chat).setup), None), 90)


def settle(chat):
    until(lambda: not (now := state(chat)).setup and not now.busy and now.personas[0].status != "starting", 120)


def notices(chat):
    """The title of each notice in the transcript."""
    messages = chat._room.store.transcript.messages
    return [part.title for message in messages for part in message.parts if part.type == "notice"]
