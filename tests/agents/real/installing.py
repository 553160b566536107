"""Fetches an agent where there is a network, and has its handshake where there is none."""

import asyncio
import subprocess
import sys
from pathlib import Path

from notebook_chat.agents.catalog import CATALOG
from notebook_chat.agents.failures import AgentFailure
from notebook_chat.agents.installs import Installed
from notebook_chat.agents.setup import handshake, install
from tests.agents.real.setups import ROOT


async def install_tested(name, isolated, env):
    """`isolated` starts a command in the namespaces, with `env` as all of its environment."""

    async def prove_inside(agent, fetched):
        command = [*isolated, sys.executable, "-m", __name__, name, fetched.program, fetched.version, fetched.node]
        done = await asyncio.to_thread(subprocess.run, command, env=env, cwd=ROOT, capture_output=True, text=True)
        if done.returncode:
            raise AgentFailure(done.stderr)

    plan = await install.plan(CATALOG[name])
    print(plan, flush=True)
    return await install.install(plan, lambda text, fraction: None, prove_inside)


if __name__ == "__main__":
    name, program, version, node = sys.argv[1:]
    try:
        asyncio.run(handshake.prove(CATALOG[name], Installed(Path(program), version, node)))
    except AgentFailure as error:
        sys.exit(str(error))
