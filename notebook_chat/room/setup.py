"""Installs agents and signs in to them, from the widget, and then sends what was waiting."""

import asyncio
import contextlib
import os
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from .. import background
from ..agents import locate
from ..agents.failures import AgentFailure
from ..agents.launcher import Launcher
from ..agents.persona import Persona
from ..agents.process import environment, launch
from ..agents.setup import install, status, versions
from ..agents.setup.methods import Method
from ..agents.setup.signin import SignIn, checked_key
from ..agents.vendors.base import AgentSpec
from ..banners import Banners
from ..conversation.controls import OptionChoice
from ..conversation.parts import Level
from ..engine.engine import Engine
from ..engine.member import Member
from ..engine.turn import Turn
from ..errors import AgentError, Refusal
from ..wire.setup import AgentVersions, SetupNeeds, SignInMethod
from ..wire.state import Offer, SetupProgress

_FRESH_SECONDS = 10  # an install or a login in a terminal is noticed after this long


@dataclass
class Job:
    progress: SetupProgress
    task: asyncio.Task[None] | None = None
    login: SignIn | None = None


class Setup:
    def __init__(self, engine: Engine, launcher: Launcher, banners: Banners) -> None:
        self._engine, self._launcher, self._banners = engine, launcher, banners
        self._jobs: dict[str, Job] = {}  # by persona
        self._problems: dict[str, str] = {}
        self._statuses: dict[AgentSpec, status.Readiness] = {}
        self._looked = 0.0
        self._compared: set[str] = set()  # agents whose version has been compared with the tested one
        self._lookups: set[asyncio.Task[None]] = set()
        engine.turns.ended.listeners.append(self._turn_ended)

    def offers(self) -> list[Offer]:
        """Read on every change of state, so it must be quick."""
        if time.monotonic() - self._looked > _FRESH_SECONDS:
            self._statuses, self._looked = {}, time.monotonic()
        return [
            Offer(
                name=persona.name,
                agent=persona.agent,
                description=persona.agent_spec.description,
                state=self._status(key, persona),
                installable=_is_installable(persona),
            )
            for key, persona in self._engine.roster.known.items()
        ]

    def progress(self) -> list[SetupProgress]:
        return [job.progress for job in self._jobs.values()]

    async def needs(self, member: Member) -> SetupNeeds:
        persona = member.defined()
        agent, needs = persona.agent_spec, SetupNeeds(problem=self._problems.get(member.name, ""))
        if self._status(member.name.casefold(), persona) != "not_installed":
            needs.methods = [_described(member, method) for method in self._launcher.sign_in_methods[member.name]]
            needs.hosted_model, needs.other_models = _hosted_model(member)
            if member.key_untried and member.failure and not (needs.problem or needs.hosted_model):
                needs.problem = f"{member.name} could not answer with that key. Try another, or check again."
        elif not persona.command:
            needs.installer_page = agent.installer_page
            needs.plan = str(await install.plan(agent)) if agent.package else ""
        return needs

    def variables(self, member: Member) -> environment.Division:
        """Of those withheld, any that its failure names come first."""
        persona, named = member.defined(), re.findall(r"\w+", str(member.failure or ""))
        division = environment.divide(persona.agent_spec, persona.command, persona.env)
        division.withheld.sort(key=lambda name: name not in named)
        return division

    async def versions(self, member: Member, *, ask_registry: bool) -> AgentVersions:
        persona = member.defined()
        agent = persona.agent_spec
        if ask_registry and _is_installable(persona):
            await install.newest(agent)
        if persona.command or not (agent.package and (known := versions.of(agent))):
            raise Refusal(f"notebook-chat does not install {member.name}'s program. Update it as you installed it.")
        own = None if known.installed else locate.program(agent.command[0], {**os.environ, **persona.env})
        return AgentVersions(
            package=agent.package.name,
            installed=known.installed,
            own=str(own or ""),
            tested=known.tested,
            outdated=known.is_outdated,
            newer=known.newer,
        )

    def install(self, member: Member, version: str | None = None) -> None:
        agent = member.defined().agent_spec

        async def work(job: Job) -> None:
            try:
                plan = await install.plan(agent, version)
                await install.install(plan, lambda text, part: self._show(job, text=text, fraction=round(part, 2)))
            except AgentFailure as error:
                if not (_waits(member) or self._status(member.name.casefold(), member.defined()) == "not_installed"):
                    self._advise(member, str(error), "error")  # there is no card to say it
                raise
            if version is None:
                lookup = background.spawn(self._look_for_newer(member))
                self._lookups.add(lookup)
                lookup.add_done_callback(self._lookups.discard)

        self._begin(member, SetupProgress(persona=member.name, stage="install"), work)
        self._compared.add(agent.name)
        self._advise(member, None)

    def holds_back(self, to: Sequence[str]) -> bool:
        """Whether a message must wait behind one that waits for set-up, so that each is answered in its turn."""
        member = self._engine.roster.members.get(to[0].casefold()) if len(to) == 1 else None
        if not (member and member.persona and member.unanswered and self._engine.transcript.get(member.unanswered.id)):
            return False
        if any(other.name in self._jobs for other in self._engine.roster.sharing_agent(member)):
            return True
        if waits := _waits(member):
            self.check(member)  # it may have been set up elsewhere since
        return waits

    async def sign_in(self, member: Member, method_id: str, key: str) -> None:
        persona, log = member.defined(), self._launcher.logs[member.name]
        offered = {method.id: method for method in self._launcher.sign_in_methods[member.name]}
        if (method := offered.get(method_id)) is None:
            raise Refusal(f"{member.name} does not offer that way to sign in.")
        if method.key:
            key = checked_key(key or os.environ.get(_key_in_kernel(member, method), ""))
            log.hide([key])

        async def work(job: Job) -> None:
            typed = launch.typed(persona)
            typed.clear()  # a key that was refused must not outrank the new sign-in
            member.key_untried = method.key is not None
            if method.key and not persona.agent_spec.stores_key:
                typed.update(method.key.env, **{method.key.variable: key})
                return
            how = launch.plan(persona, self._engine.chat.cwd, member.config.withheld).launch_for_account(for_login=True)
            job.login = SignIn(member.name, persona.agent_spec, how, log, lambda shown: self._show(job, **vars(shown)))
            await (job.login.hand_over(key) if method.key else job.login.run(method))

        self._begin(member, SetupProgress(persona=member.name, stage="sign_in"), work)

    def answer(self, persona: str, text: str, key: str) -> None:
        job = self._jobs.get(persona)
        if job is None or job.login is None:
            raise Refusal("That sign-in has ended. Start it again.")
        job.login.answer(text, key)

    def check(self, member: Member) -> None:
        self._begin(member, SetupProgress(persona=member.name, stage="start"))

    async def choose_model(self, member: Member, model: str) -> None:
        await member.choose("model", model)
        member.failed(None)
        self._send_waiting(member)

    async def cancel(self, persona: str) -> None:
        if (job := self._jobs.get(persona)) and job.task:
            job.task.cancel()
            await asyncio.wait([job.task])

    async def close(self) -> None:
        await asyncio.gather(*map(self.cancel, self._jobs))
        for lookup in self._lookups:
            lookup.cancel()
        await asyncio.gather(*self._lookups, return_exceptions=True)

    async def _look_for_newer(self, member: Member) -> None:
        """After an install that the person asked for, and beside whatever follows it."""
        agent = member.defined().agent_spec
        with contextlib.suppress(AgentFailure):
            await install.newest(agent)
            if (known := versions.of(agent)) and known.newer and known.installed == known.tested:
                words = f"{agent.title} {known.tested} is the tested version. {known.newer} is newer, but not tested."
                self._advise(member, words, offer=(f"Try {known.newer}", known.newer))

    def _turn_ended(self, turn: Turn) -> None:
        member, persona = turn.member, turn.member.persona
        if not persona or not _is_installable(persona):
            return
        if (agent := persona.agent_spec).name not in self._compared:
            self._compared.add(agent.name)
            if (known := versions.of(agent)) and known.is_outdated:
                words = f"{agent.title} {known.installed} is older than the tested version, {known.tested}."
                self._advise(member, words, offer=("Update", known.tested))

    def _advise(
        self, member: Member, text: str | None, level: Level = "info", offer: tuple[str, str] | None = None
    ) -> None:
        """`offer` is a button's label, and the version that it installs."""

        async def take() -> None:
            self.install(self._engine.roster.get(member.name), offer[1] if offer else None)

        self._banners.set(f"version of {member.defined().agent}", text, level, {offer[0]: take} if offer else None)

    def _status(self, key: str, persona: Persona) -> status.Readiness:
        if member := self._engine.roster.members.get(key):
            kind = member.failure.kind if member.failure else None
            if kind in ("sign_in", "not_installed"):
                return "needs_sign_in" if kind == "sign_in" else "not_installed"
            if member.session:
                return "ready"
        if persona.command:
            return "ready"
        if persona.agent_spec not in self._statuses:
            self._statuses[persona.agent_spec] = status.of(persona.agent_spec, {**os.environ, **persona.env})
        return self._statuses[persona.agent_spec]

    def _begin(
        self, member: Member, progress: SetupProgress, work: Callable[[Job], Awaitable[None]] | None = None
    ) -> None:
        self._engine.chat.check_open()
        if busy := [other.name for other in self._engine.roster.sharing_agent(member) if other.name in self._jobs]:
            raise Refusal(f"{busy[0]} is already being set up. Wait for that, or cancel it.")
        job = self._jobs[member.name] = Job(progress)
        self._problems.pop(member.name, None)
        job.task = background.spawn(self._run(member, job, work))
        job.task.add_done_callback(lambda _: self._ended(member))
        self._engine.changed()

    async def _run(self, member: Member, job: Job, work: Callable[[Job], Awaitable[None]] | None) -> None:
        try:
            if work:
                await work(job)
            signed_in, installed = job.progress.stage == "sign_in", job.progress.stage == "install"
            job.progress, self._looked = SetupProgress(persona=member.name, stage="start"), 0.0
            for sharer in self._engine.roster.sharing_agent(member):
                if sharer is member or sharer.failure:
                    await self._start_again(sharer)
                elif installed:
                    sharer.restart()
            if member.failure and member.failure.kind == "sign_in" and signed_in and not _hosted_model(member)[1]:
                raise AgentFailure(f"{member.name} is still not signed in.", detail=member.failure.detail)
        except (AgentError, Refusal) as error:
            self._problems[member.name] = str(error)

    async def _start_again(self, member: Member) -> None:
        """A running agent would not see a new login."""
        if turn := member.turn:
            member.restart()
            background.spawn(self._check_after(member, turn.task))
            return
        was_working, member.signed_in = member.signed_in, False
        member.failed(None)
        await member.stop_agent(patient=was_working)
        with contextlib.suppress(AgentFailure):  # the member keeps it, and the view shows it
            if account := (await member.ready()).account:
                await account.refresh()
            member.info_changed()
        if member.failure is None:
            member.note_sign_in(signed_in=True)
            self._send_waiting(member)

    async def _check_after(self, member: Member, turn: asyncio.Task[None]) -> None:
        """A turn that began just before the install or the sign-in ended may yet fail for the lack of it."""
        own = self._jobs.get(member.name)
        await asyncio.wait([turn, *([own.task] if own and own.task else [])])
        if _waits(member) and member in self._engine.roster.members.values():
            with contextlib.suppress(AgentError, Refusal):  # the chat has closed, or other set-up has begun
                self.check(member)

    def _send_waiting(self, member: Member) -> None:
        queue, question = self._engine.queue, member.unanswered
        if question and self._engine.transcript.get(question.id):
            held = [item.id for item in queue.waiting if item.held and item.awaits_setup and member.name in item.to]
            queue.ask_again(question, member.name)
            for item in held:
                queue.release(item)
        self._engine.changed()

    def _show(self, job: Job, **fields: object) -> None:
        job.progress = job.progress.model_copy(update=fields)
        self._engine.changed()

    def _ended(self, member: Member) -> None:
        del self._jobs[member.name]
        self._engine.changed()


