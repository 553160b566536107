"""Finds the room that a `Chat(…)` call means, and brings it in line with the call's arguments."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass

from ..agents.persona import Persona
from ..conversation.parts import Access
from ..hosts import host
from ..hosts.outputs import colab_notebook
from ..persistence.restore import Restore
from ..shape import new_id
from ..storage.identity import is_dependable, key_for_cell
from ..storage.journal import Journal, JournalError
from ..storage.notebook import SavedNotebook
from ..storage.place import OPEN_KEYS, RENAMED, Place
from ..wire.state import SaveMode
from .room import Room


@dataclass(frozen=True)
class Arguments:
    personas: Sequence[str | Persona]
    cwd: str
    budget: float | None
    kernel: Access
    save: SaveMode
    full: bool  # the notebook holds results too
    trust_folder: bool | None


_keys: dict[tuple[str, int], str] = {}  # by the front end's name for a cell, which holds while the notebook is open
_made: dict[str, int] = {}  # how many unnamed chats the running cell has made


def locate(name: str | None, save: SaveMode) -> Place | None:
    """On the caller's thread. None outside a notebook."""
    if host.kernel() is None:
        return None
    path, cell = host.notebook_path(), host.Cell.running()
    while path in RENAMED and not path.exists():
        path = RENAMED[path]
    scope = str(path or os.path.abspath(host.shell().starting_dir))
    notebook = SavedNotebook(path, colab_notebook()) if save != "off" else SavedNotebook(path, lambda: None)
    key = f"name:{name}" if name is not None else _key_for(cell, scope, notebook) if cell else f"cell:{new_id()}#0"
    if host.is_colab():  # only this thread may ask Colab, and there is no need to if the journal has it all
        notebook = SavedNotebook(None) if _journal_has_all(scope, key) else notebook
        notebook.cells  # noqa: B018
    # A batch run of an unknown notebook could not be found again, and must not be taken for another's.
    journalled = path is not None or cell is None or cell.attended
    return Place(scope, key, notebook, cell.id if cell else None, journalled)


def _journal_has_all(scope: str, key: str) -> bool:
    """Only the notebook can say whose results it holds."""
    with contextlib.suppress(JournalError):
        for journal in Journal.find(scope, key)[:1]:
            return bool((entry := journal.chat()) and not entry.notebook_holds_results)
    return False


def _key_for(cell: host.Cell, scope: str, notebook: SavedNotebook) -> str:
    position = _made.get(cell.execution, 0)
    _made.clear()
    _made[cell.execution] = position + 1
    if cell.id and (known := _keys.get((cell.id, position))):
        return known
    key = key_for_cell(scope, notebook, cell.id, cell.source, position)
    if cell.id and not is_dependable(cell.id) and key in _keys.values():  # a new cell with the same code
        key = f"cell:{new_id()}#{position}"
    if cell.id:
        _keys[cell.id, position] = key
    return key


async def open_room(running: Room | None, place: Place | None, arguments: Arguments) -> Room:
    """`running` is the room from the cell's last run. It goes on, agents and all, unless it cannot."""
    if running and not running.closed and (running.stores.mode == "off") == (arguments.save == "off"):
        await running.stores.restored()
        running.read_settings()
        return _resume(running, arguments)
    room = Room(arguments.cwd, place or Place(), arguments.save)
    for persona in arguments.personas:  # before anything is closed, since a name may be mistyped
        room.roster.spelled(persona)
    unsaved = running if running and not running.closed and running.stores.mode == "off" else None
    if running:
        await running.close()
    if place:
        if arguments.save != "off":
            await Restore(room.engine, room.autosave, room.old_results, room.banners).run()
        OPEN_KEYS.add(place.key)
    _apply(room, arguments)
    if unsaved and unsaved.store.transcript.messages:  # saving has just been turned on
        await room.stores.restored()
        await room.history.open_records([unsaved.stores.whole_record()])
    return room


def _resume(room: Room, arguments: Arguments) -> Room:
    chat = room.engine.chat
    if (chat.cwd, chat.access == "off") != (arguments.cwd, arguments.kernel == "off"):
        for member in room.roster.members.values():
            member.restart()
    chat.cwd, room.stores.mode_from_code = arguments.cwd, arguments.save
    _apply(room, arguments)
    for member in room.roster.members.values():
        if not member.turn:
            member.stop_if_outdated()
    return room


def _apply(room: Room, arguments: Arguments) -> None:
    """An argument that changed since the last run wins. An unchanged one yields to what was done in the widget."""
    room.engine.chat.access = arguments.kernel
    room.engine.chat.trust.leave_to_code(arguments.trust_folder)
    if arguments.full != room.stores.full:
        room.stores.full = arguments.full
        room.autosave.output.note_all()
    room.old_results.offer_removal()
    _apply_personas(room, arguments.personas)
    if arguments.budget != room.store.state.budget_from_code:
        room.store.update(budget_from_code=arguments.budget, budget=arguments.budget)
    room.engine.budget.set(room.store.state.budget)


def _apply_personas(room: Room, personas: Sequence[str | Persona]) -> None:
    roster, earlier = room.roster, room.store.state.arguments
    names = [roster.spelled(persona) for persona in personas]
    before = {name.casefold() for name in earlier or []}
    for key in before - {name.casefold() for name in names}:
        if member := roster.members.get(key):
            room.engine.dismiss(member)
        roster.undefine(key)
    for name, persona in zip(names, personas, strict=True):
        if name.casefold() not in before:
            roster.add(name)
        if member := roster.members.get(name.casefold()):
            if member.config.given_whole and isinstance(persona, str):
                roster.undefine(name.casefold())
            room.store.update_persona(name, given_whole=isinstance(persona, Persona))
    if earlier is None and not names and room.defaults.default_persona:
        roster.add(room.defaults.default_persona)
    if roster.active is None and names and names[0].casefold() in roster.members:
        roster.activate(names[0])
    room.store.update(arguments=names)
