"""Starts a persona's agent, and opens its session with the persona's choices."""

import asyncio
from typing import TYPE_CHECKING

from ..conversation.parts import Notice
from ..conversation.personas import Thread
from ..engine import choices
from ..engine.member import Member, StartedIn
from ..hosts import background
from .acp import leases
from .interface import McpServer
from .persona import Persona
from .process import launch
from .process.agent_process import AgentProcess
from .setup import last_seen, methods

if TYPE_CHECKING:
    from .acp.session import Session

SESSION_MODULE = "notebook_chat.agents.session"


def plan_of(member: Member) -> launch.Plan:
    own = member.defined()
    return launch.plan(own.agent_spec, own.command, own.env, member.chat.cwd, member.seat.withheld)


async def start(member: Member) -> "Session":
    persona, plan = member.defined(), plan_of(member)
    settings = None
    while settings != (settings := plan.folder_settings()):  # they may change while the card waits
        trusted = await member.chat.trust.decide(member.name, settings)
    member.folder = StartedIn(plan, settings, trusted)
    chat_servers = member.chat.servers_for(member)  # now, so that ours loads as the agent starts
    servers = [*chat_servers, *persona.servers()]
    member.log.hide(plan.env[name] for name in plan.secrets)
    for server in servers:
        member.log.hide([*server.headers.values(), *server.env.values()])
    loading = [server.loading for server in servers if server.loading]
    how = plan.launch(trusted=trusted, servers=servers)
    if how.hides_tools and chat_servers:
        title = f"{member.name} cannot see your variables or cells"
        detail = "It hides the kernel tools in a folder that is not trusted. See Folder settings in its menu."
        member.chat.tell(Notice(level="warning", title=title, detail=detail), once=True)
    process = await AgentProcess.start(how, member.log)
    session = None
    try:
        await background.load(SESSION_MODULE)  # while the agent starts
        from .acp.session import Session

        session = Session(member.name, persona.agent_spec, process, member.chat.cwd, member)
        await _greet(member, persona, session)
        if loading:  # Goose and Codex go on without a server that keeps them waiting
            await asyncio.wait(loading)
        await _open(member, persona, session, list(how.servers))
    except BaseException:
        await (session.close(patient=False) if session else process.end(0))
        raise
    return session


async def _greet(member: Member, persona: Persona, session: "Session") -> None:
    agent = session.agent
    try:
        await session.initialize()
    finally:
        member.sign_in_methods = methods.offered(agent, session.link.handshake)
    keys = [name for name in launch.typed(agent, persona.command) if name in agent.key_variables]
    if keys and not session.facts.account:
        session.facts.account = f"The key that was typed in ({keys[0]})"


async def _open(member: Member, persona: Persona, session: "Session", servers: list[McpServer]) -> None:
    chat, thread = member.chat, member.chat.thread(member.name)
    lease = leases.find(member.name, thread.session_id) if thread.session_id and chat.remembers else None
    resumable = None if lease and lease.held_elsewhere else thread.session_id
    if not (resumable and await session.resume(resumable, lease.totals if lease else thread.totals, servers)):
        await session.begin(servers)
        fresh = Thread()
        thread.session_id, thread.bookmark, thread.briefing, thread.context = None, fresh.bookmark, "", None
        if chat.remembers:
            last_seen.remember(session.agent, options=session.facts.options.all)
    thread.totals = session.meter.totals
    reported, member.unmet = member.unmet, await choices.apply_all(session, persona, member.seat.choices)
    for key, why in member.unmet.items():
        if key not in member.insisted and key not in reported:
            now = session.facts.options.get(key)
            detail = f"{why} It is using {now.value_name} instead." if now else why
            chat.tell(Notice(level="warning", title=f"{member.name}'s saved {key} was not applied", detail=detail))
