import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from notebook_chat import AgentError
from notebook_chat.agents import installs
from notebook_chat.agents.catalog import CATALOG
from notebook_chat.agents.setup import pip_settings, versions
from tests.agents.fakes import CODE, NODE, NODE_AGENT, SHELL_AGENT, TESTED, cli, program
from tests.agents.watching import command, offer, progress, settle, state
from tests.support.scripted import is_running, until


@pytest.fixture
def shelf(workspace):
    return workspace / ".data/notebook_chat/agents"


@pytest.fixture
def node(home):
    (home / "bin/node").symlink_to(NODE)


def banners(chat):
    return " ".join(banner.text for banner in state(chat).banners)


def test_install_then_sign_in_sends_the_waiting_message_and_those_behind_it(registry, node, make_chat, shelf):
    chat = make_chat("claude")
    with pytest.raises(AgentError, match="notebook-chat install claude"):
        chat.ask("say first")
    assert offer(chat, "Claude") == "not_installed"
    plan = command(chat, "describe_setup", persona="Claude").plan
    assert "@agentclientprotocol/claude-agent-acp from npm" in plan
    assert str(shelf) in plan
    assert "Node" not in plan
    assert (shelf.exists(), registry.asked) == (False, [])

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
    assert f"Installed Claude {TESTED}" in cli("install", "CLAUDE").stdout
    registry.publish_claude("99.0.0")
    registry.flowing.clear()
    installer = psutil.Popen(
        [sys.executable, "-m", "notebook_chat.cli", "install", "claude", "--latest"], stdout=subprocess.DEVNULL
    )
    assert registry.stalled.wait(90)
    children = installer.children(recursive=True)
    installer.send_signal(interruption)
    assert installer.wait(30) == (130 if interruption == signal.SIGINT else -9)
    until(lambda: not any(is_running(child.pid) for child in children))
    assert TESTED in cli("agents").stdout

    registry.flowing.set()
    assert f"Updated Claude from {TESTED} to 99.0.0" in cli("install", "claude", "--latest").stdout
    assert [installs.held_in(entry).version for entry in sorted(shelf.glob("claude/*-*"), key=os.path.getmtime)] == [
        TESTED,
        "99.0.0",
    ]


def test_an_update_leaves_a_running_agent_its_files(registry, node, make_chat, shelf, home):
    (home / "signed-in").touch()
    registry.publish_claude("0.1.0")
    cli("install", "claude", "--version", "0.1.0")
    chat = make_chat("claude")
    chat.ask("hello")
    (first,) = shelf.glob("claude/*/node_modules")
    assert cli("install", "claude").returncode == 0
    assert first.exists()
    assert f"Claude 0.1.0 is older than the tested version, {TESTED}." in banners(chat)


def test_the_tested_version_is_the_default_and_going_back_to_it_needs_no_network(registry, node, shelf):
    registry.publish_claude("99.0.0")
    said = cli("install", "claude").stdout
    assert f"Installed Claude {TESTED}" in said
    assert "Claude 99.0.0 is available, but not tested. To try it: notebook-chat install claude --latest" in said
    registry.asked.clear()
    assert "99.0.0 is available" in cli("agents").stdout
    assert registry.asked == []

    assert f"99.0.0 is newer than the tested {TESTED}" in cli("install", "claude", "--latest").stdout
    registry.files.clear()
    assert f"Moved Claude back from 99.0.0 to {TESTED}" in cli("install", "claude").stdout
    assert len(list(shelf.glob("claude/*-*"))) == 1


