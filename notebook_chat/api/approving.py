"""Runs a user's `approve` function for the agents' thread."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine

from ..engine.approvals import Approver, PermissionRequest
from ..errors import Refusal
from ..hosts import callbacks, main_thread

Approve = Callable[[PermissionRequest], bool | Awaitable[bool]]


def approver_for(
    approve: Approve | None, *, waiting: bool = False, loop: asyncio.AbstractEventLoop | None = None
) -> Approver | None:
    """Runs `approve` where its caller is: on the waiting main thread, on the caller's loop, or else on a worker."""
    if approve is None:
        return None
    if not callable(approve):
        raise Refusal("approve must be a function, such as approve=lambda request: request.kind == 'read'.")
    on_main_thread = waiting and main_thread.is_current()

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
        if loop:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(decide(request), loop))
        if on_main_thread:
            return await asyncio.wrap_future(main_thread.submit(lambda: decide_now(request)))
        return await asyncio.to_thread(decide_now, request)

    return approver


def _verdict(answer: object) -> bool:
    if isinstance(answer, str):  # the "no" that input() returns is true to Python
        raise TypeError("it must return True or False, not text")
    return bool(answer)
