"""Installing agents and signing in."""

from ...wire import setup as wire
from ...wire.browser import Browser
from ..room import Room


async def describe_setup(room: Room, browser: Browser, command: wire.DescribeSetup) -> wire.SetupNeeds:
    return await room.setup.needs(room.roster.get(command.persona))


async def install(room: Room, browser: Browser, command: wire.Install) -> None:
    room.setup.install(room.roster.add(command.persona))


async def describe_versions(room: Room, browser: Browser, command: wire.DescribeVersions) -> wire.AgentVersions:
    return await room.setup.versions(room.roster.get(command.persona), ask_registry=command.ask_registry)


async def install_version(room: Room, browser: Browser, command: wire.InstallVersion) -> None:
    room.setup.install(room.roster.get(command.persona), command.version)


async def sign_in(room: Room, browser: Browser, command: wire.SignIn) -> None:
    await room.setup.sign_in(room.roster.get(command.persona), command.method, command.key)


async def answer_sign_in(room: Room, browser: Browser, command: wire.AnswerSignIn) -> None:
    room.setup.answer(command.persona, command.text, command.key)


async def check_setup(room: Room, browser: Browser, command: wire.CheckSetup) -> None:
    room.setup.check(room.roster.get(command.persona))


async def choose_model(room: Room, browser: Browser, command: wire.ChooseModel) -> None:
    await room.setup.choose_model(room.roster.get(command.persona), command.model)


async def cancel_setup(room: Room, browser: Browser, command: wire.CancelSetup) -> None:
    await room.setup.cancel(command.persona)
