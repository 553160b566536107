"""Takes commands from browsers and carries each out once, however often it is sent."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic import ValidationError

from .. import background
from ..errors import AgentError, Refusal
from ..limits import keep_latest
from ..shape import Shape
from ..wire.browser import Browser
from ..wire.envelope import Command, Envelope, Outcome, Receipt, Working

Handlers = Mapping[str, tuple[type[Command], Callable[[Any, Browser, Any], Awaitable[Shape | None]]]]

_ACKNOWLEDGE_SECONDS = 0.3
_UNSEEN = ("answer_call", "begin_call", "cells_changed")  # they change nothing that a view shows
_KEPT_OUTCOMES, _KEPT_IDS = 16, 4096


class Commands:
    def __init__(
        self,
        handlers: Handlers,
        target: object,
        sender: Callable[[Envelope], Browser],
        send: Callable[[Shape], None],
        ready: Callable[[], Awaitable[None]],
    ) -> None:
        """Each handler is given `target`. All but the early commands wait until `ready` returns."""
        self._handlers, self._target, self._ready = handlers, target, ready
        self._sender, self._send = sender, send
        self._seen: dict[tuple[str, int], None] = {}
        self._outcomes: dict[tuple[str, int], Outcome] = {}
        self._running: set[tuple[str, int]] = set()

    def receive(self, content: Any) -> None:
        try:
            envelope = Envelope.model_validate(content)
        except ValidationError:
            return  # there is nobody to answer
        key = envelope.view, envelope.id
        if key in self._running:
            self._acknowledge(envelope)
        elif key in self._seen:
            late = Outcome(view=envelope.view, id=envelope.id, error="That was done, but its answer was lost.")
            self._send(self._outcomes.get(key, late))
        else:
            keep_latest(self._seen, key, None, _KEPT_IDS)
            self._running.add(key)
            background.spawn(self._run(envelope))

    def forget(self) -> None:
        self._seen.clear()
        self._outcomes.clear()

    def _acknowledge(self, envelope: Envelope) -> None:
        self._send(Working(view=envelope.view, id=envelope.id))

    async def _run(self, envelope: Envelope) -> None:
        kind = str(envelope.command.get("type"))
        outcome = (Receipt if kind in _UNSEEN else Outcome)(view=envelope.view, id=envelope.id)
        timer = asyncio.get_running_loop().call_later(_ACKNOWLEDGE_SECONDS, self._acknowledge, envelope)
        try:
            if kind not in self._handlers:
                raise Refusal(f"The kernel does not know the command {kind!r}. Run the cell again.")
            shape, handler = self._handlers[kind]
            command, browser = shape.model_validate(envelope.command), self._sender(envelope)
            if not command.early:
                await self._ready()
            outcome.result = await handler(self._target, browser, command)
        except ValidationError as error:
            first = error.errors()[0]
            outcome.error = f"The command is malformed: {'.'.join(map(str, first['loc']))}: {first['msg']}."
        except (Refusal, AgentError) as error:
            outcome.error = str(error)
        except Exception as error:
            background.log.exception("A command failed")
            outcome.error = f"That failed inside notebook-chat: {error!r}."
        timer.cancel()
        self._running.discard((envelope.view, envelope.id))
        keep_latest(self._outcomes, (envelope.view, envelope.id), outcome, _KEPT_OUTCOMES)
        self._send(outcome)
