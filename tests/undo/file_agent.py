"""The agent that calls our tools, with a step that runs a command to its end: {"run": command}."""

import runpy
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path.insert(0, str(TESTS / "support"))

import scripted_agent as agent  # noqa: E402

step = agent.Session.step


def step_or_run(session, what, turn):
    """With "if_allowed", it first asks about that call."""
    if "run" not in what:
        return step(session, what, turn)
    if call := what.get("if_allowed"):
        answer = session.request("session/request_permission", {"toolCall": call, "options": agent.CHOICES})
        if answer["outcome"].get("optionId") != "allow_once":
            return session.update("tool_call_update", **call, status="failed")
    return subprocess.run(what["run"], shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


agent.Session.step = step_or_run
runpy.run_path(str(TESTS / "kernel/tool_agent.py"))
