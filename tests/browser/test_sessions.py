import json

import pytest
from playwright.sync_api import expect

from tests.support.saved import wait_until_saved
from tests.support.scripted import script, until, update
from tests.support.shell import alert, ask, dialog, run_chat, start


def export(chat, kind):
    chat.menu("Export")
    with chat.root.page.expect_download() as download:
        chat.button(kind).click()
    return download.value


def import_file(chat, path):
    with chat.root.page.expect_file_chooser() as chooser:
        chat.menu("Import")
    chooser.value.set_files(path)


def test_conversations_are_named_put_aside_resumed_and_deleted(notebook):
    nb, chat = start(notebook)
    title = chat.root.get_by_title("Rename")
    chat.send(script(update("session_info_update", title="Named <i>by</i> the agent")))
    expect(title).to_have_text("Named <i>by</i> the agent")
    chat.menu("Rename")
    nb.page.keyboard.type("March revenue\n")
    expect(title).to_have_text("March revenue")
    chat.send(script(update("session_info_update", title="Overruled")))
    ask(chat, "first conversation")
    assert nb.value("chat.title") == "March revenue"

    chat.menu("New chat")
    expect(title).to_have_text("New chat")
    ask(chat, "second conversation")
    chat.menu("History")
    dialog(chat).get_by_role("button", name="March revenue", exact=True).click()
    expect(chat.log).to_contain_text("first conversation")
    expect(chat.log).not_to_contain_text("second conversation")

    chat.menu("Delete")
    chat.button("Cancel").click()
    expect(chat.log).to_contain_text("first conversation")
    chat.menu("Delete")
    chat.button("Delete").click()
    expect(title).to_have_text("New chat")
    until(lambda: nb.agents.received("session/delete"))

    chat.menu("History")
    chat.button("Delete say second conversation").click()
    chat.button("Delete permanently").click()
    expect(dialog(chat)).to_contain_text("There are no other conversations yet.")


def test_history_resumes_a_session_that_the_agent_had_elsewhere(notebook):
    nb, chat = start(notebook)
    (nb.folder / ".agent").mkdir()
    (nb.folder / ".agent/terminal.session").write_text(json.dumps({"cost": 5, "prompts": ["Begun in a terminal"]}))
    chat.menu("History")
    chat.button("Begun in a terminal").click()
    expect(chat.log).to_contain_text("Resumed Begun in a terminal")
    ask(chat, "carried on")
    assert nb.agents.received("session/prompt")[0]["params"]["sessionId"] == "terminal"
    expect(chat.log).not_to_contain_text("REPLAYED")


def test_every_format_downloads_and_the_json_imports(notebook, tmp_path):
    nb, chat = start(notebook, "chat = Chat(bot()); chat", "other = Chat(); other")
    ask(chat, "naïve 数据")
    for kind, suffix in [("Markdown", ".md"), ("HTML", ".html"), ("Notebook", ".ipynb"), ("JSON", ".json")]:
        download = export(chat, kind)
        assert download.suggested_filename.endswith(suffix)
        assert "naïve 数据" in download.path().read_text()

    other, file = run_chat(nb, 1, 1), tmp_path / "chat.json"
    file.write_text("name,amount\n")
    import_file(other, file)
    expect(alert(other, "JSON")).to_be_visible()

    # Large enough to go in pieces, which then cut through characters.
    record = json.loads(download.path().read_text())
    record["messages"][1]["parts"].insert(0, {"type": "thinking", "text": "数😀" * 500_000, "seconds": 1})
    file.write_text(json.dumps(record, ensure_ascii=False), encoding="utf-8-sig")
    import_file(other, file)
    expect(other.log).to_contain_text("naïve 数据")
    assert nb.value("other.messages[1].thinking == '数😀' * 500_000")


def test_the_transcript_can_be_kept_out_of_the_notebook(notebook):
    nb, chat = start(notebook)
    ask(chat, "private words")
    until(lambda: "private words" in str(nb.json()))
    switch = chat.root.get_by_role("menuitemcheckbox", name="Keep out of the notebook")
    chat.button("Chat menu").click()
    switch.click()
    until(lambda: "private words" not in str(nb.json()))
    chat.button("Chat menu").click()
    expect(switch).to_be_checked()
    switch.click()
    until(lambda: "private words" in str(nb.json()))


@pytest.mark.parametrize("way", ["Delete", "New chat", "Keep out of the notebook"])
def test_every_page_of_a_long_conversation_leaves_the_saved_notebook(notebook, way):
    nb, chat = start(notebook, "chat = Chat(bot()); display(chat); print('mine')")
    nb.value("len([chat.ask(f'say private {n}') for n in range(60)])")
    wait_until_saved(nb, "private 59")
    chat.button("Chat menu").click()
    chat.root.get_by_role("menu").get_by_text(way).click()
    if way == "Delete":
        chat.button("Delete").click()
    until(lambda: "private" not in str(nb.json()))
    saved = nb.save()
    assert "private" not in str(saved)
    assert [output["output_type"] for output in saved["cells"][0]["outputs"]] == [*["display_data"] * 2, "stream"]
    expect(chat.input).to_be_visible()


def test_a_notebook_reopened_in_the_same_page_without_its_kernel_shows_the_transcript(notebook, server):
    nb, chat = start(notebook)
    ask(chat, "still here")
    wait_until_saved(nb, "still here")
    nb.save()
    nb.close()
    server.end_kernels()
    nb.open()
    expect(nb.cell(0).get_by_text("still here", exact=True)).to_be_visible()
