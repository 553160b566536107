"""The focus always lands somewhere sensible, and nothing typed is lost."""

from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, tool
from tests.support import replies as own
from tests.support.scripted import until
from tests.support.shell import ask, button, chips, dialog, play, press_and_go_to, queue, replies, run_chat, start

COPY_AN_IMAGE = """async () => {
    const canvas = new OffscreenCanvas(4, 4);
    canvas.getContext('2d').fillRect(0, 0, 4, 4);
    await navigator.clipboard.write([new ClipboardItem({'image/png': await canvas.convertToBlob()})]);
}"""


def tab_to(control, key="Tab", most=6):
    for _ in range(most):
        control.page.keyboard.press(key)
        if control.evaluate("element => element.matches(':focus')"):
            return
    raise AssertionError(f"{most} presses of {key} do not reach {control}")


def asking(command):
    return own.command(command, command, "pending"), own.permission(command, allow_once="Allow", reject_once="Reject")


def test_cards_are_answered_and_changes_kept_by_keyboard_alone(notebook):
    nb, chat = start(notebook, f"{IMPORTS}\nn = 1\nchat = Chat(tool_bot()); chat", "n + 1")
    nb.run(1)
    keyboard = nb.page.keyboard
    reply = play(chat, *asking("ls"), {"gate": "next"}, *asking("pwd"), tool("run_python", code="n = 2"))
    card = reply.locator(".asking")
    expect(card).to_contain_text("ls")
    keyboard.type("half written")
    keyboard.press("Alt+ArrowUp")
    expect(card).to_be_focused()
    tab_to(button(card, "Allow"))
    keyboard.down("Enter")
    expect(chat.input).to_be_focused()
    keyboard.down("Enter")  # it is still held
    keyboard.up("Enter")
    nb.agents.open_gate("next")
    expect(card.filter(has_text="pwd")).to_be_focused()
    expect(chat.input).to_have_value("half written")

    keyboard.press("Enter")  # it answers nothing
    nb.page.evaluate(COPY_AN_IMAGE)
    keyboard.press("Control+v")
    expect(chips(chat)).to_have_count(1)
    keyboard.press("Alt+ArrowUp")
    tab_to(button(card, "Give a reason"))
    keyboard.press("Enter")
    expect(card.get_by_label("Why not")).to_be_focused()
    keyboard.type("Not here")
    keyboard.press("Escape")
    expect(card.get_by_label("Why not")).to_have_value("Not here")
    tab_to(button(card, "Allow"), "Shift+Tab")
    keyboard.press("Enter")
    expect(card.filter(has_text="n = 2")).to_be_focused()
    tab_to(card.locator(".primary"))
    keyboard.press("Enter")
    expect(chat.input).to_be_focused()

    keep = button(reply, "Keep as cell")
    expect(keep).to_be_visible()
    button(nb.cell(1), "Run again").press("Enter")
    expect(nb.cell(1)).to_be_focused()
    chat.input.focus()
    tab_to(keep, "Shift+Tab", 20)
    keyboard.press("Enter")
    expect(reply.locator(".change").first).to_be_focused()
    tab_to(button(reply, "Undo n"), most=2)

    chat.button("Edit").first.focus()
    keyboard.press("Enter")
    keyboard.down("Enter")  # pressed twice, and then held
    keyboard.down("Enter")
    keyboard.up("Enter")
    expect(chat.button("Send again")).to_be_enabled()
    expect(chat.root.get_by_label("Edited text")).to_be_focused()
    assert len(nb.agents.prompts()) == 1


def test_a_late_answer_from_the_kernel_leaves_the_focus_in_the_cell(notebook):
    nb, chat = start(notebook, "chat = Chat(bot()); chat", "")
    code = nb.cell(1).get_by_role("textbox")
    ask(chat, "one")
    chat.button("Edit").click()
    chat.root.get_by_label("Edited text").fill("say two")
    press_and_go_to(chat.button("Send again"), code)
    expect(replies(chat).last).to_contain_text("two")
    expect(code).to_be_focused()

    chat.menu("Budget")
    press_and_go_to(chat.button("Save"), code)
    expect(dialog(chat)).to_be_hidden()
    expect(code).to_be_focused()


def test_what_is_typed_outlasts_esc_a_reload_a_dock_and_a_restart(notebook):
    nb, chat = start(notebook)
    field, keyboard = chat.root.get_by_label, nb.page.keyboard
    ask(chat, "one")
    play(chat, own.question("Why?", note={"type": "string", "title": "Note"}))
    chat.send("say queued")
    chat.button("Edit").first.click()
    chat.button("Edit queued message").click()
    typed = {"Edited text": "say two", "Queued text": "say changed", "Note": "because"}
    for label, text in typed.items():
        field(label).fill(text)
        keyboard.press("Escape")
    chat.input.fill("a draft")

    def add(entry):
        chat.button("Add a persona").click()
        chat.root.get_by_role("menuitem", name=entry).click()

    dialogs = [
        (lambda: chat.menu("Rename"), "Title"),
        (lambda: add("New persona"), "Instructions"),
        (lambda: add("Local model"), "Server address"),
    ]

    for open_it, label in dialogs:
        open_it()
        field(label).fill(f"my {label}")
        keyboard.press("Escape")
        expect(field(label)).to_be_hidden()

    def expect_all_there():
        for label, text in typed.items():
            expect(field(label)).to_have_value(text)
        expect(chat.input).to_have_value("a draft")

    nb.save()
    nb.reload()
    expect_all_there()
    for open_it, label in dialogs:
        open_it()
        expect(field(label)).to_have_value(f"my {label}")
        keyboard.press("Escape")
    expect(dialog(chat)).to_be_hidden()
    for move in ("Dock", "Undock"):
        chat.button(move).click()
        expect_all_there()
    assert nb.value("chat.busy")  # no Esc has stopped the turn

    field("Queued text").press("Enter")
    expect(queue(chat)).to_contain_text(["say changed"])
    expect(queue(chat)).to_be_focused()
    chat.button("Edit queued message").click()
    field("Queued text").fill("say again")
    nb.value("chat.stop()")
    expect(chat.log.locator(".card", has_text="What you typed was not used")).to_contain_text("Note: because")

    until(lambda: not nb.value("chat.busy"))
    nb.restart()
    run_chat(nb)
    expect(field("Edited text")).to_have_value("say two")
    expect(chat.input).to_have_value("say again\na draft")
    expect(replies(chat).last).to_contain_text("Note: because")
    chat.menu("New chat")
    expect(chat.input).to_have_value("say two\nsay again\na draft")

    chat.menu("Rename")
    expect(field("Title")).to_have_value("")  # what was typed for the last conversation is not this one's
    keyboard.press("Escape")
    chat.menu("History")
    dialog(chat).get_by_role("button", name="Delete", exact=False).first.click()
    chat.button("Delete permanently").click()
    nb.page.wait_for_function("!/because|my Title/.test(JSON.stringify(sessionStorage))")
