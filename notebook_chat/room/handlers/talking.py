"""Sending, stopping and answering, and the roster."""

from collections.abc import Sequence

from ...conversation import routing
from ...conversation.messages import Message
from ...conversation.outgoing import Outgoing
from ...conversation.parts import Attachment
from ...errors import Refusal
from ...kernel import cell_chips
from ...wire import talking as wire
from ...wire.browser import Browser
from ..room import Room
from .approving import waiting_for

_IN_AN_EDITOR = "put the word in `backticks`"


async def send(room: Room, browser: Browser, command: wire.Send) -> wire.Sending:
    several = room.browsers.mention_only
    # A view that has only just appeared may not know the roster yet.
    active = room.roster.spelled(command.active) if command.active else None if several else room.roster.active
    to = routing.recipients(command.text, room.roster.names, active, picked=command.picked, mention_only=several)
    if not to and not several:
        raise Refusal("There is nobody to send this to. Choose a persona, or mention one with @.")
    if to and not command.as_is and (misses := room.chips.near_misses(command.text, room.roster.names)):
        return wire.Sending(misses=[wire.NearMiss(typed=typed, meant=meant) for typed, meant in misses.items()])
    pointers = [cell_chips.pointer(command.pointer.id, command.pointer.number)] if command.pointer else []
    attachments = room.chips.going_with(command.text, room.roster.names, [*pointers, *command.attachments])
    if to:
        attachments = await room.chips.with_typed(command.text, room.roster.names, attachments)
    if command.message in room.store.state.queue or room.store.transcript.get(command.message):
        raise Refusal("That message has already been sent.")
    room.store.transcript.seen_from(browser.utc_offset)
    item = Outgoing(id=command.message, text=command.text, to=to, author=browser.person, attachments=attachments)
    waits = room.setup.holds_back(to)
    room.queue.submit(item.but(held=waits, awaits_setup=waits, steer="wanted" if command.steers and to else None))
    if to and not several:
        room.roster.activate(to[-1])
    await room.publisher.first_words(item.id)
    return wire.Sending()


async def stop(room: Room, browser: Browser, command: wire.Stop) -> None:
    await room.engine.stop(command.persona)


async def retry(room: Room, browser: Browser, command: wire.Retry) -> None:
    reply = _message(room, command.message)
    question, persona = _message(room, reply.reply_to or ""), room.roster.spelled(command.to or reply.author)
    if command.to:
        room.queue.ask_again(question, persona)
    else:
        room.engine.going_back.retry(reply, question, persona)


async def resend(room: Room, browser: Browser, command: wire.Resend) -> None:
    original = _message(room, command.message)
    roster, several = room.roster, room.browsers.mention_only
    to = routing.readdressed(command.text, roster.names, original.text, original.to)
    to = to or list(dict.fromkeys(map(roster.spelled, original.to)))
    to = to or routing.recipients("", (), roster.active, picked=False, mention_only=several)
    room.chips.check_typed(command.text, roster.names, _IN_AN_EDITOR, original.text)
    kept = room.chips.going_with(command.text, roster.names, _kept(original.attachments, command.kept))
    attachments = await room.chips.with_typed(command.text, room.roster.names, kept, original.text)
    item = Outgoing(text=command.text, to=to, author=browser.person, attachments=attachments)
    room.engine.going_back.edit(original, item)


async def check_reach(room: Room, browser: Browser, command: wire.CheckReach) -> wire.Reach:
    gone = room.engine.going_back.reach_of(_message(room, command.message))
    later = sum(message.role == "person" for message in gone[1:])
    return wire.Reach(later=later, changing=[message for message in gone if message.changes])


async def edit_queued(room: Room, browser: Browser, command: wire.EditQueued) -> None:
    (room.queue.open_editor if command.editing else room.queue.close_editor)(command.queued, browser.id)


async def save_queued(room: Room, browser: Browser, command: wire.SaveQueued) -> None:
    item = room.queue.find(command.queued)
    room.chips.check_typed(command.text, room.roster.names, _IN_AN_EDITOR, item.text)
    kept = room.chips.going_with(command.text, room.roster.names, _kept(item.attachments, command.kept))
    attachments = await room.chips.with_typed(command.text, room.roster.names, kept, item.text)
    to = routing.readdressed(command.text, room.roster.names, item.text, item.to)
    room.queue.edit(item.id, browser.id, command.text, to or item.to, attachments)


async def send_queued(room: Room, browser: Browser, command: wire.SendQueued) -> None:
    room.queue.release(command.queued)


async def steer_queued(room: Room, browser: Browser, command: wire.SteerQueued) -> None:
    room.queue.steer(command.queued)


async def drop_queued(room: Room, browser: Browser, command: wire.DropQueued) -> None:
    item = room.queue.find(command.queued)
    if command.seen not in (None, item.text):
        raise Refusal("That message was edited just now, so it was not dropped. Read it, and drop it again if need be.")
    room.queue.drop(item.id)


async def answer_question(room: Room, browser: Browser, command: wire.AnswerQuestion) -> None:
    waiting_for(room, command.question).approvals.answer(command.question, command.answers, browser.person.name)


async def add_persona(room: Room, browser: Browser, command: wire.AddPersona) -> None:
    room.engine.chat.check_open()
    room.roster.add(command.persona).warm()


async def remove_persona(room: Room, browser: Browser, command: wire.RemovePersona) -> None:
    await room.engine.dismiss(room.roster.get(command.persona))


async def activate(room: Room, browser: Browser, command: wire.Activate) -> None:
    room.engine.chat.check_open()
    (room.roster.add if room.browsers.mention_only else room.roster.activate)(command.persona).warm()


async def warm(room: Room, browser: Browser, command: wire.Warm) -> None:
    await room.stores.restored(hurry=False)
    member = room.roster.members.get(command.persona.casefold())
    if member and not member.failure and not room.closed:  # a failed one is tried again only on request
        member.warm()


async def set_option(room: Room, browser: Browser, command: wire.SetOption) -> None:
    room.engine.chat.check_open()
    member = room.roster.get(command.persona)
    key = next((option.key for option in member.options if option.id == command.option), command.option)
    member.warm()
    await member.choose(key, command.value)
    member.insisted.discard(key)


async def read_log(room: Room, browser: Browser, command: wire.ReadLog) -> wire.Log:
    return wire.Log(text=str(room.launcher.logs[room.roster.get(command.persona).name]))


async def set_budget(room: Room, browser: Browser, command: wire.SetBudget) -> None:
    room.engine.budget.set(command.dollars)


def _kept(attachments: Sequence[Attachment], positions: list[int]) -> list[Attachment]:
    return [attachment for position, attachment in enumerate(attachments) if position in positions]


def _message(room: Room, message_id: str) -> Message:
    if message := room.store.transcript.get(message_id):
        return message
    raise Refusal("That message is no longer in this conversation.")
