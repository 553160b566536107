"""A plain script that times steering, Edit and typed answers, at two sizes."""

import json
from functools import partial
from statistics import median

from notebook_chat import Chat
from tests.api.viewer import do
from tests.support.scripted import bot, until

from ..in_kernel import load
from .starting import milliseconds


def typical(work):
    return median(milliseconds(work) for _ in range(5))


def edit(chat, message):
    do(chat, "resend", message=message.id, text="say again", kept=[])
    until(lambda: not chat.busy)


def figures(size):
    chat = Chat(bot("Bot", "--steers", "--forks"))
    load(chat, size)
    chat.ask("say hello")
    yield "typed", typical(partial(chat.ask, f"say {[{'n': n} for n in range(size)]}".replace("'", '"'), returns=list))
    chat.post("hang")
    until(lambda: chat.messages[-1].text)
    yield "steer", typical(partial(chat.steer, "use the median"))
    chat.stop()
    chat.ask("say hello")
    yield "edit_last", typical(lambda: edit(chat, chat.messages[-2]))
    yield "edit_first", milliseconds(partial(edit, chat, chat.messages[0]))
    chat.close()


print(json.dumps({f"{name}_{size}_ms": value for size in (1000, 10_000) for name, value in figures(size)}))
