"""JupyterLab and Notebook 7: reloads, busy kernels and blocking calls."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.lab import Notebook, Server, kernel_environment, load_lab, notebook_json
from tests.support.saved import saved_texts, wait_until_saved
from tests.support.scripted import until
from tests.support.shell import ask


@pytest.fixture(params=["JupyterLab", "Notebook 7"])
def either_host(request, server, write_notebook):
    if request.param == "JupyterLab":
        return request.getfixturevalue("notebook")
    page = request.getfixturevalue("page")
    return lambda *sources: Notebook(server, page, write_notebook(*sources)).open_in_notebook7()


def test_a_reload_interrupts_neither_a_turn_nor_an_approval(either_host):
    nb = either_host("chat = Chat(bot()); chat")
    nb.run(0)
    nb.chat().send("gate go")
    expect(nb.chat().log).to_contain_text("Before")
    nb.save()
    nb.reload()
    expect(nb.chat().log).to_contain_text("Before")
    nb.agents.open_gate("go")
    expect(nb.chat().log).to_contain_text("Before after.")

    nb.chat().send("edit")
    expect(nb.chat().button("Allow")).to_be_visible()
    nb.save()
    nb.reload()
    nb.chat().button("Allow").click()
    expect(nb.chat().log).to_contain_text("Permission answer: allow_once.")
    until(lambda: len(saved_texts(nb.json())) == 4)
    assert any(key.startswith("notebook_chat") for key in nb.save()["metadata"])
    nb.restart()
    nb.run(0)
    expect(nb.chat().log).to_contain_text("Permission answer: allow_once.")


def test_one_chat_shown_twice_is_live_in_both_and_saved_once(either_host):
    nb = either_host("chat = Chat(bot()); chat", "chat", "other = Chat(bot()); other")
    for index in range(3):
        nb.run(index)
    nb.chat(1).send("say twice over")
    for index in (0, 1):
        expect(nb.chat(index).log).to_contain_text("1,240 tokens")
    expect(nb.chat(2).log).not_to_contain_text("twice over")
    wait_until_saved(nb, "twice over")
    assert (saved_texts(nb.json()), len(nb.agents.prompts())) == (["say twice over", "twice over"], 1)


def test_approvals_stop_and_interrupts_work_during_a_blocking_ask(notebook, any_kernel):
    nb = notebook(
        "chat = Chat(bot()); first = chat.ask('edit')",
        "second = await chat.ask_async('edit')",
        "third = chat.ask('hang'); print('third ended')",
        "print('then the next cell ran')",
        "chat.ask('gate never')",
        kernel=any_kernel,
    )
    nb.run(0, wait=False)
    chat = nb.chat()  # it shows itself, since it needs an answer
    chat.button("Allow").click()
    for index in (1, 2, 3):
        nb.run(index, wait=False)
    expect(chat.log).to_contain_text("allow_once")
    chat.button("Reject").click()
    expect(chat.log).to_contain_text("Waiting")
    until(lambda: len(nb.agents.prompts()) == 3)
    chat.input.press("Escape")
    expect(nb.cell(2).locator(".jp-OutputArea")).to_have_text("third ended")
    expect(nb.cell(3).locator(".jp-OutputArea")).to_have_text("then the next cell ran")
    assert nb.value("[first.text[-11:], second.text[-12:], third.stop_reason]") == [
        "allow_once.",
        "reject_once.",
        "cancelled",
    ]

    nb.run(4, wait=False)
    expect(chat.log).to_contain_text("Before")
    nb.interrupt()
    expect(nb.cell(4)).to_contain_text("KeyboardInterrupt")
    until(lambda: nb.value("chat.messages[-1].stop_reason") == "cancelled")
    assert len(nb.agents.running()) == len(nb.agents.started()) == 1


def test_an_approval_that_a_cell_waits_on_survives_a_reload(notebook, any_kernel):
    nb = notebook("chat = Chat(bot()); chat", "reply = chat.ask('edit')", kernel=any_kernel)
    nb.run(0)
    nb.run(1, wait=False)
    expect(nb.chat().button("Allow")).to_be_visible()
    nb.save()
    load_lab(nb.page, nb.server)
    nb.command("docmanager:open", path=nb.name)
    nb.chat().button("Allow").click()
    assert nb.value("reply.text").endswith("allow_once.")


# JupyterLab waits four seconds for all its widgets at once, and then asks for each by itself.
OUT_OF_PATIENCE = """
const plain = setTimeout;
window.setTimeout = (run, ms, ...rest) => plain(run, String(run).includes("did not respond in time") ? 0 : ms, ...rest);
"""


@pytest.mark.parametrize("call", ["ask", "post"])
def test_the_chat_comes_back_after_a_reload_on_a_slow_machine(server, page, write_notebook, any_kernel, call):
    load_lab(page, server)
    path = write_notebook("chat = Chat(bot()); chat", f"chat.{call}('edit')", kernel=any_kernel)
    nb = Notebook(server, page, path).open()
    nb.run(0)
    nb.run(1, wait=False)
    expect(nb.chat().button("Allow")).to_be_visible()
    nb.save()
    page.add_init_script(OUT_OF_PATIENCE)
    load_lab(page, server)
    nb.command("docmanager:open", path=nb.name)
    nb.chat().button("Allow").click()
    expect(nb.chat().log).to_contain_text("Permission answer: allow_once.")


def test_a_reply_streams_while_another_cell_runs_and_held_clicks_are_said_to_be(notebook, any_kernel):
    nb = notebook(
        "chat = Chat(bot()); chat", "import os; until(lambda: os.path.exists('free'), 120)", kernel=any_kernel
    )
    nb.run(0)
    chat = nb.chat()
    chat.send("gate go")
    expect(chat.log).to_contain_text("Before")
    nb.run(1, wait=False)
    nb.agents.open_gate("go")
    expect(chat.log).to_contain_text("Before after.")
    chat.send("say meanwhile")
    if any_kernel == "ipykernel6":
        expect(chat.root.get_by_text("The kernel is busy")).to_be_visible()
    else:
        expect(chat.log.get_by_text("meanwhile", exact=True)).to_be_visible()
    nb.agents.open_gate("free")
    wait_until_saved(nb, "meanwhile")
    assert len(nb.agents.prompts()) == 2


def test_comms_on_subshells_give_the_same_result(tmp_path, page):
    settings = {"@jupyterlab/apputils-extension:kernels-settings": {"commsOverSubshells": "perCommTarget"}}
    server = Server(tmp_path, settings=settings)
    try:
        path = server.root / "analysis.ipynb"
        path.write_text(json.dumps(notebook_json("chat = Chat(bot()); chat", "reply = chat.ask('edit')")))
        load_lab(page, server)
        nb = Notebook(server, page, path).open()
        nb.run(0)
        nb.chat().send("say first")
        wait_until_saved(nb, "first")
        nb.run(1, wait=False)
        nb.chat().button("Allow").click()
        assert nb.value("reply.text").endswith("allow_once.")
    finally:
        server.close()


# The kernel needs these itself, so only the chat is kept from seeing them.
WITHOUT_THE_REST = """
class Narrow:
    def __getattr__(self, name, kernel=get_ipython().kernel):
        if name.startswith("_") or name in ("get_parent", "iopub_socket"):
            raise AttributeError(name)
        return getattr(kernel, name)
