"""Every agent reaches the tools, whatever it speaks and whatever state the person's process is in."""

import asyncio
import json
import subprocess
import sys
import threading

import psutil
import pytest
from mcp import Client, StdioServerParameters

from notebook_chat.tools import server as tool_server
from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, run, told, tool_bot, use, yes
from tests.kernel.test_own_tools import play, spellings
from tests.support.scripted import bot, is_running, until


def relay_of(agents):
    (entry,) = agents.received("session/new")[-1]["params"]["mcpServers"]
    return [entry["command"], *entry["args"]], {pair["name"]: pair["value"] for pair in entry["env"]}


def in_a_script(code):
    opening = f"from notebook_chat import Chat, Persona\nbot = Persona('Bot', command={list(tool_bot().command)})\n"
    done = subprocess.run([sys.executable, "-c", opening + code], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done


def test_an_agent_without_http_gets_the_tools_over_stdio_and_is_asked_once(make_chat, agents, define):
    define(größe=[1, 2])
    chat = make_chat(tool_bot("Bot", "--no-http"))
    assert "größe: list of 2" in chat.ask(use("list_variables")).text
    (card,) = chat.ask(run("print('é' * 7000)"), approve=yes).tool_calls
    assert (card.approval.state, told(agents).strip()) == ("allowed", "é" * 7000)
    reply = play(chat, *spellings("nbchat")["opencode"])
    assert (reply.tool_calls, '"allow_once"' in reply.text) == ([], True)


def test_the_relay_ignores_its_surroundings_hides_the_token_and_ends_with_its_input(make_chat, agents, workspace):
    chat = make_chat(bot("Bot", "--no-http"))
    chat.ask("hello")
    command, env = relay_of(agents)
    token = next(value for value in env.values() if "Bearer" in value).partition("Bearer ")[2][:40]
    assert token not in " ".join(command)
    (workspace / "json.py").write_text("raise SystemExit(1)")
    env |= {"PYTHONPATH": ".", "PYTHONHOME": "nowhere", "PYTHONIOENCODING": "ascii", "HTTP_PROXY": "nowhere"}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as relay:

        def answer_to(line):
            print(line, file=relay.stdin, flush=True)
            return json.loads(relay.stdout.readline())

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
        assert answer_to("not JSON")["error"]["code"] == -32700
        assert answer_to(request)["result"]["serverInfo"]["name"] == "nbchat"
        chat.close()
        assert "could not be reached" in answer_to(request)["error"]["message"]
        relay.stdin.close()
        assert relay.wait() == 0


@pytest.mark.parametrize("era", ["legacy", "auto"])
def test_calls_side_by_side_progress_and_cancelling_pass_through_the_relay(make_chat, agents, define, monkeypatch, era):
    monkeypatch.setattr(tool_server, "_PROGRESS_SECONDS", 0.05)
    define(ran=[])
    chat, decided = make_chat(bot("Bot", "--no-http")), threading.Event()
    chat.post("hang", approve=lambda request: decided.wait(60))
    until(agents.prompts)
    (program, *arguments), env = relay_of(agents)

    async def call_and_give_up():
        async with Client(StdioServerParameters(command=program, args=arguments, env=env), mode=era) as client:
            progressed = asyncio.Event()

            async def on_progress(*_):
                progressed.set()

            call = client.call_tool("run_python", {"code": "ran.append(1)"}, progress_callback=on_progress)
            waiting = asyncio.create_task(call)
            await progressed.wait()
            assert "ran: list of 0" in (await client.call_tool("list_variables", {})).content[0].text
            waiting.cancel()
            await asyncio.to_thread(until, lambda: chat.messages[-1].tool_calls[0].status == "cancelled")

    try:
        asyncio.run(call_and_give_up())
    finally:
        decided.set()
    assert sys.modules["__main__"].ran == []


def test_a_relay_ends_when_its_agent_is_killed_during_a_call(make_chat, agents):
    chat, decided = make_chat(tool_bot("Bot", "--no-http")), threading.Event()
    chat.post(run("1"), approve=lambda request: decided.wait(60))
    until(lambda: chat.messages[1:] and chat.messages[-1].tool_calls)
    agent = psutil.Process(agents.started()[0])
    (relay,) = agent.children()
    agent.kill()
    until(lambda: not is_running(relay.pid))
    decided.set()


def test_a_server_of_the_personas_that_its_agent_cannot_reach_is_named(make_chat):
    chat = make_chat(bot("Bot", "--no-http", mcp_servers=[{"name": "warehouse", "url": "http://127.0.0.1:1/mcp"}]))
    chat.ask("hello")
    assert "Bot cannot use the MCP server warehouse" in chat.export("chat.md").read_text()


SHORTAGE = """
import errno, os, resource, sys, threading
from pathlib import Path
resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

def use_them_up():
    held = []
    try:
        while True:
            held.append(os.dup(0))
    except OSError:
        threading.Timer(0.3, lambda: [os.close(each) for each in held]).start()
"""


def test_a_shortage_of_file_descriptors_during_a_call_only_delays_it(workspace, agents):
    steps = json.dumps([{"shell": "touch waiting"}, {"gate": "short"}, {"tool": "list_variables"}])
    done = in_a_script(
        f"""{SHORTAGE}
import time
chat = Chat(bot)
chat.ask({use("list_variables")!r})

def meanwhile():
    while not Path("waiting").exists():
        time.sleep(0.01)
    use_them_up()
    os.mkdir("short")

threading.Thread(target=meanwhile).start()
chat.ask('script {steps}', timeout=60)"""
    )
    assert ([result["isError"] for result in results(agents)], done.stderr) == ([False, False], "")


@pytest.mark.parametrize("module", ["mcp.server.lowlevel", "uvicorn.protocols.http.auto"])
def test_a_shortage_while_the_server_starts_does_not_lose_the_tools(workspace, agents, module):
    in_a_script(
        f"""import errno, sys
class Shortage:
    def find_spec(self, name, *_):
        if name == {module!r}:
            sys.meta_path.remove(self)
            raise OSError(errno.EMFILE, "Too many open files")
sys.meta_path.insert(0, Shortage())
Chat(bot).ask({use("list_variables")!r}, timeout=20)
assert not isinstance(sys.meta_path[0], Shortage)"""
    )
    assert "bot: Persona" in told(agents)


def test_debug_logging_shows_the_persons_use_of_a_library_and_not_ours(workspace):
    (workspace / "bank.csv").write_bytes("Zürich;2 €\n".encode("cp1252"))
    kernel = Kernel(workspace)
    try:
        kernel.run("import logging\nlogging.basicConfig(level=logging.DEBUG)")
        kernel.run("from matplotlib.figure import Figure\nfigure = Figure()\n_ = figure.subplots()")
        kernel.messages.clear()
        kernel.run("chat = Chat(tool_bot())\n_ = chat.ask(use('list_variables'), attach=['bank.csv', figure])")
        kernel.run("%%chat\nsay # Title\\n- a *list*")
        kernel.run("_ = chat.export('chat.html')")
        assert [output["content"]["text"] for output in kernel.outputs() if output["msg_type"] == "stream"] == []
        theirs = (
            "import asyncio, markdown_it\nmarkdown_it.MarkdownIt().render('a')\nasyncio.SelectorEventLoop().close()"
        )
        logged = "".join(output["text"] for output in kernel.run(theirs))
        assert "DEBUG:markdown_it" in logged
        assert "DEBUG:asyncio" in logged
    finally:
        kernel.close()


@pytest.mark.skipif(sys.version_info >= (3, 16), reason="There are no loop policies")
def test_agents_start_under_uvloops_policy_which_stays_in_place(workspace, agents):
    in_a_script(
        f"""import asyncio, uvloop
uvloop.install()
chat = Chat(bot, kernel="auto")
chat.ask({run("import asyncio; await asyncio.sleep(0, 'awaited')")!r})
assert isinstance(asyncio.new_event_loop(), uvloop.Loop)"""
    )
    assert told(agents) == "'awaited'"


def test_the_agent_is_told_which_python_the_kernel_is(make_chat, agents):
    make_chat(bot(env={"PATH": "/nowhere"})).ask("hello")
    (prompt,) = agents.prompts()
    assert f"Python {sys.version.split()[0]} at {sys.executable}" in prompt
    assert f"{sys.executable} -m pip install" in prompt or f"uv pip install --python {sys.executable}" in prompt
