"""What the Python API has the room do."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..agents.persona import Persona
from ..conversation import routing
from ..conversation.controls import Value
from ..conversation.messages import Failure, Message
from ..conversation.outgoing import Outgoing
from ..conversation.parts import Attachment
from ..engine.approvals import Approver
from ..engine.member import Member
from ..engine.queue import Delivery
from ..errors import AgentError, Refusal
from .room import Room

_NAMED_VARIABLES = 8


@dataclass(frozen=True)
class Asking:
    text: str
    to: Sequence[str | Persona] | None
    attachments: list[Attachment]
    approver: Approver | None
    timeout: float | None
    id: str  # of the question in the transcript
    several: bool = False
    everyone: bool = False  # with no recipients named, the whole roster answers
    typed: bool = False  # other text is data, in which only an opening mention of someone on the roster is an address
    as_is: bool = False  # typed text goes even if a #word in it is nearly a variable's name

    def __post_init__(self) -> None:
        if self.timeout is not None and not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise Refusal(f"timeout must be a number of seconds above 0, or None, not {self.timeout!r}.")


async def send(room: Room, asking: Asking, *, awaited: bool) -> Delivery:
    room.engine.chat.check_open()
    roster = room.roster
    to = list(dict.fromkeys(roster.spelled(persona) for persona in asking.to or ()))
    if asking.typed and not asking.as_is:
        room.chips.check_typed(asking.text, roster.names, "add --as-is after %%chat")
    names = [] if to else roster.seated
    if not to:
        to = routing.mentions(asking.text, roster.names) if asking.typed else routing.address(asking.text, names)[0]
        if to and not asking.everyone and (asking.several or len(to) == 1):
            roster.activate(to[-1])
    if not to and asking.everyone:
        to = roster.seated
    if not (to := to or ([roster.active] if roster.active else [])):
        raise AgentError('There is nobody to ask. Pass to="claude", or add a persona with chat.add("claude").')
    if len(to) > 1 and not asking.several:
        raise AgentError(f"The message mentions {' and '.join(to)}. Use ask_all() for a reply from each, or pass to=.")
    attachments = await room.chips.with_typed(asking.text, roster.names, asking.attachments)
    item = Outgoing(text=asking.text, to=to, author=room.browsers.python_author, attachments=attachments)
    return room.queue.submit(
        item.but(id=asking.id, awaited=awaited, names=None if asking.typed else names), asking.approver
    )


async def ask(room: Room, asking: Asking) -> list[Message]:
    """Cancelling this stops its turns."""
    delivery = await send(room, asking, awaited=True)
    try:
        async with asyncio.timeout(asking.timeout):
            await delivery.replies()
    except (TimeoutError, asyncio.CancelledError) as error:
        room.queue.drop(delivery.item.id)
        for turn in delivery.turns:
            turn.stop()
        if isinstance(error, asyncio.CancelledError):
            raise
        await asyncio.gather(*(turn.task for turn in delivery.turns), return_exceptions=True)
        late = " and ".join(delivery.item.to)
        raise Timeout(f"{late} did not finish within {asking.timeout:g} s and was stopped. Raise timeout=.") from None
    return await replies(room, delivery)


async def replies(room: Room, delivery: Delivery) -> list[Message]:
    """Of turns that are over. Raises if one has failed."""
    room.publisher.catch_up()
    await room.autosave.journal.write()
    if failed := [_explained(room, t.message.failure, t.member) for t in delivery.turns if t.message.failure]:
        raise AgentError("\n\n".join(failed))
    return [turn.message for turn in delivery.turns]


def _explained(room: Room, failure: Failure, member: Member) -> str:
    lines = [failure.message, failure.detail]
    if member.may_lack_variables and (names := room.setup.variables(member).withheld):
        listed = ", ".join(names[:_NAMED_VARIABLES]) + (", …" if len(names) > _NAMED_VARIABLES else "")
        lines.append(f"It was not given the kernel's {listed}. If it needs one, pass that with Persona(env=…).")
    return "\n".join(filter(None, lines))


async def configure(room: Room, persona: str | Persona | None, choices: Mapping[str, Value]) -> None:
    room.engine.chat.check_open()
    if (persona := persona or room.roster.active) is None:
        raise AgentError("There is no active persona to configure. Name one.")
    member = room.roster.add(persona)
    for key, value in choices.items():
        await member.choose(key, value)
        member.insisted.add(key)


class Timeout(AgentError, TimeoutError):
    pass