def test_an_own_program_is_left_alone_and_a_newer_version_that_does_not_start_changes_nothing(
    registry, node, make_chat, home, shelf, monkeypatch
):
    own, seen = program(home / "bin/claude-agent-acp", SHELL_AGENT), home / "seen.json"
    telling = f"require('fs').writeFileSync({json.dumps(str(seen))}, JSON.stringify([process.cwd(), process.env]));"
    registry.publish_claude("99.0.0", f"#!/usr/bin/env node\n{telling} throw 'built for another machine'")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "right-key")
    chat = make_chat("claude")
    chat.ask("hello")
    known = command(chat, "describe_versions", persona="Claude", ask_registry=False)
    assert (known.own, known.installed, known.newer, banners(chat), registry.asked) == (str(own), "", "", "", [])

    command(chat, "install", persona="Claude")
    settle(chat)
    until(lambda: "99.0.0 is newer" in banners(chat), 90)
    command(chat, "close_banner", banner=state(chat).banners[0].id, action=0)
    settle(chat)
    for words in ("99.0.0 was fetched but does not start", f"{TESTED} stays in use", "built for another machine"):
        assert words in banners(chat)
    assert (installs.installed("claude").version, len(list(shelf.glob("claude/*-*")))) == (TESTED, 1)
    assert (chat.ask("say still here").text, own.read_text()) == ("still here", SHELL_AGENT)
    folder, env = json.loads(seen.read_text())
    assert ("right-key" in env.values(), os.path.exists(folder), os.path.exists(env["HOME"])) == (False, False, False)


def test_npm_s_ignore_scripts_holds_unless_the_person_lifts_it(registry, node, home, monkeypatch):
    (home / "bin/sh").symlink_to("/bin/sh")
    (home / ".npmrc").write_text("ignore-scripts=true")
    ran, tested = home / "ran", CATALOG["opencode"].package.tested
    script = f"fs = require('fs'); fs.writeFileSync({json.dumps(str(ran))}, ''); fs.copyFileSync('real', 'opencode')"
    files = {"opencode": "a placeholder", "real": NODE_AGENT, "finish.js": script}
    fields = {"bin": {"opencode": "opencode"}, "scripts": {"postinstall": "node finish.js"}}
    registry.publish("opencode-here", tested, {"bin/opencode": SHELL_AGENT})
    registry.publish("opencode-ai", tested, files, optionalDependencies={"opencode-here": tested}, **fields)
    registry.publish("opencode-ai", "99.0.0", files, **fields)

    assert f"Installed OpenCode {tested}" in cli("install", "opencode").stdout  # by its platform's package
    refused = cli("install", "opencode", "--version", "99.0.0")
    assert (refused.returncode, ran.exists(), installs.installed("opencode").version) == (1, False, tested)
    assert "npm's ignore-scripts setting" in refused.stderr
    fix = refused.stderr.split("`")[1].split()
    assert (cli(*fix[1:]).returncode, ran.exists(), installs.installed("opencode").version) == (0, True, "99.0.0")


def test_versions_are_ordered_by_number_with_previews_first():
    ordered = ["0.9.0", "0.10.0-beta.1", "0.10.0", "0.10.1", "1.0rc1", "1.0", "1.0.102"]
    assert [[versions.is_before(a, b) for b in ordered].count(True) for a in ordered] == [6, 5, 4, 3, 2, 1, 0]


def test_with_an_old_node_a_private_one_is_fetched_and_used(registry, home, make_chat):
    program(home / "bin/node", '#!/bin/sh\n[ "$1" = -p ] && echo "v18.0.0$0"\n')
    (home / "signed-in").touch()
    registry.publish_node()
    done = cli("install", "claude")
    assert "a private Node.js" in done.stdout
    assert done.returncode == 0, done.stderr
    assert make_chat("claude").ask("say hi").text == "hi"


def test_vibe_gets_an_environment_of_its_own_from_pip_s_mirror(registry, home, make_chat, monkeypatch, shelf):
    monkeypatch.setattr("notebook_chat.agents.setup.pypi.PYTHON", sys.executable)
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("HTTPS_PROXY", registry.url)  # should the mirror be passed over, nothing leaves this machine
    (home / "signed-in").touch()
    for version in ("99.0", CATALOG["vibe"].package.tested):
        registry.publish_wheel("mistral-vibe", version, {f"mistral_vibe-{version}.data/scripts/vibe-acp": SHELL_AGENT})
    registry.login = "ada:the-password"
    chat = make_chat("vibe")
    chat.post("say hi")
    settle(chat)
    for login in ("ada:wrong-password", "a-wrong-token", "ada:wrong/password"):
        monkeypatch.setenv("PIP_INDEX_URL", f"{registry.url}/simple".replace("//", f"//{login}@"))
        command(chat, "install", persona="Vibe")
        settle(chat)
        problem = command(chat, "describe_setup", persona="Vibe").problem
        assert ("Could not fetch" in problem, "wrong" in problem) == (True, False), problem

    monkeypatch.delenv("PIP_INDEX_URL")
    mirror = f"{registry.url}/simple".replace("//", f"//{registry.login}@")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(program(home / "pip.conf", f"[global]\nindex-url = {mirror}\n")))
    monkeypatch.setattr(pip_settings, "_pip_files", lambda env: [env["PIP_CONFIG_FILE"]])  # not this machine's
    command(chat, "install", persona="Vibe")
    settle(chat)
    assert (command(chat, "describe_setup", persona="Vibe").problem, chat.messages[-1].text) == ("", "hi")
    assert len(list(shelf.glob("vibe/*/env/pyvenv.cfg"))) == 1
    known = command(chat, "describe_versions", persona="Vibe", ask_registry=True)
    assert (known.installed, known.newer) == (known.tested, "99.0")