def _is_installable(persona: Persona) -> bool:
    return not persona.command and persona.agent_spec.package is not None


def _waits(member: Member) -> bool:
    return member.failure is not None and member.failure.needs_setup


def _hosted_model(member: Member) -> tuple[str, list[OptionChoice]]:
    """The hosted model that the agent has turned to, if it has, and its other models."""
    is_hosted = member.defined().agent_spec.is_hosted
    for option in member.options:
        if option.key == "model" and is_hosted(option.value):
            return str(option.value), [choice for choice in option.choices if not is_hosted(choice.value)]
    return "", []


def _key_in_kernel(member: Member, method: Method) -> str:
    """Only for an agent that would not have used it by itself."""
    spec, key = member.defined().agent_spec, method.key
    usable = key and key.variable in spec.key_variables and key.variable not in member.config.withheld
    return key.variable if key and usable and (spec.stores_key or key.env) and os.environ.get(key.variable) else ""


def _described(member: Member, method: Method) -> SignInMethod:
    if method.key is None:
        return SignInMethod(id=method.id, label=method.label, description=method.description, takes_key=False)
    agent = member.defined().agent_spec
    if agent.stores_key:
        kept = f"{agent.title} stores the key in {agent.stores_key}. The chat and the notebook do not."
    else:
        kept = f"Kept in memory until the kernel stops, and never saved. To skip this step, set {method.key.variable}."
    return SignInMethod(
        id=method.id,
        label=method.label,
        description=kept,
        takes_key=True,
        key_page=method.key.page if method.key.page.startswith("https://") else "",
        key_in_kernel=_key_in_kernel(member, method),
    )
