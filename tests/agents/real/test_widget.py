"""Real agents through the widget, in real JupyterLab."""

import contextlib
import json
import os
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from notebook_chat.agents import installs
from tests.agents.fakes import NODE
from tests.agents.real.mock_model import Step
from tests.agents.real.setups import KEY, OTHER_MODEL, point_at, share_installs
from tests.agents.real.tool_calls import edit_tool, kernel_tool, read_tool
from tests.support import quickstart
from tests.support.lab import Notebook, Server, launch_chromium, load_lab, new_page, notebook_json
from tests.support.shell import member_menu

SALES = "import pandas as pd\nsales = other = pd.DataFrame({'amount': [1.0, None, 3.0]})"


@pytest.fixture
def notebook(name, model, home, tmp_path):
    env = point_at(model.url, name, tmp_path / "lab/home")
    with opened(tmp_path, env, f"Chat({name!r})", SALES, "total = 1") as nb:
        share_installs(nb.folder / ".data")
        yield nb


@contextlib.contextmanager
def opened(tmp_path, env, *cells):
    server = Server(tmp_path / "lab", env={"PATH": os.environ["PATH"]} | env)
    path = server.root / "analysis.ipynb"
    path.write_text(json.dumps(notebook_json(*cells)))
    try:
        with sync_playwright() as playwright:
            page = new_page(launch_chromium(playwright))
            load_lab(page, server)
            yield Notebook(server, page, path).open()
    finally:
        server.close()


@pytest.mark.only("claude", "codex")
@pytest.mark.timeout(400)
def test_model_switch_thinking_tokens_and_approvals(notebook, model, name):
    _, asked_for, footer = OTHER_MODEL[name]
    file = notebook.folder / "a.py"
    file.write_text("x = 1\n")
    notebook.run(0)
    chat = notebook.chat()
    footers = chat.log.locator("footer")
    chat.input.click()
    chat.pick("Model", "Sonnet" if name == "claude" else "6.2 Sol")

    model.will(Step("Hello there.", think="Let me think.", fresh=1000, cached=200, out=50))
    chat.send("Say hello")
    expect(footers.last).to_contain_text("1,250 tokens")
    expect(footers.last).to_contain_text(footer)
    assert model.requests[-1].model == asked_for
    chat.log.get_by_role("button", name=re.compile("^Thought")).click()
    expect(chat.log).to_contain_text("Let me think.")

    for choice, content in [("^(Reject|No|Deny|Cancel)", "x = 1\n"), ("^(Allow|Yes)", "x = 2\n")]:
        model.will(Step(tool=read_tool(str(file))), Step(tool=edit_tool(str(file))), Step("Done."))
        chat.send("Edit it")
        answer = chat.log.get_by_role("button", name=re.compile(choice)).first
        expect(answer).to_be_visible()
        expect(chat.log.get_by_text("x = 2").last).to_be_visible()
        answer.click()
        expect(chat.button("Stop")).to_have_count(0)
        assert file.read_text() == content


@pytest.mark.only("claude", "codex")
@pytest.mark.timeout(400)
def test_one_click_restores_a_frame_a_cell_and_a_file(notebook, model):
    file = notebook.folder / "a.py"
    file.write_text("x = 1\n")
    notebook.run(1)
    notebook.run(0)
    chat = notebook.chat()

    def state():
        return notebook.value("[len(sales), other is sales]"), notebook.json()["cells"][2]["source"], file.read_text()

    model.will(
        *kernel_tool("run_python", code="sales.dropna(inplace=True)"),
        *kernel_tool("edit_cell", cell_id="cell-2", old_source="total = 1", source="total = 2"),
        Step(tool=read_tool(str(file))),
        Step(tool=edit_tool(str(file))),
        Step("Done."),
    )
    chat.send("Change all three")
    for answer in ("^Run$", "^Apply$", "^(Allow|Yes)"):
        chat.log.locator(".asking").get_by_role("button", name=re.compile(answer)).first.click()
    card = chat.log.get_by_role("group", name="This turn changed")
    expect(chat.button("Undo")).to_be_visible()
    expect(card.get_by_role("listitem")).to_contain_text(["sales", "other", "cell 3", "a.py"])
    assert state() == ([2, True], "total = 2", "x = 2\n")

    chat.button("Undo").click()
    expect(card.get_by_text("Undone", exact=True)).to_be_visible()
    assert state() == ([3, True], "total = 1", "x = 1\n")


@pytest.mark.only("claude")
@pytest.mark.timeout(400)
def test_the_quickstart_s_own_words_lead_from_demo_to_the_sign_in_card(name, model, registry, tmp_path):
    # There is no npm in here, so the package that is served only starts the real one.
    registry.publish_claude(agent=f"#!/usr/bin/env node\nimport({installs.installed(name).program.as_uri()!r})")
    env = registry.env | point_at(model.url, name, tmp_path / "lab/home", signed_in=False)
    with opened(tmp_path, env, f"os.environ['PATH'] += ':{NODE.parent}'", *quickstart.CODE) as nb:
        chat, card = quickstart.go_from_demo_to_the_sign_in_card(nb)
        member_menu(chat, "Claude", "Remove from chat")
        expect(card).to_have_count(0)
        expect(quickstart.add_persona(chat)).to_contain_text("Sign in to Claude")

        chat.send(quickstart.QUESTION)
        expect(chat.log).to_contain_text("Claude needs you to sign in")
        assert model.requests == []
        model.will(Step("Eighteen days are missing."))
        chat.button("Anthropic API key").click()
        card.get_by_placeholder("Anthropic API key").fill(KEY)
        chat.button("Use key").click()
        expect(chat.log).to_contain_text("Eighteen days are missing.")
        assert model.requests[-1].text.count(quickstart.QUESTION) == 1
