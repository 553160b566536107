"""What agents get of the folder's settings and of the kernel's environment."""

from ...agents import consents
from ...agents.launcher import plan_of
from ...engine.folder_trust import shown_files
from ...errors import Refusal
from ...view.browsers import View
from ...view.commands import handles
from ...wire import consent as wire
from ..room import Room


@handles(wire.AnswerTrust)
async def answer_trust(room: Room, view: View, command: wire.AnswerTrust) -> None:
    room.trust.answer(command.request, command.answer)


@handles(wire.DescribeFolder)
async def describe_folder(room: Room, view: View, command: wire.DescribeFolder) -> wire.Folder:
    settings = plan_of(room.roster.get(command.persona)).folder_settings()
    return wire.Folder(
        path=room.cwd,
        files=shown_files(settings),
        trusted=room.trust.known(settings),
        from_code=room.trust.from_code is not None,
    )


@handles(wire.RevokeTrust)
async def revoke_trust(room: Room, view: View, command: wire.RevokeTrust) -> None:
    member = room.roster.get(command.persona)
    settings = plan_of(member).folder_settings()
    consents.revoke_folder_answer(settings.agent, settings.folder)
    for sharer in room.roster.sharing_agent(member):
        sharer.failed(None)
        sharer.restart()


@handles(wire.ListVariables)
async def list_variables(room: Room, view: View, command: wire.ListVariables) -> wire.Variables:
    division = room.roster.get(command.persona).variables()
    return wire.Variables(needed=division.own, passed=division.passed, withheld=division.withheld)


@handles(wire.PassVariable)
async def pass_variable(room: Room, view: View, command: wire.PassVariable) -> None:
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


@handles(wire.PassKey)
async def pass_key(room: Room, view: View, command: wire.PassKey) -> None:
    member = room.roster.get(command.persona)
    if member.turn:
        raise Refusal(f"{member.name} has to restart for that. Stop it, or wait for its reply.")
    withheld = set(member.seat.withheld)
    member.seat.withheld = sorted(withheld - {command.variable} if command.passed else withheld | {command.variable})
    member.failed(None)
    await member.stop_agent()
    room.changed(config=True)
