"""The browser runs a cell for the chat as it does for the person."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_live_kernel import CHAT, started

SLOW = """
shown = display('early', display_id=True)
until(lambda: os.path.exists('go'))
shown.update('late')
asked_for = get_ipython().get_parent()['metadata']['cellId']
"""


@pytest.mark.parametrize("private_api", [True, False])
def test_a_cell_shows_that_it_runs_and_gets_live_output_and_a_count(notebook, private_api):
    nb, chat = started(notebook, CHAT)
    cell_class = "panel.content.widgets[0].constructor"
    nb.evaluate(f"window.realExecute = {cell_class}.execute; window.executed = 0")
    counted = "(...given) => (window.executed++, realExecute(...given))"
    nb.evaluate(f"{cell_class}.execute = {counted if private_api else 'undefined'}")
    try:
        chat.send("say ```python" + SLOW.replace("\n", r"\n") + "```")
        chat.button("Run").click()
        expect(nb.cell(1).locator(".jp-OutputArea")).to_have_text("'early'")
        expect(nb.cell(1).locator(".jp-InputPrompt")).to_have_text("[*]:")
        (nb.folder / "go").touch()
        expect(nb.cell(1).locator(".jp-InputPrompt")).to_have_text("[2]:")
        expect(nb.cell(1).locator(".jp-OutputArea")).to_have_text("'late'")
        assert nb.value("asked_for") == nb.json()["cells"][1]["id"]
        assert nb.evaluate("return executed") == private_api
    finally:
        nb.evaluate(f"{cell_class}.execute = realExecute")
