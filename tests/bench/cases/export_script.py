"""A plain script that times each export of a long chat."""

import json
from functools import partial
from statistics import median

from notebook_chat import Chat
from notebook_chat.storage.export import MIME_TYPES

from ..in_kernel import load
from .starting import milliseconds

chat = Chat(save=False)
load(chat, 10_000)
exports = {kind: partial(chat.export, f"long.{kind}") for kind in MIME_TYPES}
print(json.dumps({f"{kind}_ms": median(milliseconds(work) for _ in range(3)) for kind, work in exports.items()}))
chat.close()
