import _thread
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import psutil
import pytest

from notebook_chat import Chat, Persona
from tests.support.lab import ROOT
from tests.support.scripted import bot, is_running, until

STUBBORN = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
WRAPPER = f"""
import pathlib, subprocess, sys
children = [subprocess.Popen([sys.executable, "-c", {STUBBORN!r}], start_new_session=own) for own in (False, True)]
pathlib.Path("children").write_text(" ".join(str(child.pid) for child in children))
subprocess.run(sys.argv[1:])
children[0].wait()
"""
WRAPPED = [sys.executable, "-c", WRAPPER, *bot().command]


def descendants(workspace, agents):
    return [*map(int, (workspace / "children").read_text().split()), *agents.started()]


@pytest.fixture
def owner(workspace):
    """Starts a process that holds a chat, as a kernel does, and returns once its agent has answered."""
    owners = []

    def start(command, then="sys.stdin.read()", first=""):
        code = f"import sys\n{first}\nfrom notebook_chat import *\nchat = Chat(Persona('Bot', command={command!r}))\n"
        code += f"print(chat.ask('say ready').text, flush=True)\n{then}"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        env = {**os.environ, "PYTHONPATH": str(ROOT)}
        owners.append(subprocess.Popen([sys.executable, "-c", code], env=env, start_new_session=True, **pipes))
        assert owners[-1].stdout.readline() == "ready\n"
        return owners[-1]

    yield start
    for process in owners:
        process.kill()
        process.communicate()


def test_close_ends_every_descendant(make_chat, workspace, agents):
    chat = make_chat(Persona("Bot", command=WRAPPED))
    chat.ask("hello")
    chat.close()
    until(lambda: not any(map(is_running, descendants(workspace, agents))))


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_no_descendant_outlives_the_process_that_made_the_chat(owner, workspace, agents, ending):
    process = owner(WRAPPED)
    assert all(map(is_running, descendants(workspace, agents)))
    if ending == "kill":
        process.kill()
    assert process.communicate()[0] == ""
    until(lambda: not any(map(is_running, descendants(workspace, agents))))


def test_interrupting_the_whole_process_group_leaves_the_agent_running(owner, agents):
    # Not one blocking call, which would miss a signal that comes just before it.
    then = "from tests.support.scripted import until\ntry:\n print('asleep', flush=True); until(lambda: False)\n"
    then += "except KeyboardInterrupt: print(chat.ask('say alive'))"
    process = owner(list(bot().command), then)
    assert process.stdout.readline() == "asleep\n"
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.readline() == "alive\n"
    assert len(agents.started()) == 1


def test_a_loop_policy_that_cannot_start_processes_is_left_alone(owner):
    first = (
        "import asyncio, warnings; warnings.simplefilter('ignore')\n"
        "class Policy(asyncio.DefaultEventLoopPolicy):\n def new_event_loop(self): return asyncio.BaseEventLoop()\n"
        "asyncio.set_event_loop_policy(Policy())"
    )
    process = owner(list(bot().command), "print(type(asyncio.get_event_loop_policy()).__name__)", first)
    assert process.stdout.readline() == "Policy\n"


def test_interrupting_close_leaves_no_agent_and_no_port(make_chat, agents):
    def interrupt():
        until(lambda: agents.received("session/cancel"))
        _thread.interrupt_main()

    chat = make_chat(bot(), bot("Idle"))
    chat.ask("hello", to="Idle")
    port = urlsplit(agents.received("session/new")[0]["params"]["mcpServers"][0]["url"]).port
    chat.post("ignore")
    until(lambda: chat.messages[-1].text)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        chat.close()
    until(lambda: not agents.running())
    until(lambda: port not in [each.laddr.port for each in psutil.Process().net_connections() if each.laddr])


def test_the_user_s_own_import_of_the_sdk_is_whole(owner):
    then = "import acp\nprint(acp.PromptRequest.__name__, chat.ask('say again').text)"
    assert owner(bot().command, then).stdout.read().split() == ["PromptRequest", "again"]


def test_a_child_forked_while_the_tools_are_loading_can_load_them_too(owner):
    slow = [sys.executable, "-c", "import os, sys, time; time.sleep(0.15); os.execv(sys.argv[1], sys.argv[1:])"]
    then = "import os, signal\nif os.fork() == 0:\n    signal.alarm(20)\n    import mcp.server\n    os._exit(0)\n"
    then += "print('child ended with', os.wait()[1])"
    assert "child ended with 0" in owner([*slow, *bot().command], then).stdout.read()


def test_closing_does_not_wait_for_a_request_that_is_never_finished(make_chat, agents):
    chat = make_chat(bot())
    chat.ask("hello")
    server = agents.received("session/new")[0]["params"]["mcpServers"][0]
    address = urlsplit(server["url"])
    head = ["POST /mcp HTTP/1.1", f"Host: {address.netloc}", f"Authorization: {server['headers'][0]['value']}"]
    head += ["Content-Type: application/json", "Accept: application/json, text/event-stream", "Content-Length: 9"]
    with socket.create_connection((address.hostname, address.port)) as stalled:
        stalled.sendall("\r\n".join([*head, "Expect: 100-continue", "", ""]).encode())
        assert stalled.recv(100).startswith(b"HTTP/1.1 100")
        chat.close()
    assert agents.running() == []


def test_an_agent_answers_though_the_user_s_own_file_hides_the_mcp_library(owner, workspace):
    (workspace / "mcp.py").touch()
    process = owner(bot().command, "print(chat.ask('say again').text)", "import logging; logging.disable()")
    assert process.stdout.readline() == "again\n"


def test_a_child_forked_while_two_libraries_wait_to_load_can_talk(owner):
    first = f"""
import os, signal, warnings
from notebook_chat import Chat, Persona
from tests.support.scripted import until
warnings.simplefilter("ignore")
bot = Persona("Bot", command={bot().command!r})
Chat(bot).post("hello")
until(lambda: "mcp" in sys.modules)
if (child := os.fork()) == 0:
    signal.alarm(30)
    os._exit(Chat(bot).ask("say 0").text != "0")
assert os.waitpid(child, 0)[1] == 0"""
    assert owner(bot().command, "", first).wait() == 0


def test_a_chat_that_is_let_go_finishes_its_work_and_then_ends_its_agent(agents):
    Chat(bot()).post("gate go")
    until(agents.prompts)
    gc.collect()
    assert agents.running()
    agents.open_gate("go")
    until(lambda: gc.collect() is not None and not agents.running())
    assert agents.received("session/cancel") == []
