"""Under Colab's pinned packages, with everything that a background thread sends really dropped."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.environments import python_with
from tests.support.front_end import FrontEnd
from tests.support.saved import wait_until_saved
from tests.support.scripted import until


@pytest.fixture
def colab(server, page, write_notebook):
    server.add_kernel("colab", python_with("colab"))
    return lambda *sources: FrontEnd(server, page, write_notebook(*sources), "colab", kernel="colab")


def test_a_reply_streams_after_the_cell_has_finished_and_is_saved_and_resumed(colab):
    nb = colab("chat = Chat(bot()); chat")
    nb.run(0)
    chat = nb.chat()
    chat.send("gate go")
    expect(chat.log).to_contain_text("Before")
    nb.agents.open_gate("go")
    expect(chat.log).to_contain_text("Before after.")
    until(lambda: nb.page.evaluate("[...front.models.values()][0].state.cost") == 0.03)
    wait_until_saved(nb, "Before after.")
    assert nb.value("[dropped, __import__('ipykernel').__version__]") == [[], "6.17.1"]

    nb.save()
    nb.open()
    shutil.rmtree(nb.folder / ".data")  # a new runtime has an empty disk
    nb.run(0)
    expect(nb.chat().log).to_contain_text("Before after.")


def test_a_blocking_ask_streams_and_takes_its_approval_from_the_widget(colab):
    nb = colab("chat = Chat(bot()); display(chat); reply = chat.ask('edit')")
    nb.run(0, wait=False)
    nb.chat().button("Allow").click()
    assert nb.value("[reply.text.endswith('allow_once.'), dropped]") == [True, []]
