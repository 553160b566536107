"""Reads off a chat's parts what the view shows beside the messages."""

import os

from ..agents.interface import SessionInfo
from ..agents.trust import FolderSettings
from ..banners import Banners
from ..conversation.messages import Failure
from ..conversation.outgoing import Outgoing
from ..conversation.routing import mention_pattern
from ..engine.allowance import RIGHTS
from ..engine.engine import Engine
from ..engine.folder_trust import TrustQuestion
from ..engine.member import Member
from ..engine.sign_in_links import Offer
from ..limits import MESSAGE_CHARS, RECORD_BYTES, UPLOAD_BYTES
from ..persistence.autosave import Autosave
from ..tools.chips import Chips
from ..tools.reproducing import Reproducing
from ..undo.ledger import Ledger
from ..view.browsers import Browsers
from ..wire.state import (
    Chip,
    Controls,
    FolderFile,
    Grant,
    Limits,
    LinkRequest,
    PersonaState,
    Queued,
    State,
    TrustRequest,
)
from .setup import Setup


def state_of(
    engine: Engine,
    setup: Setup,
    browsers: Browsers,
    banners: Banners,
    autosave: Autosave,
    chips: Chips,
    ledger: Ledger,
    reproducing: Reproducing,
) -> State:
    chat, state, stores, members = engine.chat, engine.store.state, autosave.stores, engine.roster.members.values()
    rights = [(grant, *grant.partition(":")) for grant in state.grants]
    return State(
        conversation=state.conversation.id,
        deleted=sorted(state.deleted),
        title=state.conversation.title,
        notebook=stores.place.notebook_name,
        anchor=autosave.output.anchor,
        draft_key=None if stores.mode == "off" else stores.place.name_in_browser,
        personas=[_persona(engine, member) for member in members],
        controls={m.name: Controls(options=m.options, commands=list(m.config.commands)) for m in members},
        offers=setup.offers(),
        setup=setup.progress(),
        link_requests=[_link_request(offer) for offer in chat.links.offers.values()],
        trust_requests=[_trust_request(question) for question in chat.trust.questions],
        active=state.active,
        mention_pattern=mention_pattern(engine.roster.names),
        people=browsers.people,
        mention_only=browsers.mention_only,
        busy=engine.busy,
        queue=[_queued(engine, item) for item in engine.queue.waiting],
        under_cell=list(browsers.under_cell),
        spending=engine.budget.spending,
        budget=state.budget,
        banners=banners.all,
        save=stores.mode,
        kernel=chat.access,
        grants=[Grant(id=grant, label=f"{name} may {RIGHTS[r]}") for grant, r, _, name in rights if r in RIGHTS],
        allowances={t.message.id: words for t in engine.turns.running if (words := t.approvals.allowance.words)},
        edits_cells=any(browser.notebook is not None for browser in browsers.all.values()),
        stale=reproducing.stale,
        loose=reproducing.loose,
        undo_bytes=ledger.size,
        last_error=chips.error_to_offer(),
        closed=chat.closed,
        limits=Limits(message_chars=MESSAGE_CHARS, upload_bytes=UPLOAD_BYTES, import_bytes=RECORD_BYTES),
    )


def folder_files(settings: FolderSettings) -> list[FolderFile]:
    return [FolderFile(path=settings.name_of(file), effects=file.effects) for file in settings.files]


def _persona(engine: Engine, member: Member) -> PersonaState:
    info, persona = member.session.info if member.session else SessionInfo(), member.persona
    turn = engine.turns.of(member.name)
    variables = persona.agent_spec.key_variables if persona else ()
    return PersonaState(
        name=member.name,
        agent=persona.agent if persona else None,
        defined=persona is not None,
        status=member.status,
        failure=Failure.model_validate(member.failure, from_attributes=True) if member.failure else None,
        running=member.session is not None,
        context=engine.store.session(member.name).context,
        plan=info.plan,
        account=info.account,
        quota=info.quota,
        keys={name: name not in member.config.withheld for name in variables if os.environ.get(name)},
        waits_for_budget=engine.budget.holds_back(member.name),
        may_lack_variables=member.may_lack_variables,
        takes_images=info.takes_images if member.session else None,
        in_turn=turn is not None,
        steerable=bool(turn and turn.steering),
    )


def _queued(engine: Engine, item: Outgoing) -> Queued:
    return Queued(
        id=item.id,
        text=item.text,
        to=list(item.to),
        author=item.author.name,
        attachments=[Chip.model_validate(attachment, from_attributes=True) for attachment in item.attachments],
        held=item.held,
        steer=item.steer,
        could_steer=engine.queue.could_steer(item),
        waits_for_answer=engine.queue.waits_for_answer(item),
        editing=item.editor is not None,
        problem=item.problem,
    )


def _link_request(offer: Offer) -> LinkRequest:
    link, opened = offer.link, offer.answer.done()
    return LinkRequest(
        id=offer.id, persona=offer.persona, message=link.message, url=link.url, host=link.host, opened=opened
    )


def _trust_request(question: TrustQuestion) -> TrustRequest:
    settings = question.settings
    folder, files = str(settings.folder), folder_files(settings)
    return TrustRequest(
        id=question.id, persona=question.personas[0], folder=folder, files=files, binding=settings.binding
    )
