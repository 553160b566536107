"""Keeps what each persona knows of the kernel and the notebook, so that its next message can say what has changed."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .. import background
from ..conversation.messages import Message, SituationNote
from ..conversation.parts import BEYOND_SCHEMA
from ..conversation.undone import Told
from ..engine.context import Context
from ..engine.turn import Turn
from ..hosts.runs.execution import Execution
from ..kernel import differences, shapes
from ..kernel.differences import Moment
from ..kernel.outline import Outline, Sketch, digest_of
from ..kernel.run_log import run_log
from ..limits import keep_latest
from ..shape import new_id
from ..wire.browser import Browser
from .open_notebook import Step

_KEPT_SESSIONS = 32  # one that has been let go hears how things stand, as on its first turn
_KEPT_REPLIES = 20

_THIS_IMPORT = new_id()
# Kept for the kernel, since a session outlasts its chat. By `SessionState.situation`, the last used last.
_known: dict[str, Moment] = {}


class Situation:
    def __init__(self, chat: Context, browsers: Mapping[str, Browser]) -> None:
        self._chat, self._browsers = chat, browsers
        self._outline: Outline | None = None  # it stands while the chat's cell is run again, or the page reloads
        # By reply, each state that its steps found or left a variable or a cell in. Undo goes back to one of those.
        self._traces: dict[str, dict[tuple[str, str], tuple[Any, ...]]] = {}

    def note_for(self, persona: str, undone: Sequence[Told]) -> tuple[SituationNote | None, Callable[[], None]]:
        """The note, which from now on counts as heard, and how to take that back if it was not."""
        store, access = self._chat.store, self._chat.access
        earlier, kernel = store.session(persona).situation, f"{_THIS_IMPORT}.{os.getpid()}."
        key = earlier if earlier.startswith(kernel) else kernel + new_id()
        if access == "off":
            store.update_session(persona, situation=earlier or key)  # so that it can later hear of a restart
            return None, lambda: None
        self._take_outline()
        now = Moment(shapes.of_variables(), self._outline.cells if self._outline else None, len(run_log().runs))
        if before := _known.pop(key, None):
            told = self._with_undone(before, now, undone)
            note = differences.note_between(told, now, with_cells=access in BEYOND_SCHEMA)
        else:
            note = differences.first_note(now, with_cells=access in BEYOND_SCHEMA, restarted=earlier not in ("", key))
        keep_latest(_known, key, now, _KEPT_SESSIONS)
        store.update_session(persona, situation=key)

        def withdraw() -> None:
            _known.pop(key, None)
            if before:
                _known[key] = before
            if store.session(persona).situation == key:
                store.update_session(persona, situation=earlier)

        return note, withdraw

    def outline_changed(self) -> None:
        """A message may have gone before any browser had spoken. Later edits are then counted from here."""
        self._take_outline()
        for persona in self._chat.store.state.sessions:
            if (known := self._of(persona)) and known.cells is None and self._outline:
                known.cells = self._outline.cells

    def follow_run(self, turn: Turn, execution: Execution) -> None:
        @contextlib.contextmanager
        def around() -> Iterator[None]:
            before = shapes.of_variables()
            try:
                yield
            finally:
                background.soon(self._ran, turn.message, before, shapes.of_variables())

        execution.around.append(around)

    def follow_step(self, reply: Message, step: Step) -> None:
        change, known = step.change, self._of(reply.author)
        key, after = change.cell_id, step.browser.outline.cells.get(change.cell_id)
        self._trace(reply, "cell", key, digest_of(change.before or ""), after.digest if after else 0)
        if known and known.cells is not None and change.action != "moved":
            known.cells = _put(dict(known.cells), key, after)

    def _ran(self, reply: Message, before: dict[str, shapes.Shape], after: dict[str, shapes.Shape]) -> None:
        known = self._of(reply.author)
        for name in [name for name in before | after if before.get(name) != after.get(name)]:
            self._trace(reply, "variable", name, before.get(name), after.get(name))
            if known:
                _put(known.variables, name, after.get(name))

    def _trace(self, reply: Message, kind: str, key: str, *states: object) -> None:
        trace = self._traces.pop(reply.id, {})
        trace[kind, key] = (*trace.get((kind, key), ()), *states)
        keep_latest(self._traces, reply.id, trace, _KEPT_REPLIES)

    def _with_undone(self, before: Moment, now: Moment, undone: Sequence[Told]) -> Moment:
        """What the persona knows once it has read the Undo note. That does not cover what has changed again since."""
        if not undone:
            return before
        variables, cells = dict(before.variables), None if before.cells is None else dict(before.cells)
        for reply, kind, key in undone:
            states = self._traces.get(reply, {}).get((kind, key), ())
            if kind == "variable" and now.variables.get(key) in states:
                _put(variables, key, now.variables.get(key))
            elif kind == "cell" and cells is not None and now.cells is not None:
                cell: Sketch | None = now.cells.get(key)
                if (cell.digest if cell else 0) in states:
                    _put(cells, key, cell)
        return Moment(variables, cells, before.runs)

    def _of(self, persona: str) -> Moment | None:
        return _known.get(self._chat.store.session(persona).situation)

    def _take_outline(self) -> None:
        """From the browser that the cell tools would ask."""
        outlines = (browser.outline for browser in reversed(list(self._browsers.values())))
        self._outline = next((outline for outline in outlines if outline.version), self._outline)


def _put[T](states: dict[str, T], key: str, state: T | None) -> dict[str, T]:
    if state is None:
        states.pop(key, None)
    else:
        states[key] = state
    return states
