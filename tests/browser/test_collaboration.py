"""With jupyter-collaboration, where browsers share the document as well as the kernel."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.environments import python_with
from tests.support.lab import Notebook, Server, load_lab, new_page, notebook_json
from tests.support.saved import saved_texts
from tests.support.scripted import until


@pytest.fixture
def shared_server(tmp_path):
    python = python_with("collaboration")
    server = Server(tmp_path, python, env={"PATH": str(python.parent)})
    yield server
    server.close()


def test_two_people_share_the_chat_and_the_document_holds_each_message_once(shared_server, browser, page):
    path = shared_server.root / "analysis.ipynb"
    path.write_text(json.dumps(notebook_json("chat = Chat(bot()); chat")))
    load_lab(page, shared_server)
    first = Notebook(shared_server, page, path).open()
    first.run(0)
    first.chat().send("say alone")
    expect(first.chat().log).to_contain_text("1,240 tokens")

    with (other := new_page(browser)).context:
        load_lab(other, shared_server)
        second = Notebook(shared_server, other, path).open()
        expect(second.chat().root).to_contain_text("are here")
        second.chat().send("between people")
        expect(first.chat().log).to_contain_text("between people")
        first.chat().send("@Bot say together")
        expect(second.chat().log.get_by_text("together", exact=True)).to_be_visible()
        expected = ["say alone", "alone", "between people", "@Bot say together", "together"]
        for notebook in (first.json, second.json, second.save):
            until(lambda notebook=notebook: [text for text in saved_texts(notebook()) if text] == expected)
        assert len(first.agents.prompts()) == 2
        expect(other.locator(".jp-Dialog")).to_have_count(0)
