import signal
import subprocess
import sys

import psutil
import pytest

from notebook_chat import AgentError
from tests.agents.fakes import CODE, NODE, SHELL_AGENT, cli, program
from tests.agents.watching import command, offer, progress, settle, state
from tests.support.scripted import is_running, until


@pytest.fixture
def shelf(workspace):
    return workspace / ".data/notebook_chat/agents"


@pytest.fixture
def node(home):
    (home / "bin/node").symlink_to(NODE)


def test_install_then_sign_in_sends_the_waiting_message_and_those_behind_it(registry, node, make_chat, shelf):
    chat = make_chat("claude")
    with pytest.raises(AgentError, match="notebook-chat install claude"):
        chat.ask("say first")
    assert offer(chat, "Claude") == "not_installed"
    plan = command(chat, "describe_setup", persona="Claude").plan
    assert "@agentclientprotocol/claude-agent-acp from npm" in plan
    assert str(shelf) in plan
    assert "Node" not in plan
    assert not shelf.exists()

    command(chat, "install", persona="Claude")
    settle(chat)
    assert offer(chat, "Claude") == "needs_sign_in"
    chat.post("say second")
    chat.post("say third")
    settle(chat)
    command(chat, "sign_in", persona="Claude", method="terminal", key="")
    progress(chat, lambda login: "Paste" in login.text)
    command(chat, "answer_sign_in", persona="Claude", text=CODE, key="enter")
    settle(chat)
    assert [m.text for m in chat.messages if m.role == "persona" and m.text][-1] == "third"
    assert (offer(chat, "Claude"), state(chat).queue) == ("ready", [])


def test_cancel_ends_the_installer_and_leaves_nothing(registry, node, make_chat, shelf):
    registry.flowing.clear()
    chat = make_chat("claude")
    command(chat, "install", persona="Claude")
    assert registry.stalled.wait(90)
    assert progress(chat, lambda job: job.stage == "install").text.startswith("Fetching @agentclient")
    (npm,) = [child for child in psutil.Process().children() if child.cwd().startswith(str(shelf))]
    command(chat, "cancel_setup", persona="Claude")
    assert not is_running(npm.pid)
    assert (list(shelf.iterdir()), offer(chat, "Claude"), state(chat).setup) == ([], "not_installed", [])


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_update_keeps_the_old_version_and_the_next_one_tidies_up(registry, node, shelf, interruption):
    assert "Installed Claude 1.0.0" in cli("install", "CLAUDE").stdout
    registry.publish_claude("2.0.0")
    registry.flowing.clear()
    installer = psutil.Popen(
        [sys.executable, "-m", "notebook_chat.cli", "install", "claude"], stdout=subprocess.DEVNULL
    )
    assert registry.stalled.wait(90)
    children = installer.children(recursive=True)
    installer.send_signal(interruption)
    assert installer.wait(30) == (130 if interruption == signal.SIGINT else -9)
    until(lambda: not any(is_running(child.pid) for child in children))
    assert "1.0.0" in cli("agents").stdout

    registry.flowing.set()
    assert "Updated Claude from 1.0.0 to 2.0.0" in cli("install", "claude").stdout
    assert len([entry for entry in (shelf / "claude").iterdir() if entry.is_dir()]) == 1


def test_an_update_leaves_a_running_agent_its_files(registry, node, make_chat, shelf, home):
    (home / "signed-in").touch()
    cli("install", "claude")
    chat = make_chat("claude")
    chat.ask("hello")
    (first,) = shelf.glob("claude/*/node_modules")
    registry.publish_claude("2.0.0")
    assert cli("install", "claude").returncode == 0
    assert first.exists()


def test_with_an_old_node_a_private_one_is_fetched_and_used(registry, home, make_chat):
    program(home / "bin/node", '#!/bin/sh\n[ "$1" = -p ] && echo "v18.0.0$0"\n')
    (home / "signed-in").touch()
    registry.publish_node()
    done = cli("install", "claude")
    assert "a private Node.js" in done.stdout
    assert done.returncode == 0, done.stderr
    assert make_chat("claude").ask("say hi").text == "hi"


def test_vibe_gets_an_environment_of_its_own(registry, home, make_chat, monkeypatch, shelf):
    monkeypatch.setattr("notebook_chat.agents.setup.install._PYTHON", sys.executable)
    (home / "signed-in").touch()
    registry.publish_wheel("mistral-vibe", "3.0", {"mistral_vibe-3.0.data/scripts/vibe-acp": SHELL_AGENT})
    chat = make_chat("vibe")
    chat.post("say hi")
    settle(chat)
    command(chat, "install", persona="Vibe")
    settle(chat)
    assert (command(chat, "describe_setup", persona="Vibe").problem, chat.messages[-1].text) == ("", "hi")
    assert len(list(shelf.glob("vibe/*/env/pyvenv.cfg"))) == 1


def test_a_failed_install_says_why_and_can_be_tried_again(registry, node, make_chat, shelf):
    registry.files.clear()
    chat = make_chat("claude")
    command(chat, "install", persona="Claude")
    settle(chat)
    needs = command(chat, "describe_setup", persona="Claude")
    assert "Could not fetch @agentclientprotocol/claude-agent-acp" in needs.problem
    assert "404" in needs.problem
    assert needs.plan
    assert list(shelf.iterdir()) == []
