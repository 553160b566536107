"""Runs a user's `approve` function for the agents' thread."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine

from ..engine.approvals import Approver, PermissionRequest
from ..errors import Refusal
from ..hosts import callbacks

Approve = Callable[[PermissionRequest], bool | Awaitable[bool]]


def approver_for(approve: Approve | None, caller: callbacks.Place) -> Approver | None:
    if approve is None:
        return None
    if not callable(approve):
        raise Refusal("approve must be a function, such as approve=lambda request: request.kind == 'read'.")

    async def decide(request: PermissionRequest) -> bool:
        with callbacks.no_asking("an approve function"):
            answer = approve(request)
            return _verdict(await answer if inspect.isawaitable(answer) else answer)

    def decide_now(request: PermissionRequest) -> bool:
        with callbacks.no_asking("an approve function"):
            answer = approve(request)
        if isinstance(answer, Coroutine):
            answer.close()
            raise TypeError("an async function needs ask_async()")
        return _verdict(answer)

    async def approver(request: PermissionRequest) -> bool:
        if loop := caller.loop:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(decide(request), loop))
        return await caller.run(lambda: decide_now(request))

    return approver


def _verdict(answer: object) -> bool:
    if isinstance(answer, str):  # the "no" that input() returns is true to Python
        raise TypeError("it must return True or False, not text")
    return bool(answer)
