"""A notebook in a page that stands in for VS Code or Colab. The kernel and the browser are real."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.lab import ChatView, json_expression, read_json_reply
from tests.support.scripted import Agents

# In a dark VS Code theme the --jp variables hold light values, and widgets get a white background.
VS_CODE_PAGE = """<!doctype html><style>
body { --jp-layout-color0: white; --jp-layout-color1: white; --jp-ui-font-color1: black; background: #1f1f1f;
  --vscode-editor-background: #1f1f1f; --vscode-editor-foreground: #ccc; --vscode-input-background: #313131 }
.cell-output-ipywidget-background { background: white !important }
</style><body data-vscode-theme-kind="vscode-dark">"""
# Its outputs are in one frame from another origin, as tall as the notebook. The editor clips that, and moves it.
EDITOR_PAGE = """<!doctype html><body style="margin:0; background:#181818">
<div id="editor" style="position:absolute; inset:100px 0 auto; height:600px; overflow:hidden">
<iframe sandbox="allow-scripts" srcdoc=""
  style="position:absolute; top:0; width:100%; height:12394px; border:0"></iframe></div>"""
COLAB_PAGE = "<!doctype html><script>window.google = {colab: {}}</script><body>"

COLAB_KERNEL = """
import json, sys, threading, types
colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
sys.modules["google"] = types.ModuleType("google")
colab._message = types.SimpleNamespace(blocking_request=lambda *_, **__: {"ipynb": json.load(open("analysis.ipynb"))})
dropped, session = [], get_ipython().kernel.session
def send(stream, message, *more, send=session.send, **options):
    kind = message if isinstance(message, str) else message["msg_type"]
    if threading.current_thread() is not threading.main_thread() and ("comm" in kind or "display" in kind):
        return dropped.append(kind)
    return send(stream, message, *more, **options)
session.send = send
"""


class FrontEnd:
    def __init__(self, server, page, path, host, kernel="python3"):
        self.server, self.path, self.host, self.kernel_name = server, path, host, kernel
        self.folder, self.agents, self.kernel = path.parent, Agents(path.parent), None
        html = COLAB_PAGE if host == "colab" else VS_CODE_PAGE
        self.page = self.enter(page)
        self.page.set_content(html)
        self.page.add_script_tag(path=Path(__file__).with_suffix(".js"))
        self.page.evaluate("host => { window.front = new FrontEnd(host) }", host)
        self.open()

    def enter(self, page):
        """Where the outputs are to be."""
        page.goto(f"{self.server.url}/login")  # any page of the server's, so that its websockets are in reach
        return page

    def open(self):
        """Read the notebook from disk, with a new kernel."""
        cells = json.loads(self.path.read_text())["cells"]
        for cell in cells if self.host == "colab" else ():
            cell["metadata"].setdefault("id", cell.pop("id", None))
        self.page.evaluate("([cells, path]) => front.load(cells, path)", [cells, str(self.path)])
        self.restart()

    def restart(self):
        if self.kernel:
            self.page.evaluate("front.socket.close()")  # so the kernel's last words are not heard
            self.server.api(f"kernels/{self.kernel}", "DELETE")
        self.kernel = self.server.api("kernels", "POST", {"name": self.kernel_name, "path": self.folder.name})["id"]
        address = (
            f"{self.server.url.replace('http', 'ws')}/api/kernels/{self.kernel}/channels?token={self.server.token}"
        )
        self.page.evaluate("address => front.connect(address)", address)
        self.execute(COLAB_KERNEL if self.host == "colab" else f"__vsc_ipynb_file__ = {str(self.path)!r}")

    def execute(self, code, **content):
        """Run code that belongs to no cell."""
        reply = self.page.evaluate("content => front.execute(content)", {"code": code, "silent": True, **content})
        assert reply["status"] == "ok", reply
        return reply

    def value(self, expression):
        return read_json_reply(self.execute("", user_expressions={"value": json_expression(expression)}))

    def run(self, index, wait=True):
        reply = self.page.evaluate(
            "([index, wait]) => { const done = front.run(index); return wait && done }", [index, wait]
        )
        assert not wait or reply["status"] == "ok", reply

    def chat(self, index=0):
        view = ChatView(self.page.locator(".notebook-chat").nth(index))
        expect(view.input).to_be_visible()
        return view

    def json(self):
        return json.loads(self.path.read_text()) | {"cells": self.page.evaluate("front.savedCells()")}

    def save(self):
        self.path.write_text(json.dumps(self.json()))


class FramedFrontEnd(FrontEnd):
    """As VS Code lays it out. `page` is the frame, and `editor` the page around it."""

    def enter(self, page):
        self.editor = super().enter(page)
        page.set_content(EDITOR_PAGE)
        return page.main_frame.child_frames[0]

    def scroll_to(self, pixels):
        self.editor.evaluate("pixels => { document.querySelector('iframe').style.top = `${-pixels}px` }", pixels)
