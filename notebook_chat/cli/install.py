"""Installs or updates an agent."""

import asyncio
import contextlib
import sys
from argparse import Namespace
from dataclasses import replace

from ..agents import catalog, installs
from ..agents.failures import AgentFailure
from ..agents.setup import install, versions
from ..agents.vendors.base import AgentSpec
from ..errors import Refusal
from .agents import advice


def run(options: Namespace) -> int:
    agent = catalog.find(options.name)
    if agent is None:
        names = ", ".join(name for name, known in catalog.CATALOG.items() if known.package)
        raise Refusal(f"There is no agent {options.name!r} to install. Choose from {names}.")
    before = installs.installed(agent.name)
    try:
        version = asyncio.run(_install(agent, options)).version
    finally:
        _show_line("")
    if before is None:
        print(f"Installed {agent.title} {version}. To sign in: notebook-chat login {agent.name}", flush=True)
    elif before.version == version:
        print(f"{agent.title} is at {version}, as it was.", flush=True)
    else:
        moved = "Moved {} back" if versions.is_before(version, before.version) else "Updated {}"
        print(f"{moved.format(agent.title)} from {before.version} to {version}.", flush=True)
    if not (options.latest or options.version):
        with contextlib.suppress(AgentFailure):  # the install is done, whatever the registry says now
            asyncio.run(install.newest(agent))
    if words := advice(agent):
        print(words)
    return 0


async def _install(agent: AgentSpec, options: Namespace) -> installs.Installed:
    version = await install.newest(agent, _show) if options.latest else options.version
    plan = replace(await install.plan(agent, version), allow_scripts=options.allow_scripts)
    _show_line("")
    print(plan, flush=True)
    return await install.install(plan, _show)


def _show(text: str, fraction: float) -> None:
    _show_line(f"{text}  {fraction:.0%}")


def _show_line(line: str) -> None:
    if sys.stdout.isatty():
        print(f"\r{line:79}\r", end="", flush=True)
