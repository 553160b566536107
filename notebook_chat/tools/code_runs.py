"""Runs code from the chat in a card, and speaks up when it will not stop."""

import asyncio
import functools
import os
from collections.abc import Awaitable, Callable

from .. import background
from ..banners import Banners
from ..conversation.messages import Message
from ..conversation.parts import Output, ToolCall
from ..conversation.transcript import Transcript
from ..engine.turn import Turn
from ..hosts import host
from ..hosts.runs.execution import Execution
from ..kernel import outputs, running
from ..kernel.run_log import run_log
from ..limits import CANCEL_SECONDS
from ..signals import Signal


class CodeRuns:
    def __init__(self, banners: Banners, close_chat: Callable[[], Awaitable[None]]) -> None:
        self._banners, self._close_chat = banners, close_chat
        self._own: set[asyncio.Task[None]] = set()  # code that a person is running from the chat
        self.coming: Signal[Turn, Execution] = Signal()  # an agent's code, before it starts

    async def run(
        self,
        card: ToolCall,
        execution: Execution,
        changed: Callable[[], None],
        turn: Turn | None,
        check: Callable[[], None],
    ) -> None:
        """Its outputs appear in the card as they come, under what is there. With no turn, a person is running it."""
        above = list(card.output)

        def show(parts: list[Output], note: str = "") -> None:
            card.output, card.note = above + parts, note
            changed()

        def show_so_far(note: str = "") -> None:
            show(outputs.as_parts(execution.outputs.as_json()), note)

        @functools.cache
        def ending() -> asyncio.Task[None]:
            return background.spawn(self._see_out(execution, card.id, f"{turn.member.name}'s" if turn else "Your"))

        if turn:
            turn.endings.append(ending)
            self.coming(turn, execution)
        try:
            await running.run(execution, show_so_far, check)
            show(await outputs.as_finished_parts(execution.outputs.as_json()))
        except asyncio.CancelledError:  # which may come while pictures are made
            ending()
            show_so_far()
            raise

    def run_for_person(self, name: str, code: str, transcript: Transcript) -> None:
        """Where no cell can be inserted, the output goes in the transcript."""
        card = ToolCall(title=f"{name} ran Python", kind="execute", input=code, language="python", status="in_progress")
        message = transcript.add(Message(role="system", parts=[card]))

        async def stop() -> None:
            self.stop_own()

        async def run() -> None:
            self._banners.set(card.id, "Running your code.", "info", {"Stop": stop})
            try:
                execution = running.prepare(code)
                run_log().follow(execution, message.id)
                await self.run(card, execution, lambda: transcript.put(message, card), None, lambda: None)
                card.status = "failed" if execution.failed else "completed"
            finally:
                message.close_open_parts()
                transcript.put(message, card)
                self._banners.set(card.id, None)

        self._own.add(task := background.spawn(run()))
        task.add_done_callback(self._own.discard)

    def stop_own(self) -> None:
        for task in self._own:
            task.cancel()

    async def _see_out(self, execution: Execution, key: str, whose: str) -> None:
        ending = background.spawn(running.ended(execution))
        if not (await asyncio.wait([ending], timeout=CANCEL_SECONDS))[0]:
            text = (
                f"{whose} code did not stop, and still runs in the kernel. Wait for it, or end the kernel, "
                "which loses your variables but not this chat."
            )
            self._banners.set(key, text, "error", {"End the kernel": self._end_kernel} if host.kernel() else None)
            await ending
            self._banners.set(key, None)

    async def _end_kernel(self) -> None:
        """An ordinary exit would wait for the main thread. Jupyter starts another kernel."""
        await self._close_chat()
        os._exit(1)
