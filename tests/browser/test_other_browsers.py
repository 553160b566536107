"""One short visit to real JupyterLab, in Firefox and in WebKit."""

import json
import secrets

import pytest
from selenium.webdriver import Keys

from tests.kernel.support import IMPORTS, run
from tests.support import other_browsers
from tests.support.lab import Notebook
from tests.support.saved import saved_texts, wait_until_saved
from tests.support.scripted import until

CHAT = f"{IMPORTS}\nrows = [1, 2, 3]\nchat = Chat(tool_bot()); chat"
PATIENCE = 90
FIND = """[...document.querySelector(".notebook-chat")?.shadowRoot.querySelectorAll(arg[0]) ?? []]
    .filter(node => !node.matches(":disabled, [aria-disabled=true]"))
    .findLast(node => (node.ariaLabel ?? node.textContent).trim() == arg[1])"""


class Page:
    """As much of Playwright's page as `Notebook` needs, and the chat's controls."""

    def __init__(self, browser):
        self.browser = browser
        browser.set_script_timeout(PATIENCE)
        browser.set_window_size(1280, 1000)

    def evaluate(self, function, argument=None):
        return self.browser.execute_script(f"return ({function})(arguments[0])", argument)

    def wait_for_function(self, expression, argument=None):
        return until(lambda: self.evaluate(f"arg => {expression}", argument), PATIENCE)

    def find(self, selector, name):
        """The last such element in the chat, once there is one that is ready for use."""
        return self.wait_for_function(FIND, [selector, name])

    def send(self, text):
        self.find("textarea", "Message").send_keys(text, Keys.ENTER)


@pytest.fixture(params=["firefox", "webkit"])
def page(request, tmp_path, monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    with getattr(other_browsers, request.param)(tmp_path) as browser:
        yield Page(browser)


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # in Selenium's own class for WebKitGTK
def test_send_stream_approve_undo_save_and_export(server, write_notebook, page, tmp_path):
    nb = Notebook(server, page, write_notebook(CHAT))
    page.browser.get(f"{server.url}/lab/workspaces/{secrets.token_hex(4)}?token={server.token}")
    page.wait_for_function("window.jupyterapp?.restored.then(() => !document.getElementById('jupyterlab-splash'))")
    nb.command("docmanager:open", path=nb.name)
    # Here the kernel's status may stay unknown until it is first used.
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext?.session?.kernel?.connectionStatus == 'connected'"
    )
    nb.run(0)
    page.find("h2", "Ask Bot about this notebook")

    page.send("gate go")
    page.find("p", "Before")
    nb.agents.open_gate("go")
    page.find("p", "Before after.")
    page.find("button", "Retry")

    page.send(run("rows.clear()"))
    approve = page.find("button", "Run")
    assert nb.value("rows") == [1, 2, 3]
    approve.click()
    undo = page.find("button", "Undo")
    assert nb.value("rows") == []
    undo.click()
    page.find("button", "Redo")
    assert nb.value("rows") == [1, 2, 3]

    wait_until_saved(nb, "Before after.")
    field = page.find("textarea", "Message")
    field.send_keys(Keys.CONTROL, "s")
    until(lambda: "Before after." in nb.path.read_text() and nb.path.read_text().endswith("}\n"))
    assert "Before after." in saved_texts(json.loads(nb.path.read_text()))

    field.send_keys("a slip")
    if page.browser.name == "firefox":
        field.send_keys(Keys.CONTROL, "z")
    else:  # WebKitGTK leaves that key to the browser around it, and this one binds it in no field of any page
        page.evaluate("() => document.execCommand('undo')")
    until(lambda: field.get_property("value") == "")

    page.find("button", "Chat menu").click()
    page.find("[role=menuitem]", "Export").click()
    page.find("button", "Markdown").click()
    until(lambda: any("Before after." in file.read_text() for file in tmp_path.rglob("*.md")))
    page.find("button", "Dock")
