"""A kernel that starts in milliseconds: a forked process, in which `Chat` meets a stand-in for JupyterLab.

Run as a script, it forks one for each connection. The stores, the files and the kills are real.
"""

import time

CLOCK = {"offset": 0.0, "real": time.time}
time.time = lambda: CLOCK["real"]() + CLOCK["offset"]  # before anything takes hold of the real one

# ruff: noqa: E402
import itertools
import json
import os
import signal
import sys
import traceback
from concurrent.futures import Future
from multiprocessing.connection import Listener
from types import SimpleNamespace
from unittest.mock import Mock

import psutil

from notebook_chat import Chat, Persona, background, heavy
from notebook_chat.agents.launcher import Launcher
from notebook_chat.conversation.parts import Text
from notebook_chat.hosts import host, outputs, widget
from notebook_chat.storage import notebook_file
from notebook_chat.tools.kernel_tools import KernelTools
from tests.engine.stage import FakeSession
from tests.support.saved import MIME


class Session(FakeSession):
    async def prompt(self, blocks, reply):
        reply.write(Text, "Noted.")
        reply.message.stop_reason = "end_turn"


class Kernel:
    def __init__(self, path, label):
        self.label, self.chats, self.request, self.numbers = label, {}, {}, itertools.count(1)
        self.answers = {}
        self.document = self.shown_path = self.running = None
        kernel = SimpleNamespace(get_parent=lambda: self.request, session=Mock(pid=os.getpid()), iopub_socket=None)
        shell = Mock(kernel=kernel, user_ns={"__session__": path}, starting_dir=os.path.dirname(path))
        shell.history_manager, shell.display_trap._nested_level = None, 0
        host.shell, widget.display, outputs.display = lambda: shell, Mock(), self.display
        notebook_file.CLOCK_SLACK_SECONDS = CLOCK["real"]() - psutil.Process().create_time()
        heavy._loaded.update(["acp", "mcp"])
        KernelTools.servers_for, Launcher.start = lambda *_: [], self.start_agent

    async def start_agent(self, request):
        return Session(request, f"{self.label}-{os.getpid()}-{next(self.numbers)}")

    def display(self, data, metadata, **_):
        self.running["outputs"] = [{"output_type": "display_data", "data": data, "metadata": metadata}]

    # What js/src/hosts does.

    def carry_out(self, chat, event):
        if event["type"] == "outcome" and event["id"] in self.answers:
            self.answers.pop(event["id"]).set_result(event)
        elif event["type"] == "call":
            request, cells = event["request"], self.document["cells"]
            result = {"record": None}
            if request["type"] == "list_cells":
                result = {"cells": cells}
            elif request["type"] == "save":
                result = self.write_page(request)
            self.send(chat, "answer_call", call=event["call"], result=result)

    def write_page(self, page):
        headers = {k: v for k, v in self.document["metadata"].items() if v["id"] != page["id"]} | page["metadata"]
        self.document["metadata"] = {key: header for key, header in headers.items() if header}
        for cell in self.document["cells"]:
            if cell["id"] == page["cell"]:
                cell["metadata"]["notebook_chat"] = [page["id"]]
            first = cell["outputs"][0] if cell["outputs"] else None
            if first and first["metadata"]["notebook_chat"]["anchor"] == page["anchor"]:
                cell["outputs"][page["page"] : page["page"] + 1] = [first | {"data": {MIME: page["data"][MIME]}}]
                del cell["outputs"][page["count"] :]
        return {"path": self.shown_path}

    def send(self, chat, kind, number=None, **fields):
        envelope = {"view": "v", "id": number or next(self.numbers), "person_id": "p", "person_name": "Pat"}
        background.soon(chat._display.commands.receive, envelope | {"command": {"type": kind, **fields}})

    def command(self, chat, kind, **fields):
        number = next(self.numbers)
        answer = self.answers[number] = Future()
        self.send(chat, kind, number, **fields)
        done = answer.result(30)
        assert done["error"] is None, done["error"]
        return done["result"]

    def come_to_rest(self):
        async def save(room):
            await room.stores.restored()
            await room.autosave.journal.write()
            await room.autosave.output._write()

        self.chats = {
            cell: chat for cell, chat in self.chats.items() if not (chat._room.closed or chat._display.retired)
        }
        for chat in self.chats.values():
            background.submit(save(chat._room)).result(30)

    # What the test can ask for.

    def run(self, cell_id, name, deleted):
        self.running = next(cell for cell in self.document["cells"] if cell["id"] == cell_id)
        metadata = self.running["metadata"] | {"cellId": cell_id, "deletedCells": deleted}
        header = {"msg_type": "execute_request", "msg_id": str(next(self.numbers))}
        self.request = {"header": header, "metadata": metadata, "content": {"code": self.running["source"]}}
        chat = self.chats[cell_id] = Chat(Persona("Bot", command=["unused"]), name=name)
        chat.send = lambda event: self.carry_out(chat, event)
        chat._ipython_display_()
        self.command(chat, "hello", notebook=self.shown_path)

    def talk(self, cell_id, text):
        chat = self.chats[cell_id]
        chat.ask(text)
        chat.title = text
        chat._caller.do(lambda: chat._room.store.update(grants=[f"run:{self.label}"]))

    def do(self, cell_id, kind, fields):
        return self.command(self.chats[cell_id], kind, **fields)

    def tell_of_file(self):
        for chat in self.chats.values():
            self.command(chat, "notebook_changed", notebook=self.shown_path)

    def close(self):
        for chat in self.chats.values():
            chat.close()

    def look(self, cell_id):
        chat, room = self.chats[cell_id], self.chats[cell_id]._room
        entries = (
            self.command(chat, "list_history")["entries"] + self.command(chat, "search_history", query="")["entries"]
        )
        records = [
            json.loads(self.command(chat, "export", format="json", entry=entry["id"])["text"]) for entry in entries
        ]
        said = [[m["parts"][0]["text"] for m in record["messages"] if m["role"] == "person"] for record in records]
        state = room.store.state
        return {
            "id": state.id,
            "conversation": state.conversation.id,
            "journal": room.stores.place.home.journal,
            "said": [message.text for message in chat.messages if message.role == "person"],
            "title": chat.title,
            "history": [entry | {"said": texts} for entry, texts in zip(entries, said, strict=True)],
            "consents": [*state.grants, *(each.session_id for each in state.sessions.values() if each.session_id)],
            "offers": room.banners.shows("likely"),
            "errors": [banner.text for banner in room.banners.all if banner.level != "info"],
        }


def serve(connection):
    path, label, data = connection.recv()
    os.environ.update(JUPYTER_DATA_DIR=data, JUPYTER_CONFIG_DIR=data)
    kernel = Kernel(path, label)
    connection.send(os.getpid())
    while True:
        method, arguments, kernel.document, kernel.shown_path, CLOCK["offset"] = connection.recv()
        try:
            result, error = getattr(kernel, method)(*arguments), None
            kernel.come_to_rest()
        except Exception:
            result, error = None, traceback.format_exc()
        connection.send((result, error, kernel.document, list(kernel.chats)))


if __name__ == "__main__":
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with Listener(sys.argv[1]) as listener:
        print("ready", flush=True)
        while accepted := listener.accept():
            if os.fork() == 0:
                try:
                    serve(accepted)
                finally:
                    os._exit(0)
            accepted.close()
