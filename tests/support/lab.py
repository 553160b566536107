"""A real Jupyter server, and a notebook open in a real Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
from playwright.sync_api import expect

from tests.support.scripted import Agents, until

ROOT = Path(__file__).parents[2]
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]  # the first draws no window of its own
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FONT_CACHE = ROOT / ".work/matplotlib"  # tests/run fills it, which takes seconds
TIMEOUT_MS = 45_000

# Each test's kernel keeps our stores and settings inside the test's own folder.
STARTUP = """
import os
os.environ["JUPYTER_DATA_DIR"] = os.path.abspath(".data")
os.environ["JUPYTER_CONFIG_DIR"] = os.path.abspath(".config")
from notebook_chat import AgentError, Chat, Persona
from tests.support.scripted import bot, script, until, update
"""
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}

expect.set_options(timeout=TIMEOUT_MS)


def launch_chromium(playwright):
    """The system's if there is one, or else Playwright's own."""
    installed = filter(None, map(shutil.which, CHROMIUMS))
    found = os.getenv("CHROMIUM") or next(installed, None)
    return playwright.chromium.launch(executable_path=found, args=CHROMIUM_FLAGS)


def notebook_json(*sources, kernel="python3"):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    return {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": {"name": kernel, "display_name": kernel, "language": "python"}},
        "cells": [{**blank, "id": f"cell-{index}", "source": source} for index, source in enumerate(sources)],
    }


def kernel_environment(home):
    """Nothing of the machine's own: no keys, no agents, no Jupyter settings."""
    startup = home / ".ipython/profile_default/startup"
    startup.mkdir(parents=True, exist_ok=True)
    (startup / "test.py").write_text(STARTUP)
    env = {"HOME": str(home), "PATH": str(Path(sys.executable).parent), "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT)}
    return env | {"MPLCONFIGDIR": str(FONT_CACHE)}


class Server:
    """Serves both JupyterLab and Notebook 7."""

    def __init__(self, folder, python=sys.executable, env=None, settings=None, fork_kernels=True):
        self.root, self.home, self.token = folder / "root", folder / "home", secrets.token_hex()
        self.root.mkdir(parents=True)
        for plugin, values in {**SETTINGS, **(settings or {})}.items():
            file = self.home / ".jupyter/lab/user-settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(values))
        self.log = folder / "server.log"
        options = ["--allow-root", "--no-browser", "--ip=127.0.0.1", f"--port={20000 + secrets.randbelow(10000)}"]
        options += [f"--IdentityProvider.token={self.token}", "--LabApp.expose_app_in_browser=True"]
        options += ["--JupyterNotebookApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
        options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        manager = "ForkingManager" if fork_kernels else "Manager"
        options += [f"--MultiKernelManager.kernel_manager_class=tests.support.server_kernels.{manager}"]
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [python, "-m", "jupyterlab", *options],
                cwd=self.root,
                env=kernel_environment(self.home) | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.url = until(lambda: re.search(r"http://127\.0\.0\.1:\d+", self.log.read_text()), 120)[0]
        until(lambda: any(socket.status == psutil.CONN_LISTEN for socket in self.process.net_connections()))

    def add_kernel(self, name, python):
        folder = self.home / ".local/share/jupyter/kernels" / name
        folder.mkdir(parents=True, exist_ok=True)
        command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        (folder / "kernel.json").write_text(json.dumps({"argv": command, "display_name": name, "language": "python"}))

    def api(self, path, method="GET", body=None):
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/{path}?token={self.token}", data, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.loads(response.read() or "null")

    def end_kernels(self):
        for session in self.api("sessions"):
            self.api(f"sessions/{session['id']}", "DELETE")
        for kernel in self.api("kernels"):
            self.api(f"kernels/{kernel['id']}", "DELETE")

    def close(self):
        family = [self.process, *self.process.children(recursive=True)]
        self.process.terminate()
        for process in psutil.wait_procs(family, timeout=10)[1]:
            process.kill()


def new_page(browser, **options):
    """Each has cookies of its own, so the server takes it for another person."""
    permissions = ["clipboard-read", "clipboard-write"]
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, "permissions": permissions, **options})
    context.set_default_timeout(TIMEOUT_MS)
    return context.new_page()


