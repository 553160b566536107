"""What is said reaches the agent, the notebook and the exports as it was meant, and nothing else does."""

import json
import os
import sys
from html import unescape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from notebook_chat import AgentError, Persona
from notebook_chat.conversation.messages import Message
from notebook_chat.conversation.parts import Diff, Html, ToolCall
from notebook_chat.storage import pages
from notebook_chat.storage.record import MIME, Conversation, Record
from tests.support.scripted import bot, script, update


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("@Bot's answer is wrong", "@Bot's answer is wrong"),
        ("@Bot:\n    x = 1\n    y = 2", "    x = 1\n    y = 2"),
    ],
)
def test_taking_the_address_off_leaves_the_message_whole(make_chat, agents, typed, sent):
    make_chat(bot(), kernel="off").ask(typed)
    assert agents.prompts() == [sent]


def test_a_persona_is_not_told_its_own_command_but_others_are_told_what_only_looks_like_one(make_chat, agents):
    chat = make_chat(bot("Ada"), bot("Bo"))
    for text in ("@Ada hello", "/tmp is full", "@Ada /compact", "@Ada next", "@Bo hello"):
        chat.ask(text)
    assert agents.prompts("Ada")[-1] == "next"
    assert 'role="person">\n/tmp is full' in agents.prompts("Bo")[0]


def test_a_persona_is_told_what_its_namesake_said_on_another_machine(make_chat, agents, workspace):
    mine, theirs = make_chat(bot()), make_chat(bot())
    mine.ask("say one")
    theirs.load(mine.export(workspace / "chat.json"))
    theirs.ask(script(update("agent_message_chunk", content={"type": "text", "text": "early"})))
    mine.ask("say two")
    theirs.ask("late")
    mine.load(theirs.export(workspace / "chat.json"))
    shared = mine.ask("go on").shared
    assert (shared.count, "\nearly\n" in shared.text, "Echo: late" in shared.text) == (4, True, True)


def test_a_slash_command_with_attachments_is_refused_before_anything_is_sent(make_chat, agents):
    chat = make_chat(bot())
    with pytest.raises(ValueError, match="A slash command goes alone"):
        chat.ask("/review", attach="some notes")
    assert (agents.prompts(), chat.messages) == ([], [])


def test_a_persons_words_are_not_read_as_markdown_in_an_export(make_chat, workspace):
    lines = ["# totals", "a*2 + b*3 in __init__", "- 5", "1. first", "> 3", "===", "    indented"]
    chat = make_chat(bot())
    chat.ask("\n".join([*lines, "say done"]))
    html = MarkdownIt("commonmark").render(chat.export(workspace / "chat.md").read_text())
    assert "\n".join(lines) in unescape(html).replace("<br />", "").replace("\xa0", " ")


def test_a_cost_too_small_to_show_is_not_exported_as_nothing(make_chat, workspace):
    chat = make_chat(bot())
    chat.ask(script({"cost": 0.00002}))
    assert "&lt;$0.0001" in chat.export(workspace / "chat.html").read_text()


def test_the_notebook_holds_no_output_that_its_transcript_does_not_show():
    old = "".join(f"line{number}x\n" for number in range(40))
    new = old.replace("line8x", "eight").replace("line30x", "thirty")
    output = [Diff(path=".env", old=old, new=new), Html(html="<td>line99x</td>", text="<Styler>")]
    message = Message(role="persona", parts=[ToolCall(title="Edit", output=output)])
    saved = pages.bundle(Record(id="a", key="k", conversation=Conversation(), messages=[pages.bounded(message)]))
    held = {word for number in range(100) if (word := f"line{number}x") in json.dumps(saved[MIME])}
    assert held == {word for word in held if word in saved["text/html"]} >= {"line8x", "line30x"}


def test_no_env_value_is_kept_with_an_error_whatever_its_name(make_chat, workspace):
    command = [sys.executable, "-c", "import os, sys; sys.exit('cannot reach ' + os.environ['WAREHOUSE'])"]
    chat = make_chat(Persona("Odd", command=command, env={"WAREHOUSE": "db://ada:hunter2@db"}))
    with pytest.raises(AgentError, match="cannot reach"):
        chat.ask("hello")
    assert "hunter2" not in chat.export(workspace / "chat.json").read_text()


def test_an_mcp_servers_command_is_sent_as_an_absolute_path(make_chat, agents, monkeypatch):
    python = Path(sys.executable)
    monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    make_chat(bot(mcp_servers=[{"name": "docs", "command": python.name}]), kernel="off").ask("hello")
    assert agents.received("session/new")[0]["params"]["mcpServers"][0]["command"] == str(python)


def test_an_agent_behind_a_proxy_reaches_the_kernel_directly(make_chat, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    monkeypatch.setenv("no_proxy", "own.invalid")
    check = "from urllib.request import proxy_bypass as b; exit(f\"direct: {b('127.0.0.1:1')} {b('own.invalid')}\")"
    with pytest.raises(AgentError, match="direct: True True"):
        make_chat(Persona("Odd", command=[sys.executable, "-c", check])).ask("hello")
