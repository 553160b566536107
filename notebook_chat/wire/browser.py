"""One browser that shows a chat."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

from pydantic import ValidationError

from ..conversation.messages import Person
from ..errors import Refusal
from ..kernel.outline import Outline
from ..shape import Shape, new_id
from .calls import AnyCall
from .envelope import Call

_CALL_SECONDS = 10


class Answerable[R](Protocol):
    @property
    def Result(self) -> type[R]: ...


@dataclass
class Waiting:
    browser: str
    answer: asyncio.Future[Any]
    deadline: asyncio.Timeout


@dataclass
class Browser:
    id: str
    person: Person
    send: Callable[[Shape], None]
    calls: dict[str, Waiting]  # those that wait for an answer, from any of the chat's browsers
    notebook: str | None = None  # set where it can reach the open document
    shared: bool = False
    utc_offset: int | None = None
    outline: Outline = field(default_factory=Outline)  # of that document
    greeted: bool = False
    views: int | None = None  # how often it shows the chat, once it has at all
    misses: int = 0
    importing: list[str] = field(default_factory=list)

    async def call[R: Shape](self, request: Answerable[R]) -> R:
        call = Call(view=self.id, call=new_id(), request=cast(AnyCall, request))
        waiting = Waiting(self.id, asyncio.get_running_loop().create_future(), asyncio.timeout(_CALL_SECONDS))
        self.calls[call.call] = waiting
        try:
            async with waiting.deadline:
                self.send(call)
                return request.Result.model_validate(await waiting.answer)
        except (TimeoutError, ValidationError):
            raise Refusal("The browser did not answer. Check that the notebook is still open.") from None
        finally:
            del self.calls[call.call]

    def begin(self, call_id: str) -> None:
        """From here on the call may take as long as it needs."""
        if (waiting := self.calls.get(call_id)) and not waiting.answer.done():
            waiting.deadline.reschedule(None)

    def answer(self, call_id: str, result: Any, error: str | None) -> None:
        if (waiting := self.calls.get(call_id)) and not waiting.answer.done():
            waiting.answer.set_result(result) if error is None else waiting.answer.set_exception(Refusal(error))

    def leave(self) -> None:
        """Ends the calls that have no deadline to end them."""
        for call_id, waiting in self.calls.items():
            if waiting.browser == self.id and waiting.deadline.when() is None:
                self.answer(call_id, None, "The notebook was closed or reloaded in the browser while the cell ran.")
