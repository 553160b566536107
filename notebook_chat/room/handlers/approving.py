"""Answering an approval, and ending what it allowed."""

from ...conversation.outgoing import Outgoing
from ...conversation.parts import ToolCall
from ...conversation.texts import encodable
from ...engine.approvals import Decision
from ...engine.turn import Turn
from ...errors import Refusal
from ...wire import approving as wire
from ...wire.browser import Browser
from ..room import Room


async def approve(room: Room, browser: Browser, command: wire.Approve) -> None:
    turn, reason = waiting_for(room, command.approval), encodable(command.reason).strip()
    code = None if command.code is None else encodable(command.code)
    decision = Decision(command.choice, browser.person.name, code, reason, command.excluded)
    call = turn.approvals.check(command.approval, decision)
    if reason and call.approval and not call.approval.takes_reason:
        # ACP's answer has no room for words, and a message is the one thing that every agent reads.
        text = f"I rejected your step “{_named(call)}”. {reason}"
        room.queue.submit(Outgoing(text=text, to=[turn.member.name], author=browser.person, names=()))
    turn.approvals.approve(command.approval, decision)


async def answer_link(room: Room, browser: Browser, command: wire.AnswerLink) -> None:
    room.engine.chat.links.answer(command.link, opened=command.opened)


async def check_code(room: Room, browser: Browser, command: wire.CheckCode) -> wire.Caution:
    return wire.Caution(text=await room.ledger.foresee(encodable(command.code)))


async def end_allowance(room: Room, browser: Browser, command: wire.EndAllowance) -> None:
    for turn in room.engine.turns.running:
        if turn.message.id == command.message:
            turn.approvals.allowance.end()


def waiting_for(room: Room, request_id: str) -> Turn:
    for turn in room.engine.turns.running:
        if request_id in turn.approvals.waiting:
            return turn
    raise Refusal("That has already been answered.")


def _named(call: ToolCall) -> str:
    title = " ".join(call.title.split())
    return title if len(title) <= 80 else f"{title[:79]}…"
