"""What agents may reach at each level of access, from a plain script."""

import json
import logging
import socket
import sys
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pandas as pd
import polars as pl
import pytest

from notebook_chat.demo.mcp_client import McpClient
from tests.kernel.support import results, run, told, tool, tool_bot, use, yes
from tests.support.scripted import script, until

SECRET = "hunter2"


class Telling:
    def __repr__(self):
        return SECRET

    @property
    def shape(self):
        raise ValueError(SECRET)


class TellingFrame(pd.DataFrame):
    @property
    def dtypes(self):
        raise ValueError(SECRET)


def secrets():
    return {
        "text": SECRET,
        "number": 8675309,
        "keyed": {SECRET: 1, "other": SECRET},
        "listed": [SECRET, {SECRET}],
        "frame": pd.DataFrame({"who": pd.Categorical([SECRET])}, index=[SECRET]),
        "row": pd.Series([1], index=[SECRET], name=SECRET),
        "sparse": pd.Series(pd.arrays.SparseArray([1], fill_value=8675309)),
        "enum": pl.DataFrame({"who": pl.Series([[SECRET]], dtype=pl.List(pl.Enum([SECRET])))}),
        "plan": pl.LazyFrame({"who": ["x"]}).filter(pl.col("who") == SECRET).select(SECRET),
        "telling": Telling(),
        "broken": TellingFrame({"a": [1]}),
        "function": lambda password=SECRET: None,
        "error": ValueError(SECRET),
    }


def server_of(agents, name=None):
    return agents.received("session/new", name)[-1]["params"]["mcpServers"][0]


@pytest.mark.parametrize("access", ["ask", "schema"])
def test_no_value_reaches_an_agent_unapproved(make_chat, agents, define, access):
    names = secrets()
    define(**names)
    steps = [tool("list_variables"), tool("run_python", code="text"), tool("inspect_variable", name="keyed['other']")]
    steps += [tool("inspect_variable", name=name, values=values) for name in names for values in (False, True)]
    chat = make_chat(tool_bot(), kernel=access)
    reply = chat.ask(" ".join(f"#{name}" for name in names) + "\n" + script(*steps))
    assert len(results(agents)) == len(reply.tool_calls) == len(steps)
    assert [chip.label for chip in chat.messages[0].attachments] == list(names)
    everything = json.dumps([agents.log(), results(agents)])
    assert "who: category" in everything
    assert SECRET not in everything
    assert "8675309" not in everything


def test_an_approved_call_asks_once_and_a_rejected_one_does_nothing(make_chat, agents, define):
    define(seen=[], sales=pd.DataFrame({"amount": [1204.5, None]}))
    chat, asked = make_chat(tool_bot()), []
    reply = chat.ask(run("seen.append(1); print('hi'); len(seen)"), approve=lambda request: not asked.append(request))
    assert [(request.kind, request.input) for request in asked] == [
        ("execute", "seen.append(1); print('hi'); len(seen)")
    ]
    assert (told(agents), reply.tool_calls[0].status) == ("hi\n1", "completed")

    (card,) = chat.ask(run("seen.append(2)"), approve=lambda request: False).tool_calls
    assert (card.approval.state, sys.modules["__main__"].seen) == ("rejected", [1])
    assert results(agents)[-1]["isError"]

    chat.ask(use("inspect_variable", name="sales", values=True), approve=yes)
    assert "1204.5" in told(agents)
    assert "1 missing" in told(agents)


def test_schema_access_is_not_widened_by_approval_and_auto_needs_none(make_chat, agents):
    make_chat(tool_bot(), kernel="schema").ask(run("6 * 7"), approve=yes)
    assert 'kernel="schema"' in told(agents)
    assert make_chat(tool_bot(), kernel="auto").ask(run("6 * 7")).tool_calls[0].approval is None
    assert results(agents)[-1]["content"][0]["text"] == "Output:\n42"  # never bare JSON


def test_with_the_kernel_off_nothing_is_served_or_attached(make_chat, agents, define):
    define(sales=[1])
    make_chat(tool_bot(), kernel="off").ask("look at #sales")
    assert agents.received("session/new")[0]["params"]["mcpServers"] == []
    assert agents.prompts() == ["look at #sales"]


