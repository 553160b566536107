"""Against a page that behaves as VS Code was seen to: see front_end.js."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.front_end import FramedFrontEnd, FrontEnd
from tests.support.saved import saved_texts, wait_until_saved
from tests.support.scripted import until, update
from tests.support.shell import ask, options, play


@pytest.fixture
def vs_code(server, page, write_notebook):
    return lambda *sources: FrontEnd(server, page, write_notebook(*sources), "vscode")


def test_the_output_is_saved_by_the_kernel_and_found_again_though_cell_names_change(vs_code):
    nb = vs_code("chat = Chat(bot()); chat", "other = Chat(bot()); other")
    nb.run(0)
    nb.run(1)
    nb.chat().input.focus()
    nb.chat().pick("Model", "Deep")
    nb.execute("'a request that belongs to no cell, as an autocompletion does'")
    nb.chat().send("say remember me")
    wait_until_saved(nb, "remember me")
    assert nb.page.evaluate("front.dummyWrites") == 0
    expect(nb.page.get_by_text("1,240 tokens").locator("visible=true")).to_have_count(1)
    nb.save()

    for lost in ("nothing", "the journal"):
        nb.open()
        if lost == "the journal":
            shutil.rmtree(nb.folder / ".data")
        nb.run(1)
        nb.run(0)
        expect(nb.chat().log).to_contain_text("remember me")
        expect(nb.chat().picker("Model")).to_contain_text("Deep", ignore_case=True)
        assert nb.value("[len(chat.messages), len(other.messages)]") == [2, 0]


def test_where_the_cell_is_unsure_a_new_chat_starts_and_history_offers_the_old(vs_code):
    nb = vs_code("chat = Chat(bot()); chat", "chat = Chat(bot()); chat")
    nb.run(0)
    nb.chat().send("say whose am I")
    wait_until_saved(nb, "whose am I")
    nb.save()
    nb.open()
    nb.run(1)
    assert nb.value("len(chat.messages)") == 0
    nb.chat().menu("History")
    nb.chat().button("say whose am I").click()
    expect(nb.chat().log).to_contain_text("whose am I")


def test_an_unsaved_chat_survives_a_restart(vs_code):
    nb = vs_code("chat = Chat(bot()); chat")
    nb.run(0)
    nb.chat().send("say not saved yet")
    wait_until_saved(nb, "not saved yet")
    nb.restart()
    nb.run(0)
    expect(nb.chat().log).to_contain_text("not saved yet")
    wait_until_saved(nb, "not saved yet")
    assert saved_texts(nb.json()) == ["say not saved yet", "not saved yet"]


@pytest.mark.parametrize("restart", [False, True])
def test_the_chat_is_saved_after_its_cell_is_run_again(vs_code, restart):
    nb = vs_code("chat = Chat(bot()); chat")
    nb.run(0)
    nb.chat().send("say one")
    wait_until_saved(nb, "one")
    if restart:
        nb.restart()
    nb.run(0)
    nb.chat().send("say two")
    wait_until_saved(nb, "two")
    assert saved_texts(nb.json()) == ["say one", "one", "say two", "two"]


def test_a_chat_whose_kernel_has_gone_says_so_and_keeps_what_was_typed(vs_code):
    nb = vs_code("chat = Chat(bot()); chat")
    nb.run(0)
    ask(nb.chat(), "before")
    nb.chat().input.fill("half a thought")
    nb.restart()
    expect(nb.chat().root).to_contain_text("The kernel is gone")
    nb.chat().input.press("Enter")
    expect(nb.chat().input).to_have_value("half a thought")
    nb.run(0)
    expect(nb.chat().log).to_contain_text("before")
    expect(nb.chat().input).to_have_value("half a thought")


def test_a_cell_that_gains_a_name_goes_on_with_its_chat(vs_code):
    nb = vs_code("chat = Chat(bot()); chat")
    nb.run(0)
    ask(nb.chat(), "before the name")
    nb.page.evaluate("front.cells[0].saved.source = `chat = Chat(bot(), name='sales'); chat`")
    nb.run(0)
    expect(nb.chat().log).to_contain_text("before the name")


def test_it_follows_a_dark_theme_and_leaves_the_editor_only_its_own_keys_and_its_menu(vs_code):
    nb = vs_code("Chat(bot())")
    nb.run(0)
    chat = nb.chat()
    expect(nb.page.locator(".cell-output-ipywidget-background")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    lightness = "element => getComputedStyle(element).color.match(/\\d+/g).map(Number)[0]"
    assert chat.input.evaluate(lightness) > 150
    chat.input.press_sequentially("a b dd")
    for key in ("Shift+Enter", "Escape", "Control+s"):
        chat.input.press(key)
    chat.button("Chat menu").press("b")
    for key in ("F1", "Control+p", "Control+Shift+P", "Control+z", "Control+Enter", "p"):
        chat.input.press(key)
    assert nb.page.evaluate("front.leakedKeys") == ["Ctrl+s", "F1", "Ctrl+p", "Ctrl+Shift+P"]
    chat.input.click(button="right")
    assert nb.page.evaluate("front.menus") == [True]
    expect(chat.root).not_to_contain_text("does not fully work")
    nb.page.evaluate("""() => {
        document.body.style.cssText = '--vscode-editor-background: #fff; --vscode-editor-foreground: #333';
        document.body.dataset.vscodeThemeKind = 'vscode-light';
    }""")
    nb.page.wait_for_function(f"input => ({lightness})(input) < 100", arg=chat.input.element_handle())


def test_the_wheel_moves_one_thing_at_a_time_and_lists_open_where_they_are_seen(server, page, write_notebook):
    commands = [{"name": f"command{number}", "description": "Does a thing"} for number in range(30)]
    nb = FramedFrontEnd(server, page, write_notebook("Chat(bot())"), "vscode")
    nb.run(0)
    chat = nb.chat()
    text = {"type": "text", "text": "A line.\n\n" * 60}
    reply = play(
        chat,
        update("available_commands_update", availableCommands=commands),
        update("agent_message_chunk", content=text),
    )
    expect(reply.get_by_role("button", name="Retry")).to_be_attached()

    def left():
        return chat.log.evaluate("log => log.scrollHeight - log.clientHeight - log.scrollTop")

    until(lambda: left() < 1)
    chat.log.hover()
    page.mouse.wheel(0, 70)  # the transcript is at its end, so this one is the notebook's
    until(lambda: nb.page.evaluate("front.wheeled") == 70)
    page.mouse.wheel(0, -200)
    until(lambda: left() > 100)
    assert nb.page.evaluate("front.wheeled") == 70

    popup = chat.root.locator(".popup")

    def is_seen():
        box, editor = popup.bounding_box(), page.locator("#editor").bounding_box()
        return editor["y"] <= box["y"] and box["y"] + box["height"] <= editor["y"] + editor["height"]

    nb.scroll_to(320)  # the chat's top is out of sight
    chat.input.fill("/")
    expect(options(chat).first).to_be_attached()
    until(is_seen)
    expect(options(chat).first).to_be_in_viewport()
    chat.input.fill("")
    expect(popup).to_have_count(0)

    nb.scroll_to(-400)  # and now its bottom
    chat.button("Chat menu").press("Enter")
    until(is_seen)
    chat.root.get_by_role("menuitem", name="New chat").press("End")
    expect(chat.root.get_by_role("menuitem", name="Delete")).to_be_in_viewport()
    assert page.locator("#editor").evaluate("editor => editor.scrollTop") == 0
