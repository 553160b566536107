"""What agents get of the folder's settings and of the kernel's environment."""

from ...agents import consents
from ...agents.process import launch
from ...agents.trust import FolderSettings
from ...engine.member import Member
from ...errors import Refusal
from ...wire import consent as wire
from ...wire.browser import Browser
from ..room import Room
from ..view_state import folder_files


async def answer_trust(room: Room, browser: Browser, command: wire.AnswerTrust) -> None:
    room.engine.chat.trust.answer(command.request, command.answer)


async def describe_folder(room: Room, browser: Browser, command: wire.DescribeFolder) -> wire.Folder:
    settings = _folder_settings(room, room.roster.get(command.persona))
    return wire.Folder(
        path=str(settings.folder),
        files=folder_files(settings),
        trusted=room.engine.chat.trust.known(settings),
        from_code=room.engine.chat.trust.from_code is not None,
    )


async def revoke_trust(room: Room, browser: Browser, command: wire.RevokeTrust) -> None:
    member = room.roster.get(command.persona)
    settings = _folder_settings(room, member)
    consents.revoke_folder_answer(settings.agent, settings.folder)
    for sharer in room.roster.sharing_agent(member):
        sharer.failed(None)
        sharer.restart()


async def list_variables(room: Room, browser: Browser, command: wire.ListVariables) -> wire.Variables:
    division = room.setup.variables(room.roster.get(command.persona))
    return wire.Variables(needed=division.own, passed=division.passed, withheld=division.withheld)


async def pass_variable(room: Room, browser: Browser, command: wire.PassVariable) -> None:
    member = room.roster.get(command.persona)
    persona, had_failed = member.defined(), member.failure is not None
    names = consents.passed_variables(persona.agent_spec, persona.command)
    names = names | {command.variable} if command.passed else names - {command.variable}
    consents.keep_passed_variables(persona.agent_spec, persona.command, names)
    for sharer in room.roster.sharing_agent(member):
        sharer.restart()
    if had_failed and command.passed:
        await room.setup.cancel(member.name)  # an attempt that is under way lacks the variable
        room.setup.check(member)


async def pass_key(room: Room, browser: Browser, command: wire.PassKey) -> None:
    member = room.roster.get(command.persona)
    if member.turn:
        raise Refusal(f"{member.name} has to restart for that. Stop it, or wait for its reply.")
    withheld = set(member.config.withheld)
    withheld = withheld - {command.variable} if command.passed else withheld | {command.variable}
    member.reconfigure(withheld=sorted(withheld))
    member.failed(None)
    await member.stop_agent()


def _folder_settings(room: Room, member: Member) -> FolderSettings:
    return launch.plan(member.defined(), room.engine.chat.cwd, member.config.withheld).folder_settings()
