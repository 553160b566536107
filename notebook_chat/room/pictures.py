"""Keeps with a reply the pictures that it shows from the agent's folder, as they were when it was written.

Only a running turn reads them, so a notebook or an import that names a file cannot draw it into the next save.
"""

import asyncio
from functools import partial

from .. import background
from ..conversation.messages import Message
from ..conversation.parts import Text
from ..conversation.transcript import Watcher
from ..engine.context import Context
from ..engine.turn import Turn
from ..limits import REPLY_PICTURE_BYTES
from ..storage import folder_files, prose


class Pictures(Watcher):
    def __init__(self, chat: Context) -> None:
        self._chat, self._reading = chat, asyncio.Lock()
        chat.transcript.watchers.append(self)
        self._passed: dict[str, int] = {}  # for each running reply, how many of its parts were over when last seen

    def follow(self, turn: Turn) -> None:
        self._passed[turn.message.id] = 0
        turn.closings.append(partial(self._finish, turn.message))
        turn.task.add_done_callback(lambda _: self._passed.pop(turn.message.id))

    def part_changed(self, message: Message, index: int) -> None:
        """A passage is over once another part follows it, which may be a question about its picture."""
        if index > self._passed.get(message.id, index):
            self._passed[message.id] = index
            if isinstance(part := message.parts[index - 1], Text) and "![" in part.text:
                background.spawn(self._take(message, part))

    async def _finish(self, message: Message) -> None:
        for part in list(message.parts):
            if isinstance(part, Text) and "![" in part.text:
                await self._take(message, part)

    async def _take(self, message: Message, part: Text) -> None:
        async with self._reading:
            held = [
                image for each in message.parts if isinstance(each, Text) for image in (each.pictures or {}).values()
            ]
            room = REPLY_PICTURE_BYTES - sum(len(image.data) * 3 // 4 for image in held)
            named = await asyncio.to_thread(prose.pictures_named, part.text)
            missing = [address for address in named if address not in (part.pictures or {})]
            if found := await asyncio.to_thread(folder_files.pictures, self._chat.cwd, missing, max(0, room)):
                part.pictures = (part.pictures or {}) | found
                self._chat.transcript.put(message, part)
