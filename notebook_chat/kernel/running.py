"""Runs code in the user's namespace when its turn comes, and follows it from the agents' thread."""

import asyncio
from collections.abc import Callable
from functools import cache

from .. import background, processes
from ..errors import Refusal
from ..hosts import cell_events, main_thread
from ..hosts.runs.cell_execution import AskBrowser, CellExecution
from ..hosts.runs.execution import Execution
from . import limits, variables

_TICK_SECONDS = 0.2
_SLOWEST_REPORT_SECONDS = 2.0
_INTERRUPT_AGAIN_SECONDS = 0.5


@cache
def one_at_a_time() -> asyncio.Lock:
    return asyncio.Lock()


def prepare(source: str) -> Execution:
    return Execution(source, variables.namespace(), limits.RUN_OUTPUTS)


def prepare_cell(source: str, ask: AskBrowser) -> CellExecution:
    return CellExecution(source, variables.namespace(), limits.RUN_OUTPUTS, ask)


async def run(execution: Execution, progress: Callable[[str], None], check: Callable[[], None]) -> None:
    """Cancelling this ends the code. `check` may refuse it just before it starts, which can be much later.

    `progress` is called when there is more output, with what the code is waiting for, if anything.
    """
    lock = one_at_a_time()
    if lock.locked():
        progress("Waiting for other code from the chat")
    await lock.acquire()
    try:
        await _follow(execution, progress, check)
    finally:
        if execution.done.done():
            lock.release()
        else:
            background.spawn(_interrupt(execution)).add_done_callback(lambda _: lock.release())


async def ended(execution: Execution) -> None:
    """For a run that is over or cancelled. Ends the processes that it left, and returns once its threads rest too."""
    if execution.started:
        await asyncio.wait([asyncio.wrap_future(execution.done)])
    processes.kill(execution.children.all())
    while execution.threads_at_work():  # noqa: ASYNC110 (nothing ends a thread safely, or says when it rests)
        await asyncio.sleep(_TICK_SECONDS)


async def _follow(execution: Execution, progress: Callable[[str], None], check: Callable[[], None]) -> None:
    def start() -> None:
        if main_thread.withholds_code():
            return
        # The kernel's loop also turns in the middle of a cell that awaits.
        if main_thread.is_waiting() or not cell_events.is_under_way():
            check()
            execution.start()

    loop, done = asyncio.get_running_loop(), asyncio.wrap_future(execution.done)
    job, seen_main, shown = main_thread.submit(start), loop.time(), (True, execution.outputs.version)
    began = due = loop.time()
    try:
        while not (await asyncio.wait([done], timeout=_TICK_SECONDS))[0]:
            if execution.started:
                execution.tend()
            elif job.done() and (refusal := job.exception()):
                raise refusal
            elif main_thread.has_loop() or main_thread.is_waiting():
                seen_main, job = loop.time(), main_thread.submit(start) if job.done() else job
            elif loop.time() - seen_main > limits.MAIN_THREAD_SECONDS:
                raise Refusal("In a script, code runs only while the main thread is waiting in ask().")
            if loop.time() >= due and shown != (shown := (execution.started, execution.outputs.version)):
                # Each report carries all the output so far, so a long run reports less often.
                due = loop.time() + min(_SLOWEST_REPORT_SECONDS, (loop.time() - began) / 4)
                progress("" if execution.started else "Waiting for the running cell")
        done.result()
    finally:
        job.cancel()


async def _interrupt(execution: Execution) -> None:
    """Code may catch an interrupt and go on, or be waiting for a process and not hear it."""
    while True:
        children = execution.children.all()  # first, since an interrupt may orphan some
        execution.stop()
        processes.kill(children)
        done = asyncio.wrap_future(execution.done)
        if not execution.started or (await asyncio.wait([done], timeout=_INTERRUPT_AGAIN_SECONDS))[0]:
            return
