"""A plain script that times `ask()`, and the same prompt as a raw JSON-RPC round trip."""

import json
import timeit
from statistics import median

from notebook_chat import Chat, Persona

from ..floor import RawClient


def median_ms(ask):
    return median(timeit.repeat(lambda: ask("say hello"), "gc.enable()", repeat=320, number=1)[20:]) * 1000


client, chat = RawClient(), Chat(Persona("Bot", command=["claude-agent-acp"]))
client.begin()
assert chat.ask("say hello").text == "hello"
print(json.dumps({"raw_ms": median_ms(client.ask), "ask_ms": median_ms(chat.ask)}))
client.close()
chat.close()
