"""Makes or resumes the room for a `Chat(…)` call, and brings it in line with the call's arguments."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..agents.persona import Persona
from ..conversation.parts import Access
from ..storage.place import Place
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
    undo: bool


async def open_room(running: Room | None, place: Place | None, arguments: Arguments) -> Room:
    """`running` is the room from the cell's last run. It goes on, agents and all, unless it cannot."""
    if running and not running.closed and (running.stores.mode == "off") == (arguments.save == "off"):
        await running.stores.restored()
        running.read_settings()
        if place:
            running.stores.place.go_on_as(place)
        return _resume(running, arguments)
    room = Room(arguments.cwd, place or Place(), arguments.save)
    for persona in arguments.personas:  # before anything is closed, since a name may be mistyped
        room.roster.spelled(persona)
    unsaved = running if running and not running.closed and running.stores.mode == "off" else None
    if running:
        await running.close()
    if place:
        place.register()
        if arguments.save != "off":
            await room.restore.run()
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
    room.second_look.reopened = lambda: _apply(room, arguments)
    if room.engine.chat.access != arguments.kernel:
        room.engine.chat.access = arguments.kernel
        for turn in room.engine.turns.running:
            turn.approvals.allowance.end()
    room.engine.chat.trust.leave_to_code(arguments.trust_folder)
    room.ledger.keep_copies(arguments.undo)
    if arguments.full != room.stores.full:
        room.stores.full = arguments.full
        room.autosave.output.paging.note_all()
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
