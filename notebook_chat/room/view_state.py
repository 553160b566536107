"""Reads off a room what the view shows beside the messages."""

from typing import TYPE_CHECKING

from ..conversation.routing import mention_pattern
from ..engine.member import Member
from ..limits import MESSAGE_CHARS, RECORD_BYTES, UPLOAD_BYTES
from ..wire.state import Controls, Limits, PersonaState, State

if TYPE_CHECKING:
    from .room import Room


def state_of(room: "Room") -> State:
    members = room.roster.members.values()
    return State(
        title=room.title,
        notebook=room.saving.notebook_name,
        anchor=room.saving.output.anchor,
        draft_key=room.saving.output.cache_name if room.remembers else None,
        personas=[_persona(room, member) for member in members],
        controls={m.name: Controls(options=m.options, commands=m.seat.commands) for m in members},
        offers=room.setup.offers(),
        setup=room.setup.progress(),
        trust_requests=room.trust.requests,
        active=room.roster.active,
        mention_pattern=mention_pattern(room.roster.names),
        people=room.views.people,
        mention_only=room.views.mention_only,
        busy=room.queue.busy,
        queue=room.queue.shown,
        spending=room.budget.spending,
        budget=room.budget.dollars,
        banners=room.banners.all,
        save=room.saving.mode,
        kernel=room.live.access,
        grants=room.live.shown_grants(),
        edits_cells=room.views.with_document() is not None,
        last_error=room.live.last_error_line(),
        closed=room.closed,
        limits=Limits(message_chars=MESSAGE_CHARS, upload_bytes=UPLOAD_BYTES, import_bytes=RECORD_BYTES),
    )


def _persona(room: "Room", member: Member) -> PersonaState:
    session = member.session
    return PersonaState(
        name=member.name,
        agent=member.persona.agent if member.persona else None,
        status=member.status,
        failure=member.failure.failure if member.failure else None,
        running=session is not None,
        context=room.thread(member.name).context,
        plan=session.facts.plan if session else [],
        account=session.facts.account if session else None,
        quota=session.facts.quota if session else [],
        keys=member.keys,
        waits_for_budget=member.turn is not None and room.budget.holds_back(member.turn),
        may_lack_variables=member.may_lack_variables,
        takes_images=session.takes_images if session else None,
    )
