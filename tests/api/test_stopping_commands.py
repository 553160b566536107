"""Stop ends the processes that an agent started in the turn."""

import subprocess

import pytest

from tests.support.replies import tool
from tests.support.scripted import bot, is_running, script, until

RUNNING = tool("1", "Run", kind="execute", status="in_progress")


def pid_in(file):
    return int(until(lambda: file.exists() and file.read_text()))


@pytest.mark.parametrize("command", ["echo $$ > pid; exec sleep 600", "setsid sh -c 'echo $$ > pid; exec sleep 600' &"])
def test_a_command_that_outlives_the_cancel_is_ended_and_the_person_s_own_is_not(make_chat, workspace, command):
    chat = make_chat(bot())
    chat.post(script(RUNNING, {"shell": command}, {"gate": "never"}))
    pid = pid_in(workspace / "pid")
    with subprocess.Popen(["sleep", "600"]) as own:
        chat.stop()
        until(lambda: not is_running(pid))
        assert own.poll() is None
        own.kill()
    assert chat.messages[-1].stop_reason == "cancelled"
    assert chat.ask("say back").shared is None


def test_a_command_is_ended_also_when_its_agent_goes_on_after_the_cancel(make_chat, workspace):
    chat, goes_on = make_chat(bot()), {"afterwards": [tool("2", "Look", kind="read", status="in_progress")]}
    chat.post(script(RUNNING, {"shell": "setsid sh -c 'echo $$ > pid; exec sleep 600' &"}, {"gate": "never"}, goes_on))
    pid = pid_in(workspace / "pid")
    chat.stop()
    until(lambda: not is_running(pid))


def test_an_agent_that_left_nothing_running_is_kept(make_chat, agents):
    chat = make_chat(bot())
    chat.post(script(RUNNING, {"gate": "never"}))
    until(lambda: chat.messages[-1].tool_calls)
    chat.stop()
    assert agents.running() == agents.started()
