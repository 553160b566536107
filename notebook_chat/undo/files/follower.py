"""Follows one turn's steps and tool calls from the agents' thread, and leaves all work on the disk to other threads."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from functools import partial

from ... import background
from ...conversation.changes import Note
from ...conversation.messages import OPEN_STATUSES, Message
from ...conversation.parts import ToolCall
from ...hosts.runs.execution import Execution
from ...kernel import variables
from ..source import SHELL_NOTE
from . import audit, own_tools
from .audit import Act
from .backups import Backup
from .edits import Edit
from .listing import Line, Listing
from .step import Step
from .turn import TurnFiles, under_way

_UNSEEN = "Part of this turn could not be followed, so some files that it changed may not be listed."


class Follower:
    def __init__(self, reply: Message, files: TurnFiles, show: Callable[["Follower"], None]) -> None:
        self.reply, self.files, self._show = reply, files, show
        self.lines: list[Line] = []
        self.backups: set[Backup] = set()  # those that its lines need
        self.notes: list[str | Note] = []
        self.acts_unasked = False
        self._listing = Listing(files)
        self._in_order = asyncio.Lock()
        self._jobs: set[asyncio.Task[None]] = set()
        self._step: tuple[Execution, Step] | None = None
        self._edits: dict[str, tuple[Edit, list[str]]] = {}  # by call, with the paths heard of so far
        self._commands: set[str] = set()  # calls
        self._asked: set[str] = set()
        self._over: set[str] = set()
        self._has_looked = self._has_ended = False
        under_way.add(files)
        audit.listen(self._hear)

    # The agent's code. These run on its threads.

    @contextlib.contextmanager
    def step(self, execution: Execution) -> Iterator[None]:
        step, process = None, os.getpid()
        with self._unless_it_fails():
            step = Step(self.files, execution.source, variables.namespace())
            self._step = execution, step
        try:
            yield
        finally:
            self._step = None
            if os.getpid() == process:  # a forked child comes by here on its way out
                with self._unless_it_fails():
                    if step:
                        step.finish()
                background.soon(self._after_step)

    def _hear(self, act: Act) -> None:
        if (current := self._step) and current[0].is_current():
            with self._unless_it_fails():
                current[1].hear(act)
        elif act.verb not in ("chdir", "spawn", "open database") and _is_on_main_thread():
            self.files.theirs.update((act.path, act.to))

    @contextlib.contextmanager
    def _unless_it_fails(self) -> Iterator[None]:
        try:
            with audit.unheard():
                yield
        except Exception:
            background.log.debug("Files could not be followed", exc_info=True)
            self.files.notes[_UNSEEN] = None

    def _after_step(self) -> None:
        files = self.files
        if self.lines or files.own or files.scanned or files.notes:
            self._do(lambda: None)
        if self._has_ended:
            self.end()

    # The agent's own tools.

    def look_ahead(self) -> None:
        """A command may start at any moment."""
        if not self._has_looked:
            self._has_looked = True
            self._do(self._look_ahead)

    def _look_ahead(self) -> None:
        if self.files.scan is None:
            self.files.look_around()
        self.files.secure()

    def see(self, call: ToolCall) -> None:
        if call.id in self._over:
            return
        if own_tools.is_edit(call):
            self._expect(call, agent_waits=False)
        elif own_tools.is_shell(call):
            self._commands.add(call.id)
            self.look_ahead()
        if call.status not in OPEN_STATUSES:
            self._conclude(call)

    async def prepare(self, call: ToolCall) -> None:
        """It has been allowed, and the agent waits to hear so."""
        self._asked.add(call.id)
        if own_tools.is_edit(call):
            self._expect(call, agent_waits=True)
        elif own_tools.is_shell(call):
            self._do(partial(self._before_command, call.input, others_run=len(self._commands - self._over) > 1))
        await self._catch_up()

    def _expect(self, call: ToolCall, *, agent_waits: bool) -> None:
        edit, paths = self._edits.get(call.id) or (Edit(self.files), [])
        if agent_waits or paths != call.paths:
            self._edits[call.id] = edit, list(call.paths)
            self._do(partial(edit.expect, list(call.paths), agent_waits=agent_waits, removes=_removes(call)))

    def _before_command(self, command: str, *, others_run: bool) -> None:
        files = self.files
        files.has_run_a_shell |= others_run
        files.look_around()
        files.secure(own_tools.endangered_by(command, files.places.root))
        files.has_run_a_shell = True

    def _conclude(self, call: ToolCall) -> None:
        if call.id not in self._edits and call.id not in self._commands:
            return
        self._over.add(call.id)
        asked = call.id in self._asked
        ran = asked or (call.status != "pending" and not own_tools.was_turned_down(call))
        self.acts_unasked |= ran and not asked
        if call.id in self._edits:
            edit, _ = self._edits.pop(call.id)
            finish = partial(
                edit.finish, own_tools.diffs(call), succeeded=call.status == "completed", removes=_removes(call)
            )
            self._do(finish if ran else edit.abandon)
        elif ran:
            self._do(partial(self._after_command, call.input, asked=asked))

    def _after_command(self, command: str, *, asked: bool) -> None:
        files = self.files
        files.notes[SHELL_NOTE], files.has_run_a_shell = None, True
        files.sweep(own_tools.endangered_by(command, files.places.root))
        if not asked:
            files.make_up_for_lateness()
        files.say_if_cut_short()

    # The turn as a whole.

    async def close(self) -> None:
        await asyncio.sleep(0)  # a step's last word may be on its way
        for call in self.reply.tool_calls:
            if call.id not in self._over:
                self._conclude(call)
        await self._catch_up()
        if self.files.has_run_a_shell:  # it may have left something running
            self._do(self.files.sweep)
            await self._catch_up()

    def end(self) -> None:
        self._has_ended = True
        if self._step is None and self.files in under_way:  # code that will not stop is followed to its end
            under_way.discard(self.files)
            audit.stop_listening(self._hear)
            self.files.forget_scan()

    def release(self) -> None:
        """At once, whoever may still hold its entries."""
        files = self.files
        for entry in (*files.own.copy().values(), *files.scanned.copy().values()):
            entry.before.backup = entry.after.backup = None
        self.lines, self.backups, files.early_backups = [], set(), {}
        self._listing = Listing(files)  # it remembers the versions that an Undo has replaced

    async def on_thread[T](self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self.files.lock, audit.unheard():
                try:
                    return work()
                finally:
                    entries = [*self.files.own.values(), *self.files.scanned.values()]
                    self.backups = {v.backup for entry in entries for v in (entry.before, entry.after) if v.backup}

        async with self._in_order:
            return await asyncio.to_thread(locked)

    def _do(self, work: Callable[[], object]) -> None:
        def work_and_list() -> None:
            with self._unless_it_fails():
                work()
                self.lines = self._listing.lines()
            self.notes = list(self.files.notes)

        async def job() -> None:
            with contextlib.suppress(RuntimeError):  # the interpreter is shutting down
                await self.on_thread(work_and_list)
                self._show(self)

        self._jobs.add(task := background.spawn(job()))
        task.add_done_callback(self._jobs.discard)

    async def _catch_up(self) -> None:
        while self._jobs:
            await asyncio.wait(self._jobs)


def _is_on_main_thread() -> bool:
    """Any other may work for anyone, and is left to the scan."""
    return threading.current_thread() is threading.main_thread()


def _removes(call: ToolCall) -> bool:
    return call.kind in ("delete", "move")
