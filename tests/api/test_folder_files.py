"""A reply shows pictures and opens files from the agent's folder, and from nowhere else."""

import base64
import json
import os

import pytest

from notebook_chat.storage import pages
from tests.api.viewer import begin, do
from tests.support.scripted import bot, script, until, update

PNG = b"\x89PNG\r\n\x1a\n"


def encoded(content):
    return base64.b64encode(content).decode()


@pytest.fixture
def folder(workspace):
    (folder := workspace / "project").mkdir()
    (folder / "my sales.png").write_bytes(PNG + b"first")
    (folder / "clean.csv").write_text("a,b")
    (folder / "key.png").write_text("hunter2")
    (workspace / "private.png").write_bytes(PNG + b"private")
    (folder / "link.png").symlink_to(workspace / "private.png")
    (folder / "up").symlink_to(workspace)
    os.mkfifo(folder / "pipe.png")
    for name, size in {"large.png": 200_000, "huge.png": 30_000_000}.items():
        (folder / name).write_bytes(PNG)
        os.truncate(folder / name, size)
    return folder


def test_a_reply_keeps_the_pictures_that_it_showed(make_chat, workspace, folder, agents):
    chat = make_chat(bot(), bot("Other"), cwd=folder)
    others = f"../private.png {workspace}/private.png link.png up/private.png key.png pipe.png huge.png a%00.png"
    text = "![Sales](my%20sales.png) ![](large.png) " + " ".join(f"![]({name})" for name in others.split())
    reply = chat.ask(script({"say": text}), to="Bot")
    assert reply.parts[0].pictures.keys() == {"my%20sales.png", "large.png"}
    assert pages.bounded(reply).parts[0].pictures.keys() == {"my%20sales.png"}

    (folder / "my sales.png").write_bytes(PNG + b"second")
    for name in ("chat.html", "chat.md", "chat.ipynb"):
        assert f"data:image/png;base64,{encoded(PNG + b'first')}" in chat.export(workspace / name).read_text()
    chat.ask("hello", to="Other")
    assert encoded(PNG)[:8] not in json.dumps(agents.log())

    record = json.loads(chat.export(file := workspace / "chat.json").read_text())
    del record["messages"][1]["parts"][0]["pictures"]
    file.write_text(json.dumps(record))
    (imported := make_chat(cwd=folder, name="imported")).load(file)
    assert "data:image" not in imported.export(workspace / "chat.html").read_text()


def test_a_picture_shows_while_the_turn_goes_on(make_chat, folder, agents):
    chat = make_chat(bot(), cwd=folder)
    steps = [{"say": f"![](<{folder}/my sales.png>)"}, update("tool_call", toolCallId="a", title="Run"), {"gate": "go"}]
    do(chat, "send", text=script(*steps))
    until(lambda: any(getattr(part, "pictures", None) for message in chat.messages for part in message.parts))
    assert chat.busy
    agents.open_gate("go")


def test_a_link_opens_only_a_file_in_the_folder(make_chat, workspace, folder):
    chat = make_chat(bot(), cwd=folder)

    def outcome(address):
        return begin(chat, "open_file", address=address, in_jupyter=False)()

    for address in ("clean.csv", "./clean.csv:12", f"file://{folder}/clean.csv#L3", "up/../clean.csv"):
        assert do(chat, "open_file", address=address, in_jupyter=False).data == encoded(b"a,b")
    for address in ("../private.png", "%2e%2e/private.png", "link.png", "up/private.png", f"{workspace}/private.png"):
        assert "outside the agent's folder" in outcome(address).error
    for address in ("gone.csv", "pipe.png", ".", "x" * 5000):
        assert "There is no file" in outcome(address).error
    assert "over 25.0 MB" in outcome("huge.png").error