def test_each_persona_has_a_token_and_the_port_closes_with_the_chat(make_chat, agents):
    chat = make_chat(tool_bot("One"), tool_bot("Two"))
    replies = chat.ask_all(use("list_variables"))
    assert [len(reply.tool_calls) for reply in replies] == [1, 1]
    one, two = server_of(agents, "One"), server_of(agents, "Two")
    assert one["headers"] != two["headers"]
    address = urlsplit(one["url"])
    assert address.hostname == "127.0.0.1"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        with pytest.raises(urllib.error.HTTPError, match="401"):
            opener.open(urllib.request.Request(one["url"], b"{}", headers))
    own = {header["name"]: header["value"] for header in one["headers"]} | {"Content-Type": "application/json"}
    with pytest.raises(urllib.error.HTTPError, match="403"):  # as MCP requires of a request from a web page
        opener.open(urllib.request.Request(one["url"], b"{}", own | {"Origin": "http://page.invalid"}))
    chat.close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address.hostname, address.port))


def test_wrong_calls_are_told_how_to_fix(make_chat, agents, define):
    define(sales=[])
    steps = [tool("inspect_variable", name="sale"), tool("run_python"), tool("nonesuch"), tool("read_notebook")]
    make_chat(tool_bot(), kernel="auto").ask(script(*steps))
    said = [result["content"][0]["text"] for result in results(agents) if result["isError"]]
    for text, fix in zip(said, ["Did you mean 'sales'", "code: Field required", "run_python", "script"], strict=True):
        assert fix in text


def test_serving_leaves_the_users_logging_alone(make_chat, caplog):
    caplog.set_level(logging.DEBUG)
    handlers = list(logging.root.handlers)
    make_chat(tool_bot()).ask(use("list_variables"))
    assert logging.root.handlers == handlers
    assert [record for record in caplog.records if record.name.startswith(("mcp", "uvicorn", "sse"))] == []


def test_where_cells_cannot_be_changed_the_code_is_offered(make_chat, agents):
    reply = make_chat(tool_bot()).ask(use("insert_cell", source="x = '```'", run=True))
    assert "````python\nx = '```'\n````" in reply.text
    assert "nothing was changed" in told(agents)


def test_where_cells_cannot_be_changed_none_is_moved_or_deleted(make_chat, agents):
    chat = make_chat(tool_bot())
    for prompt in (use("move_cell", cell_id="1", after=""), use("delete_cell", cell_id="1")):
        assert chat.ask(prompt).changes == []
        assert "Cells cannot be changed in this editor, so nothing was done" in told(agents)


def test_a_personas_own_server_is_reached_beside_ours(make_chat, agents, workspace):
    (workspace / "docs.py").write_text(
        "import os\nfrom mcp.server import MCPServer\nserver = MCPServer('docs')\n"
        "@server.tool()\ndef look_up(word: str) -> str:\n    return word + os.environ['SUFFIX']\nserver.run()\n"
    )
    docs = {"name": "docs", "command": sys.executable, "args": ["docs.py"], "env": {"SUFFIX": " is a join"}}
    steps = [tool("look_up", word="merge") | {"server": "docs"}, tool("list_variables")]
    assert "merge is a join" in make_chat(tool_bot(mcp_servers=[docs])).ask(script(*steps)).text
    assert [result["isError"] for result in results(agents)] == [False, False]


def test_a_timeout_interrupts_the_code_and_await_works_in_a_script(make_chat, agents):
    chat = make_chat(tool_bot(), kernel="auto")
    chat.ask(run("import asyncio\nawait asyncio.sleep(0, 'awaited')"))
    assert told(agents) == "'awaited'"
    with pytest.raises(TimeoutError):
        chat.ask(run("while True: pass"), timeout=1)
    chat.ask(run("1 + 1"))
    assert told(agents) == "2"


def test_an_approval_is_withdrawn_when_the_agent_gives_up_on_the_call(make_chat, agents, define):
    define(ran=[])
    chat, decided = make_chat(tool_bot()), threading.Event()
    chat.post("hang", approve=lambda request: decided.wait(60))
    until(agents.prompts)
    client = McpClient(server_of(agents))
    with ThreadPoolExecutor() as pool:
        pool.submit(client.call, "run_python", {"code": "ran.append(1)"})
        (card,) = until(lambda: [call for call in chat.messages[-1].tool_calls if call.approval])
        client.notify("notifications/cancelled", {"requestId": 2})
        until(lambda: card.status == "cancelled")
        decided.set()
        chat.close()
    assert (card.approval.state, card.note, sys.modules["__main__"].ran) == ("cancelled", "Bot stopped waiting", [])
