import pytest
from playwright.sync_api import expect

from tests.support.lab import ROOT
from tests.support.scripted import until
from tests.support.shell import TWO_BOTS, ask, dialog, member, options, run_chat, start, total

AXE = ROOT / "js/node_modules/axe-core/axe.min.js"


def serious_problems(chat):
    page = chat.root.page
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=AXE)
    violations = chat.root.evaluate("async root => (await axe.run(root, {resultTypes: ['violations']})).violations")
    return [
        (violation["id"], node["html"][:150], node["failureSummary"])
        for violation in violations
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


@pytest.fixture(params=["Light", "Dark"])
def themed(request, notebook):
    nb = notebook(TWO_BOTS, "Chat()")
    chat = run_chat(nb)
    if request.param == "Dark":
        request.addfinalizer(lambda: nb.set_theme("Light"))
        nb.set_theme("Dark")
    return nb, chat, request.param


def test_axe_finds_nothing_serious_in_any_state(themed):
    nb, chat, theme = themed
    background = {"Light": "rgb(255, 255, 255)", "Dark": "rgb(21, 23, 26)"}[theme]
    expect(chat.root.get_by_role("region", name="Chat", exact=True)).to_have_css("background-color", background)
    problems = serious_problems(chat)

    ask(chat, "a reply")
    chat.send("@Bob edit")
    expect(chat.button("Bob, needs you")).to_be_visible()
    chat.send("say queued")
    chat.pick("Model", "Broken")
    expect(chat.root.get_by_role("alert")).to_be_visible()
    problems += serious_problems(chat)

    for control in (chat.picker("Persona"), total(chat), member(chat, "Ada"), chat.button("Add a persona")):
        control.click()
        problems += serious_problems(chat)
        nb.page.keyboard.press("Escape")
    chat.input.fill("@")
    expect(options(chat).first).to_be_visible()
    problems += serious_problems(chat)
    chat.input.fill("")

    for entry in ("History", "Export", "Budget", "Always in this chat", "Delete", "Settings"):
        chat.menu(entry)
        expect(dialog(chat)).to_be_visible()
        if entry == "Settings":
            chat.button("Edit Claude").click(trial=True)
        problems += serious_problems(chat)
        chat.button("Close").click()
    chat.menu("Settings")
    chat.button("New persona").click()
    problems += serious_problems(chat)
    expect(chat.button("Bob, needs you")).to_be_attached()  # no Esc above has stopped the turn

    empty = run_chat(nb, 1, 1)
    empty.input.scroll_into_view_if_needed()
    assert problems + serious_problems(empty) == []


def test_menus_dialogs_and_the_height_work_by_keyboard(notebook, request):
    nb, chat = start(notebook)
    press = nb.page.keyboard.press
    expect(chat.button("Dock")).to_be_visible()
    chat.button("Search").focus()
    for _ in range(3):
        press("Tab")
    expect(chat.button("Chat menu")).to_be_focused()
    expect(chat.button("Chat menu")).to_have_css("outline-style", "solid")
    for key, entry in [("Enter", "New chat"), ("ArrowUp", "Delete"), ("Home", "New chat"), ("b", "Budget")]:
        press(key)
        expect(chat.root.get_by_role("menuitem", name=entry)).to_be_focused()
    press("Enter")
    nb.page.keyboard.type("2\n")
    expect(chat.button("Chat menu")).to_be_focused()
    assert nb.value("chat.budget") == 2

    handle = chat.root.get_by_role("separator", name="Height")
    height = chat.root.bounding_box()["height"]
    handle.press("ArrowUp")
    expect(handle).to_have_attribute("aria-valuenow", "520")
    handle.hover()
    box = handle.bounding_box()
    nb.page.mouse.down()
    nb.page.mouse.move(box["x"] + 50, box["y"] + box["height"] / 2 - 100)
    nb.page.mouse.up()
    expect(handle).to_have_attribute("aria-valuenow", "420")
    assert chat.root.bounding_box()["height"] == height - 140

    whole = chat.root.get_by_role("region", name="Chat", exact=True)
    chat.button("Fill the window").press("Enter")
    until(lambda: whole.bounding_box() == {"x": 0, "y": 0, "width": 1280, "height": 900})
    ask(chat, "in the whole window")
    press("Escape")
    until(lambda: whole.bounding_box()["height"] == 420)
    request.addfinalizer(lambda: nb.set_theme("Light"))
    nb.set_theme("Dark")
    expect(whole).to_have_attribute("data-theme", "dark")


def test_a_screen_reader_hears_approvals_and_finished_replies_but_no_chunks(notebook):
    nb, chat = start(notebook)
    spoken = chat.root.locator("[aria-live=polite]").last
    chat.send("gate go")
    expect(chat.log).to_contain_text("Before")
    expect(spoken).to_be_empty()
    nb.agents.open_gate("go")
    expect(spoken).to_have_text("Bot replied. Before after.")
    chat.send("edit")
    expect(spoken.locator("p").last).to_contain_text("Bot needs you")
    expect(spoken.locator("p").last).to_contain_text("Edit clean.py")


def test_a_chat_out_of_view_or_in_a_hidden_tab_calls_for_attention(notebook):
    nb, chat = start(notebook, "chat = Chat(bot()); chat", "\n" * 120, "# the end")
    nb.cell(2).scroll_into_view_if_needed()
    expect(chat.root).not_to_be_in_viewport()
    nb.value("chat.post('edit') and None")
    note = nb.page.locator("#notebook-chat-corner").get_by_role("status")
    expect(note).to_contain_text("Bot needs you")
    note.get_by_role("button", name="Show").click()
    expect(chat.input).to_be_in_viewport()
    expect(note).to_be_hidden()

    # Headless Chromium never hides a tab.
    nb.page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    chat.button("Allow").click()
    nb.page.wait_for_function("document.title.startsWith('● ')")
    nb.page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))")
    assert "●" not in nb.page.title()


def test_a_narrow_chat_fits_and_respects_direction_and_reduced_motion(notebook, request):
    nb, chat = start(notebook, "chat = Chat(bot('Ada'), bot('Bob'), bot('A very long name indeed')); chat")
    chat.root.evaluate("root => root.style.width = '360px'")
    nb.value("setattr(chat, 'title', 'A long title ' * 9)")
    nb.page.emulate_media(reduced_motion="no-preference")
    request.addfinalizer(lambda: nb.page.emulate_media(reduced_motion="reduce"))
    ask(chat, "narrow")
    assert chat.root.evaluate("root => root.shadowRoot.getAnimations().filter(a => a instanceof CSSAnimation)") == []

    nb.page.emulate_media(reduced_motion="reduce")
    chat.send("hang")
    expect(chat.button("Ada, working")).to_be_visible()
    assert chat.root.evaluate("root => root.shadowRoot.getAnimations().length") == 0

    chat.input.fill("مرحبا بالعالم")
    expect(chat.input).to_have_css("direction", "rtl")
    chat.button("Add a persona").click()
    whole = chat.root.bounding_box()
    parts = [
        chat.root.get_by_role("menu"),
        chat.button("Chat menu"),
        chat.button("Send"),
        chat.button("Stop"),
        total(chat),
    ]
    for box in (part.bounding_box() for part in [*parts, chat.picker("Mode"), member(chat, "Bob")]):
        assert whole["x"] <= box["x"] and box["x"] + box["width"] <= whole["x"] + 360