from notebook_chat.hosts import host
host.kernel = Narrow
Chat(bot())
"""


def test_without_the_kernels_private_api_the_chat_works_and_says_what_it_cannot_do(notebook):
    hide = "stream, get_ipython().kernel.shell_stream = get_ipython().kernel.shell_stream, None"
    nb = notebook(f"{hide}\nchat = Chat(bot())\nget_ipython().kernel.shell_stream = stream\nchat")
    nb.run(0)
    expect(nb.chat().root).to_contain_text("holds clicks back")
    nb.chat().send("say still here")
    wait_until_saved(nb, "still here")

    nb.set_source(0, WITHOUT_THE_REST)
    nb.run(0)
    for cost in ("holds clicks back", "cannot update a cell's output", "does not say which cell"):
        expect(nb.chat().root).to_contain_text(cost)
    ask(nb.chat(), "here too")


def test_a_batch_run_rejects_approvals_and_saves_the_transcript(tmp_path, notebook):
    path = tmp_path / "batch.ipynb"
    path.write_text(json.dumps(notebook_json("chat = Chat(bot()); chat", "chat.ask('edit');", "chat.ask('say last');")))
    command = [sys.executable, "-m", "nbconvert", "--to", "notebook", "--execute", "--inplace", path]
    command.append("--ExecutePreprocessor.kernel_manager_class=tests.support.kernels.AsyncManager")
    subprocess.run(command, env=kernel_environment(tmp_path), check=True)
    texts = saved_texts(json.loads(path.read_text()))
    assert (texts[1].endswith("reject_once."), texts[2:]) == (True, ["say last", "last"])
    assert "Nobody was there to answer" in path.read_text()

    # It has also saved the widget's state, from which JupyterLab draws a chat that has no kernel.
    nb = notebook()
    nb.close()
    nb.path.write_text(path.read_text())
    trust = [sys.executable, "-m", "jupyter", "trust", nb.path]
    subprocess.run(trust, env=kernel_environment(nb.server.home), check=True)
    nb.open()
    expect(nb.cell(0)).to_contain_text("No kernel is behind this chat")
    expect(nb.cell(0).get_by_text("last", exact=True)).to_be_visible()
    nb.run(0)
    expect(nb.chat().log).to_contain_text("say last")


# ipywidgets looks for a model every 100 ms for two seconds. Here its last wait ends just after the model has come.
BUSY_PAGE = """{
  const [later, now] = [setTimeout, Date.now];
  window.setTimeout = (act, ms, ...rest) => {
    if (ms !== 100 || !new Error().stack.includes("get_model")) return later(act, ms, ...rest);
    const timer = setInterval(() => {
      if (!window.notebookChatBundles) return;
      clearInterval(timer);
      Date.now = () => now() + 2000;
      act();
    }, 1);
  };
}"""


def test_the_chat_shows_where_ipywidgets_gave_up_just_as_it_was_restored(notebook, server, page):
    nb = notebook("Chat(bot())")
    nb.run(0)
    nb.chat()
    nb.save()
    load_lab(page, server)
    page.evaluate(f"() => {BUSY_PAGE}")
    Notebook(server, page, nb.path).open().chat()
    expect(page.get_by_text("model not found")).to_be_hidden()
