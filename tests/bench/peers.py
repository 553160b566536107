"""The chats that are compared, and how each is opened and addressed."""

import json
import sys
import time

from .agent import old_message
from .harness import WORK


class Peer:
    python = sys.executable
    may_fall_behind = False  # whether a stream that is not all shown within the limit still gives figures
    selector = ""  # of the input

    def __init__(self, lab):
        self.lab = lab
        self.input = lab.page.locator(self.selector).first

    def prepare(self, messages):
        """What is not timed, for a chat that already has this many messages."""
        raise NotImplementedError

    def open(self):
        self.lab.notebook.run(1, wait=False)

    def choose_agent(self):
        pass

    def enter(self, prompt, tag):
        self.lab.watch(tag)
        self.input.fill(prompt)
        self.input.press("Enter")

    def stream(self, count, rate, tag):
        """Returns the markers seen, each with its time, and the time of Enter."""
        self.enter(f"stream {count} {rate} {tag}", tag)
        seen = self.lab.wait_for_marker(count - 1)
        shown = seen[-1][0] + 1 if seen else 0
        assert shown == count or (shown and self.may_fall_behind), f"only {shown} of {count} chunks were shown"
        return seen, self.lab.probe("enter")

    def first_chunk_ms(self, tag):
        seen, enter = self.stream(1, 0, tag)
        self.lab.pause(0.6)
        return seen[0][1] - enter


class JupyterAI(Peer):
    python = WORK / "jupyter-ai/bin/python"
    may_fall_behind = True
    selector = ".jp-chat-input-container textarea[role=combobox]"

    def prepare(self, messages):
        names = ["Ann", "Bot"]
        users = {name: {"username": name, "name": name, "display_name": name, "bot": name == "Bot"} for name in names}
        common = {"type": "msg", "raw_time": False}
        old = [
            {**common, "id": f"m{index}", "body": old_message(index), "sender": names[index % 2], "time": 1.7e9 + index}
            for index in range(messages)
        ]
        (self.lab.server.root / "c.chat").write_text(json.dumps({"users": users, "messages": old}))

    def open(self):
        self.lab.page.evaluate("() => { jupyterapp.commands.execute('docmanager:open', {path: 'c.chat'}) }")

    def choose_agent(self):
        self.lab.page.click(".jp-jai-personaControls-persona-btn")
        self.lab.page.get_by_role("menuitem", name="Claude").click()

    def begin_with_cells(self, cells):
        """The chat stands beside the notebook, so that both are drawn."""
        self.path = self.lab.open("pass", "pass", more=cells).name
        self.prepare(0)
        self.lab.notebook.command("docmanager:open", path="c.chat", options={"mode": "split-right"})
        self.input.wait_for()
        self.lab.pause(2.5)
        self.choose_agent()

    def ways_to_find(self, text):
        """It has no search."""
        return [("read_notebook", {"file_path": self.path}), ("read_notebook_cells", {"notebook_path": self.path})]

    def ways_to_read(self, cell):
        return [
            ("read_cell", {"file_path": self.path, "cell_id": cell}),
            ("read_notebook_cells", {"notebook_path": self.path, "specific_cell_id": cell}),
        ]

    def edit(self, cell, source, old, new):
        return "edit_cell", {"file_path": self.path, "cell_id": cell, "content": source.replace(old, new)}

    def run(self, cell):
        return "run_cell", {"file_path": self.path, "cell_id": cell}


class Floor(Peer):
    selector = ".jp-OutputArea textarea"

    def prepare(self, messages):
        self.lab.open("from tests.bench.floor import Bare", f"Bare({messages})")


class NotebookChat(Peer):
    selector = '.jp-OutputArea [aria-label="Message"]'
    setup = (
        "from notebook_chat import Chat, Persona; from tests.bench import in_kernel\n"
        "bot = Persona('Bot', command=['claude-agent-acp'])"
    )
    show = "Chat(bot, name='bench')"

    def prepare(self, messages):
        """An old chat is made by talking, saved with the notebook, and opened in a new kernel."""
        self.lab.open(self.setup, self.show, f"chat = {self.show}; display(chat); in_kernel.talk(chat, {messages})")
        if messages:
            self.fill_and_restart(messages)

    def fill_and_restart(self, messages):
        lab = self.lab
        lab.run(2)
        self.wait_until_saved(f"zh{messages - 1:05}", cell=2)
        lab.notebook.evaluate("await panel.context.save()")
        self.restart()

    def restart(self):
        lab = self.lab
        lab.notebook.restart()
        lab.pause(1)
        lab.notebook.command("notebook:clear-all-cell-outputs")
        lab.run(0)
        lab.log.unlink(missing_ok=True)

    def is_saved(self, marker, cell=1):
        """Whether the open notebook's copy of the chat has caught up with this marker."""
        return self.lab.notebook.evaluate(
            "const { outputs } = panel.model.cells.get(arg.cell);"
            "return Boolean(outputs.get(outputs.length - 1).data['text/html']?.includes(arg.marker))",
            {"marker": marker, "cell": cell},
        )

    def wait_until_saved(self, marker, cell=1):
        deadline = time.time() + self.lab.limit
        while not self.is_saved(marker, cell):
            assert time.time() < deadline, "the chat was never saved into the notebook"
            self.lab.pause(0.25)

    def begin(self, arguments="bot", *cells, more=()):
        """A new notebook that shows `chat`. The other cells are numbered from 2."""
        notebook = self.lab.open(self.setup, f"chat = Chat({arguments}); chat", *cells, more=more)
        self.lab.run(1)
        self.input.wait_for()
        return notebook

    def begin_with_cells(self, cells):
        self.begin("bot, kernel='auto'", more=cells)

    def ways_to_find(self, text):
        return [("read_notebook", {"search": text})]

    def ways_to_read(self, cell):
        return [("read_notebook", {"cell_id": cell})]

    def edit(self, cell, source, old, new):
        return "edit_cell", {"cell_id": cell, "old_text": old, "new_text": new}

    def run(self, cell):
        return "run_cell", {"cell_id": cell}


class Docked(NotebookChat):
    selector = '.jp-NotebookPanel > .notebook-chat [aria-label="Message"]'
    show = "Chat(bot, name='bench', dock=True)"


US, DOCKED = "notebook-chat", "docked"
PEERS = {US: NotebookChat, DOCKED: Docked, "floor": Floor, "jupyter-ai": JupyterAI}
