"""Installs or updates an agent."""

import asyncio
import sys
from argparse import Namespace

from ..agents import catalog, installs
from ..agents.setup import install
from ..errors import Refusal


def run(options: Namespace) -> int:
    agent = catalog.find(options.name)
    if agent is None:
        names = ", ".join(name for name, known in catalog.CATALOG.items() if known.package)
        raise Refusal(f"There is no agent {options.name!r} to install. Choose from {names}.")
    before = installs.installed(agent.name)
    plan = asyncio.run(install.plan(agent))
    print(plan, flush=True)
    try:
        version = asyncio.run(install.install(plan, _show, options.version)).version
    finally:
        _show_line("")
    if before is None:
        print(f"Installed {agent.title} {version}. To sign in: notebook-chat login {agent.name}")
    elif before.version == version:
        print(f"{agent.title} is at {version}, as it was.")
    else:
        print(f"Updated {agent.title} from {before.version} to {version}.")
    return 0


def _show(text: str, fraction: float) -> None:
    _show_line(f"{text}  {fraction:.0%}")


def _show_line(line: str) -> None:
    if sys.stdout.isatty():
        print(f"\r{line:79}\r", end="", flush=True)