def test_pip_s_settings_rank_as_they_do_for_pip_and_yield_to_uv_s_own(home):
    def index(**env):
        return pip_settings.for_uv({"HOME": str(home), "UV_NO_CONFIG": "1", **env})[1].get("UV_DEFAULT_INDEX")

    program(home / ".pip/pip.conf", "[global]\nindex_url = https://old.example\n")
    assert index() == "https://old.example"
    program(home / ".config/pip/pip.conf", "[global]\nindex-url = https://a%40b:c@user.example\n")
    assert index() == "https://a%40b:c@user.example"
    named = program(home / "named", "[install]\nindex-url = https://named.example\n[global]\nindex-url = no\n")
    assert index(PIP_CONFIG_FILE=str(named)) == "https://named.example"
    assert index(PIP_CONFIG_FILE=str(named), PIP_INDEX_URL="https://env.example") == "https://env.example"
    for_uv = program(home / "uv.toml", '[[index]]\nurl = "https://uv.example"\ndefault = true\n')
    assert {index(PIP_CONFIG_FILE=os.devnull), index(UV_INDEX_URL="x"), index(UV_CONFIG_FILE=str(for_uv))} == {None}

    offline = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "yes", "PIP_FIND_LINKS": f"/gone {sys.prefix}"}
    assert pip_settings.for_uv(offline | {"UV_NO_CONFIG": "1"}) == (["--no-index"], {"UV_FIND_LINKS": sys.prefix})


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

    registry.publish_claude("99.0.0")
    assert "Your registry lacks that version" in cli("install", "claude").stderr


def test_a_question_that_is_on_its_way_as_the_sign_in_ends_is_answered_once(home, make_chat, agents):
    gate = ': > "$HOME/started"\nwhile [ -e "$HOME/wait" ]; do /bin/sleep 0.02; done\nexec'
    program(home / "bin/claude-agent-acp", SHELL_AGENT.replace("exec", gate))
    chat = make_chat("claude")
    command(chat, "check_setup", persona="Claude")
    settle(chat)
    (home / "started").unlink()
    (home / "wait").touch()
    chat.post("say once")
    until((home / "started").exists)
    command(chat, "sign_in", persona="Claude", method="ANTHROPIC_API_KEY", key="right-key")
    until(lambda: not state(chat).setup)
    (home / "wait").unlink()
    until(lambda: chat.messages[-1].text == "once", 90)
    assert [prompt.count("say once") for prompt in agents.prompts()] == [1]


def test_a_sign_in_sends_what_waited_for_it_and_not_what_stop_had_held(home, make_chat):
    program(home / "bin/claude-agent-acp", SHELL_AGENT)
    (home / "signed-in").touch()
    chat = make_chat("claude")
    chat.post("hang")
    chat.post("say stopped")
    chat.stop()
    settle(chat)
    (home / "signed-in").unlink()
    command(chat, "check_setup", persona="Claude")
    settle(chat)
    chat.post("say first")
    chat.post("say second")
    settle(chat)
    command(chat, "sign_in", persona="Claude", method="ANTHROPIC_API_KEY", key="right-key")
    until(lambda: chat.messages[-1].text == "second", 90)
    assert [(item.text, item.held) for item in state(chat).queue] == [("say stopped", True)]
