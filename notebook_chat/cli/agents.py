"""Lists the agents without starting any."""

import os
from argparse import Namespace

from ..agents import installs, locate
from ..agents.catalog import CATALOG
from ..agents.setup import status, versions
from ..agents.vendors.base import AgentSpec


def run(options: Namespace) -> int:
    rows = [("AGENT", "INSTALLED", "SIGN-IN", "NEXT"), *map(_row, CATALOG.values())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    if notes := [words for agent in CATALOG.values() if (words := advice(agent))]:
        print("", *notes, sep="\n")
    return 0


def advice(agent: AgentSpec) -> str:
    """About our install's version, if there is anything to say."""
    known = versions.of(agent)
    if not (known and known.installed):
        return ""
    if known.installed != known.tested:
        standing = "is older than" if known.is_outdated else "is newer than"
        return f"{agent.title} {known.installed} {standing} the tested {known.tested}. For that: {agent.how_to_install}"
    if known.newer:
        return f"{agent.title} {known.newer} is available, but not tested. To try it: {agent.how_to_install} --latest"
    return ""


def _row(agent: AgentSpec) -> tuple[str, str, str, str]:
    if agent.simulated:
        return agent.title, "built in", "not needed", ""
    state = status.of(agent, os.environ)
    if state == "not_installed":
        return agent.title, "no", "", agent.how_to_install
    ours = installs.installed(agent.name)
    where = ours.version if ours else str(locate.agent_program(agent.name, agent.command[0], os.environ))
    if state == "needs_sign_in":
        return agent.title, where, "signed out", f"notebook-chat login {agent.name}"
    return agent.title, where, "signed in" if status.signed_in(agent) else "not checked", ""