def load_lab(page, server):
    page.goto(f"{server.url}/lab/workspaces/{secrets.token_hex(4)}?token={server.token}")
    page.wait_for_function("window.jupyterapp")
    page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
    page.wait_for_selector("#jupyterlab-splash", state="detached")


def json_expression(expression):
    return f"__import__('json').dumps(({expression}), default=str).encode().hex()"


def read_json_reply(reply):
    value = reply["user_expressions"]["value"]
    assert value["status"] == "ok", f"{value['ename']}: {value['evalue']}"
    return json.loads(bytes.fromhex(value["data"]["text/plain"].strip("'")))


class ChatView:
    """One rendered chat."""

    def __init__(self, root):
        self.root = root
        self.input = root.get_by_label("Message", exact=True)
        self.log = root.get_by_role("log")

    def send(self, text):
        self.input.fill(text)
        self.input.press("Enter")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def picker(self, name):
        return self.root.get_by_role("combobox", name=name, exact=True)

    def pick(self, picker, entry):
        self.picker(picker).click()
        self.root.get_by_role("option", name=entry).first.click()

    def menu(self, entry):
        self.button("Chat menu").click()
        self.root.get_by_role("menuitem", name=entry).click()


class Notebook:
    """A notebook in a page."""

    def __init__(self, server, page, path):
        self.server, self.page, self.path = server, page, path
        self.folder = path.parent
        self.agents = Agents(self.folder)

    @property
    def name(self):
        return self.path.relative_to(self.server.root).as_posix()

    def evaluate(self, body, argument=None):
        """Run JavaScript with `panel`, the notebook, and `arg` in scope."""
        function = f"async arg => {{ const panel = jupyterapp.shell.currentWidget; {body} }}"
        return self.page.evaluate(function, argument)

    def command(self, name, **arguments):
        self.evaluate("await jupyterapp.commands.execute(...arg)", [name, arguments])

    def open(self):
        self.command("docmanager:open", path=self.name)
        return self.wait_idle()

    def open_in_notebook7(self):
        self.page.goto(f"{self.server.url}/notebooks/{self.name}?token={self.server.token}")
        return self.wait_idle()

    def close(self):
        self.evaluate("for (const widget of [...jupyterapp.shell.widgets('main')]) widget.context && widget.dispose()")

    def wait_idle(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status == 'idle' && {kernel}.connectionStatus == 'connected'")
        return self

    def run(self, index, wait=True):
        self.evaluate(
            "panel.content.activeCellIndex = arg.index; panel.content.deselectAll();"
            "const done = jupyterapp.commands.execute('notebook:run-cell'); if (arg.wait) await done",
            {"index": index, "wait": wait},
        )

    def set_source(self, index, source):
        self.evaluate("panel.model.cells.get(arg[0]).sharedModel.setSource(arg[1])", [index, source])

    def value(self, expression):
        """The value of a Python expression in the kernel, by way of JSON."""
        reply = self.evaluate(
            "const kernel = panel.sessionContext.session.kernel;"
            "const request = {code: '', silent: true, user_expressions: {value: arg}};"
            "return (await kernel.requestExecute(request).done).content",
            json_expression(expression),
        )
        return read_json_reply(reply)

    def json(self):
        """The document as the browser has it."""
        return self.evaluate("return panel.model.toJSON()")

    def cell(self, index):
        return self.page.locator(".jp-Notebook:visible .jp-Cell").nth(index)

    def chat(self, index=0):
        view = ChatView(self.page.locator(".notebook-chat").nth(index))
        expect(view.input).to_be_visible()
        return view

    def save(self):
        self.evaluate("await panel.context.save()")
        return json.loads(self.path.read_text())

    def restart(self):
        self.evaluate("await panel.sessionContext.restartKernel()")
        self.wait_idle()

    def interrupt(self):
        self.evaluate("await panel.sessionContext.session.kernel.interrupt()")

    def reload(self):
        if "/notebooks/" in self.page.url:
            self.page.reload()
            self.wait_idle()
        else:
            load_lab(self.page, self.server)
            self.open()

    def set_theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {name}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
