"""Hands a chat's room some work from the user's thread, and waits for it."""

import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from .. import background
from ..conversation.messages import Message
from ..engine.approvals import Approver
from ..errors import AgentError, Refusal
from ..hosts import callbacks, channel, main_thread
from ..kernel.attachments import from_objects, named
from ..kernel.chat_cells import chat_cells
from ..room import asking
from ..room.typed_answers import AnswerType
from ..shape import new_id
from .display import Display


class Caller:
    def __init__(self, display: Display) -> None:
        self.display, self._room = display, display.room
        chat_cells().note_running()

    def request(
        self,
        text: str,
        to: Any,
        attach: object,
        approver: Approver | None,
        timeout: float | None,
        returns: AnswerType | None = None,
        /,
        **how: bool,
    ) -> asking.Asking:
        if not isinstance(text, str):
            raise Refusal(f"The message must be text, not {type(text).__name__}. Pass objects as attach=.")
        if isinstance(to, list | tuple) and len(to) > 1 and not how:
            raise Refusal("ask() gets one reply. Use ask_all() for several personas.")
        recipients = to if to is None or isinstance(to, list | tuple) else [to]
        chat_cells().note_running()
        attachments = []
        if objects := attach if isinstance(attach, list | tuple) else [attach]:
            attachments = from_objects(objects, self._room.engine.chat.cwd)
        return asking.Asking(text, recipients, attachments, approver, timeout, new_id(), returns, **how)

    def typed(self, text: str, to: list[str], words: list[str], as_is: bool) -> asking.Asking:
        """For %%chat."""
        attach = [named(word, self._room.engine.chat.cwd) for word in words]
        how = {"several": len(to) > 1, "typed": True, "as_is": as_is}
        return self.request(text, to or None, attach, None, None, **how)

    def ask(self, request: asking.Asking) -> list[Message]:
        callbacks.check_may_ask()
        return self.wait(self.begin(request))

    def begin(self, request: asking.Asking) -> Future[list[Message]]:
        return self._submit(lambda: asking.ask(self._room, request))

    def do(self, work: Callable[[], object]) -> None:
        self.wait(self._submit(work), runs_code=False)

    def get[T](self, work: Callable[[], Awaitable[T]]) -> T:
        result: T = self.wait(self._submit(work))
        return result

    def read[T](self, work: Callable[[], T]) -> T:
        result: T = self._submit(work, even_closed=True).result() if self.display.is_ours else work()
        return result

    def wait[T](self, future: Future[T], *, runs_code: bool = True) -> T:
        try:
            return main_thread.wait(future, channel.tick, runs_code=runs_code)
        except (AgentError, Refusal) as error:
            raise error.with_traceback(None) from None  # the frames from the agents' thread would only be noise
        finally:
            future.cancel()  # after an interrupt, this stops the turn
            widget = self.display.widget()
            if future.done() and not future.cancelled() and widget and (observed := widget._observers_done()):
                main_thread.wait(observed, channel.tick, runs_code=runs_code)
            channel.release_held()

    def _submit(self, work: Callable[[], Any], *, even_closed: bool = False) -> Future[Any]:
        if not self.display.is_ours:
            raise AgentError("This chat belongs to the process that made it. In a worker, make a Chat() of its own.")
        if self.display.retired and not self._room.closed and not even_closed:
            raise AgentError("This chat's cell has been run again. Use the new Chat that it made.")

        async def run() -> Any:
            await self._room.ready()
            try:
                result = work()
                return await result if inspect.isawaitable(result) else result
            finally:
                self._room.publisher.catch_up()

        return background.submit(run())
