"""A notebook's file, its open document and its kernel, and what a person does to them."""

import copy
import json
import os
import signal
import uuid
from multiprocessing.connection import Client

from tests.support.saved import MIME
from tests.support.scripted import is_running, until


def new_cell(name=None):
    cell = {"cell_type": "code", "id": str(uuid.uuid4()), "metadata": {}, "outputs": []}
    return named(cell | {"source": "chat = Chat()"}, name)


def named(cell, name):
    lines = [line for line in cell["source"].splitlines() if "Chat(" not in line]
    cell["source"] = "\n".join([*lines, f"chat = Chat({f'name={name!r}' if name else ''})"])
    return cell


def name_of(cell):
    return cell["source"].split("'")[1] if "'" in cell["source"] else None


def said_in(cell):
    messages = [message for output in cell["outputs"] for message in output["data"].get(MIME, {}).get("messages", [])]
    return [message["parts"][0]["text"] for message in messages if message["role"] == "person"]


class Notebook:
    def __init__(self, world, path, document):
        self.world, self.path, self.document = world, path, document
        self.label = uuid.uuid4().hex[:8]  # stays through renames
        self.connection = self.pid = self.saved = None
        self.open_cells, self.deleted_cells = [], []

    @property
    def cells(self):
        return self.document["cells"]

    def start(self):
        if self.connection is None:
            self.connection = Client(self.world.address)
            self.connection.send((str(self.path), self.label, str(self.world.data)))
            self.pid = self.connection.recv()

    def ask(self, method, *arguments):
        self.start()
        shown = str(self.path.relative_to(self.world.root))
        self.connection.send((method, arguments, self.document, shown, self.world.clock))
        result, error, self.document, self.open_cells = self.connection.recv()
        assert error is None, error
        return result

    def run(self, cell):
        deleted, self.deleted_cells = self.deleted_cells, []
        self.ask("run", cell["id"], name_of(cell), deleted)

    def stop(self, *, kill=False):
        if self.connection:
            if not kill:
                self.ask("close")
            os.kill(self.pid, signal.SIGKILL)
            until(lambda: not is_running(self.pid))
            self.connection.close()
            self.connection, self.open_cells = None, []

    def save(self):
        self.saved = json.dumps(self.document)
        self.path.write_text(self.saved)
        self.tell_of_file()

    def tell_of_file(self):
        if self.connection:
            self.ask("tell_of_file")

    def revert(self):
        self.document = json.loads(self.saved)

    def remove(self, cell):
        self.cells.remove(cell)
        self.deleted_cells.append(cell["id"])

    def paste(self, cell):
        self.cells.append(pasted := copy.deepcopy(cell) | {"id": str(uuid.uuid4())})
        return pasted
