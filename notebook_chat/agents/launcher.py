"""Starts a chat's agents, and opens their sessions."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Sequence

from ..conversation.controls import Option
from ..conversation.parts import Notice
from ..conversation.personas import SessionState
from ..limits import REQUEST_SECONDS
from . import consents, library_logs
from .acp import leases
from .acp.session import Session
from .interface import StartRequest
from .local.relay import Relay
from .local.session import LocalSession
from .log import AgentLog
from .persona import Persona
from .process import launch
from .setup import last_seen, methods, status
from .setup.methods import Method


class Launcher:
    def __init__(self, *, remembers: bool) -> None:
        library_logs.keep_quiet()
        self._remembers = remembers  # it may keep what it learns on this machine
        self.logs: defaultdict[str, AgentLog] = defaultdict(AgentLog)  # by persona
        self.sign_in_methods: defaultdict[str, list[Method]] = defaultdict(list)

    def last_options(self, persona: Persona) -> Sequence[Option]:
        return last_seen.options(persona.agent_spec)

    def note_sign_in(self, persona: Persona, *, signed_in: bool) -> None:
        if self._remembers:
            status.remember(persona.agent_spec, is_signed_in=signed_in)

    async def start(self, request: StartRequest) -> Session:
        persona, name, trust = request.persona, request.config.name, request.trust
        plan, settings = launch.plan(persona, request.cwd, request.config.withheld), None
        while settings != (settings := plan.folder_settings()):  # they may change while the card waits
            trusted = await trust.decide(name, settings)

        def is_outdated() -> bool:
            """Agents read some settings anew as they go, and an answer may have been taken back in another chat."""
            now, passed = plan.folder_settings(), consents.passed_variables(persona.agent_spec, persona.command)
            return now != settings or bool(trust.known(now)) != trusted or not plan.passed <= passed

        own, log = request.own_servers(), self.logs[name]
        servers = [*own, *persona.servers()]
        log.hide(plan.env[secret] for secret in plan.secrets)
        log.hide(value for server in servers for value in (*server.headers.values(), *server.env.values()))
        relay = await Relay.to(persona, request.config.choices.get("model")) if persona.server else None
        how = (plan.pointed_at(relay.endpoint) if relay else plan).launch(trusted=trusted, servers=servers)
        if how.hides_tools and own:
            detail = "It hides the kernel tools in a folder that is not trusted. See Folder settings in its menu."
            request.tell(Notice(level="warning", title=f"{name} cannot see your variables or cells", detail=detail))
        kind = LocalSession if relay else Session
        session = await kind.start(name, persona.agent_spec, how, log, request.owner, own)
        session.is_outdated = is_outdated
        if relay and isinstance(session, LocalSession):
            session.use(relay, request.tell)
        try:
            await self._greet(session, name, persona, request.briefing)
            for ready in filter(None, (server.ready for server in own)):
                with contextlib.suppress(TimeoutError):  # Goose and Codex go on without a server that is slow
                    await asyncio.wait_for(ready.wait(), REQUEST_SECONDS)
            for server in persona.servers():
                if server.url and not session.takes_http:
                    title = f"{name} cannot use the MCP server {server.name}"
                    detail = 'Its agent reaches no server over HTTP. Give that one a "command" in place of its "url".'
                    request.tell(Notice(level="warning", title=title, detail=detail))
            await self._open(session, name, request.earlier)
        except BaseException:
            await session.close(patient=False)
            raise
        return session

    async def _greet(self, session: Session, name: str, persona: Persona, briefing: str) -> None:
        spec = persona.agent_spec
        try:
            await session.initialize(briefing)
        finally:
            self.sign_in_methods[name] = methods.offered(spec, session.link.handshake)
        keys = [key for key in launch.typed(persona) if key in spec.key_variables]
        if keys and not session.info.account:
            session.info.account = f"The key that was typed in ({keys[0]})"

    async def _open(self, session: Session, name: str, earlier: SessionState) -> None:
        lease = leases.find(name, earlier.session_id) if earlier.session_id and self._remembers else None
        resumable = None if lease and lease.held_elsewhere else earlier.session_id
        if resumable and await session.resume(resumable, lease.totals if lease else earlier.totals):
            session.info.cursor = earlier.cursor
        elif earlier.session_id or not (earlier.checkpoints and await session.fork(earlier.checkpoints[-1])):
            await session.begin()
            if self._remembers:
                last_seen.keep_options(session.spec, session.info.options)
        if self._remembers:
            session.take_lease()
