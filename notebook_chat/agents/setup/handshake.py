"""Proves that a program which has just been fetched runs here, and speaks ACP."""

import os
from tempfile import TemporaryDirectory, mkdtemp

from ... import heavy
from .. import library_logs, locate
from ..acp.link import Link
from ..failures import AgentFailure
from ..installs import Installed
from ..log import AgentLog
from ..process import environment, launch
from ..process.agent_process import AgentProcess
from ..vendors.base import AgentSpec

_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
_TO_LOGINS = ("XDG_", "DBUS_")  # they lead to the person's settings and keyring


async def prove(agent: AgentSpec, fetched: Installed) -> None:
    """It gets no keys, and an empty home and folder, so nothing of the person's is read, run or spent."""
    if not fetched.program.is_file():
        raise AgentFailure(f"It has no program {agent.command[0]}.")
    with TemporaryDirectory(prefix="notebook-chat-", ignore_cleanup_errors=True) as empty:
        home, cwd = mkdtemp(dir=empty), mkdtemp(dir=empty)
        common = [name for name in environment.divide(agent, (), {}).common if not name.startswith(_TO_LOGINS)]
        env = {**agent.env, **{name: os.environ[name] for name in common}, **dict.fromkeys(_HOMES, home)}
        program = [*([fetched.node] if locate.is_node_script(fetched.program) else []), str(fetched.program)]
        env["PATH"] = os.pathsep.join(filter(None, [env.get("PATH"), os.path.dirname(fetched.node)]))
        plan = launch.Plan(agent, program, agent.command[1:], env, frozenset(), frozenset(), cwd)
        await heavy.load("acp")
        library_logs.keep_quiet()
        process = await AgentProcess.start(plan.launch_for_account(for_login=False), AgentLog())
        link = Link(agent.title, agent, process, lambda method, params: None)
        try:
            await link.initialize()
        except AgentFailure as error:
            if error.kind != "sign_in":  # that too is an answer
                raise
        finally:
            await process.end(0)
            await link.close()
