"""What the Python API has the room do."""

import asyncio
import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..agents.persona import Persona
from ..conversation import routing
from ..conversation.controls import Value
from ..conversation.messages import Failure, Message
from ..conversation.outgoing import Outgoing
from ..conversation.parts import Attachment
from ..engine import sendable
from ..engine.approvals import Approver
from ..engine.member import Member
from ..engine.queue import Delivery
from ..engine.turn import Turn
from ..errors import AgentError, Refusal
from .room import Room
from .typed_answers import AnswerType, TypedAnswer

_NAMED_VARIABLES = 8


@dataclass(frozen=True)
class Asking:
    text: str
    to: Sequence[str | Persona] | None
    attachments: list[Attachment]
    approver: Approver | None
    timeout: float | None
    id: str  # of the question in the transcript
    returns: AnswerType | None = None
    several: bool = False
    everyone: bool = False  # with no recipients named, the whole roster answers
    typed: bool = False  # other text is data, in which only an opening mention of someone on the roster is an address
    as_is: bool = False  # typed text goes even if a #word in it is nearly a variable's name
    steers: bool = False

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
    if not to and asking.steers and not room.engine.turns.of(roster.active or ""):
        to = [turn.member.name for turn in room.engine.turns.running[-1:]]
    if not to and asking.everyone:
        to = roster.seated
    if not (to := to or ([roster.active] if roster.active else [])):
        raise AgentError('There is nobody to ask. Pass to="claude", or add a persona with chat.add("claude").')
    if len(to) > 1 and not asking.several:
        raise AgentError(f"The message mentions {' and '.join(to)}. Use ask_all() for a reply from each, or pass to=.")
    if asking.returns:
        text = routing.without_address(asking.text, names)
        if any(sendable.takes_as_command(roster.add(name), text) for name in to):
            raise Refusal("A slash command goes alone. Send it without returns=, and then ask for the value.")
    attachments = await room.chips.with_typed(asking.text, roster.names, asking.attachments)
    item = Outgoing(text=asking.text, to=to, author=room.browsers.python_author, attachments=attachments)
    item = item.but(id=asking.id, awaited=awaited, names=None if asking.typed else names)
    return room.queue.submit(item.but(steer="wanted") if asking.steers else item, asking.approver)


async def steer(room: Room, asking: Asking) -> None:
    """Returns once an agent that is at work has said whether it takes the message."""
    for name in (await send(room, asking, awaited=False)).item.to:
        if turn := room.engine.turns.of(name):
            await turn.steers.answered()


async def ask(room: Room, asking: Asking) -> list[Message]:
    """Cancelling this stops its turns."""
    with _typed_answers(room, asking) as typed:
        delivery = await send(room, asking, awaited=True)
        await _wait(room, asking, delivery, typed)
    return await replies(room, delivery, typed)


@contextlib.contextmanager
def _typed_answers(room: Room, asking: Asking) -> Iterator[Mapping[Turn, TypedAnswer]]:
    """Only of the turns that Python waits for: a Retry in the widget has nobody to take a value."""
    typed: dict[Turn, TypedAnswer] = {}

    def demand(turn: Turn) -> None:
        if asking.returns and turn.prompt and turn.prompt.id == asking.id and len(typed) < len(turn.prompt.to):
            turn.demand = typed[turn] = TypedAnswer(asking.returns, turn)

    listeners = room.engine.turns.began.listeners
    listeners.append(demand)
    try:
        yield typed
    finally:
        listeners.remove(demand)
        for answer in typed.values():
            answer.abandon()


async def _wait(room: Room, asking: Asking, delivery: Delivery, typed: Mapping[Turn, TypedAnswer]) -> None:
    try:
        async with asyncio.timeout(asking.timeout):
            await delivery.replies()
            if room.engine.budget.stage == "reached":
                await asyncio.gather(*(answer.check_last() for answer in typed.values()))
    except (TimeoutError, asyncio.CancelledError) as error:
        room.queue.drop(delivery.item.id)
        for turn in delivery.turns:
            turn.stop()
        if isinstance(error, asyncio.CancelledError):
            raise
        await asyncio.gather(*(turn.task for turn in delivery.turns), return_exceptions=True)
        late = " and ".join(delivery.item.to)
        raise Timeout(f"{late} did not finish within {asking.timeout:g} s and was stopped. Raise timeout=.") from None


async def replies(room: Room, delivery: Delivery, typed: Mapping[Turn, TypedAnswer] | None = None) -> list[Message]:
    """Of turns that are over. Raises if one has failed, or has no value to give."""
    room.publisher.catch_up()
    await room.autosave.journal.write()
    problems = (_problem(room, turn, typed.get(turn) if typed else None) for turn in delivery.turns)
    if failed := list(filter(None, problems)):
        raise AgentError("\n\n".join(failed))
    return [turn.message for turn in delivery.turns]


def _problem(room: Room, turn: Turn, typed: TypedAnswer | None) -> str | None:
    if failure := turn.message.failure:
        return _explained(room, failure, turn.member)
    return typed.problem(over_budget=room.engine.budget.stage == "reached") if typed else None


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
