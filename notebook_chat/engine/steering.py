"""The messages that go into one turn while it runs."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..agents.interface import Steering
from ..conversation.messages import OPEN_STATUSES, Message
from ..conversation.parts import Image, Notice, Text, Thinking, ToolCall
from ..conversation.reply import Reply


@dataclass(frozen=True)
class _Steer:
    message: str
    position: int  # of its mark among the reply's parts
    first_open: int  # the first step that had yet to end then


class Steers:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._taken: list[_Steer] = []
        self._tasks: set[asyncio.Task[bool]] = set()
        self.is_closed = False

    def send(
        self, steering: Steering, blocks: Sequence[str | Image], enter: Callable[[], Message]
    ) -> asyncio.Task[bool]:
        """`enter` puts the message in the transcript, once the agent has taken it."""

        async def send() -> bool:
            # A session whose reply was replaced meanwhile is left behind, with all that it took.
            if not await steering.steer(blocks) or self._reply.message.replaced:
                return False
            self._mark(enter())
            return True

        self._tasks.add(task := asyncio.create_task(send()))
        return task

    async def close(self) -> None:
        """The agent may end its turn just before it says that it took one."""
        self.is_closed = True
        await self.answered()

    async def answered(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    @property
    def heard(self) -> list[str]:
        """An agent reads one once a step has ended, and drops those that it has not read when it is stopped."""
        whole = self._reply.message.stop_reason == "end_turn"
        return [steer.message for steer in self._taken if whole or self._went_on_after_a_step(steer)]

    def _mark(self, message: Message) -> None:
        reply, parts = self._reply, self._reply.message.parts
        message.steered = [*message.steered, reply.message.id]
        reply.transcript.revise(message)
        still_open = (
            at for at, part in enumerate(parts) if isinstance(part, ToolCall) and part.status in OPEN_STATUSES
        )
        self._taken.append(_Steer(message.id, len(parts), next(still_open, len(parts))))
        reply.put(Notice(title=f"{message.author or 'Someone'} steered the reply here", steered_by=message.id))

    def _went_on_after_a_step(self, steer: _Steer) -> bool:
        stepped = False
        for at, part in enumerate(self._reply.message.parts[steer.first_open :], steer.first_open):
            if stepped and at > steer.position and isinstance(part, Text | Thinking):
                return True
            stepped |= isinstance(part, ToolCall) and part.status == "completed" and not part.parent
        return False
