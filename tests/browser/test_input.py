import json

import pytest
from playwright.sync_api import expect

from tests.support.scripted import script, until
from tests.support.shell import alert, ask, options, queue, run_chat, start

WATCH_OUTSIDE_THE_LOG = """({shadowRoot}) => {
  const log = shadowRoot.querySelector("[role=log]").parentElement, changed = [];
  const note = ({target}) => log.contains(target) || changed.push(target.outerHTML ?? target.data);
  const everything = {subtree: true, childList: true, attributes: true, characterData: true};
  new MutationObserver(changes => changes.forEach(note)).observe(shadowRoot, everything);
  return changed;
}"""


def test_keys_send_break_recall_and_stop(notebook):
    nb, chat = start(notebook)
    keyboard = nb.page.keyboard
    assert nb.agents.started() == []
    chat.input.click()
    until(nb.agents.started)

    keyboard.press("Enter")
    keyboard.type("one")
    keyboard.press("Shift+Enter")
    keyboard.type("say two")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        chat.input.dispatch_event("keydown", {"key": "Enter", **composing})
    expect(chat.input).to_have_value("one\nsay two")
    keyboard.press("Enter")
    expect(chat.input).to_have_value("")
    assert until(nb.agents.prompts)[0].endswith("one\nsay two")
    expect(chat.button("Stop")).to_be_hidden()

    chat.input.fill("hang")
    chat.button("Send").click()
    expect(chat.log).to_contain_text("Waiting")
    keyboard.press("Escape")
    expect(chat.button("Stop")).to_be_hidden()
    assert nb.value("[m.stop_reason for m in chat.messages]") == [None, "end_turn", None, "cancelled"]

    for key, text in [("ArrowUp", "hang"), ("ArrowUp", "one\nsay two"), ("ArrowDown", "hang"), ("ArrowDown", "")]:
        keyboard.press(key)
        expect(chat.input).to_have_value(text)
    keyboard.type("my own words")
    keyboard.press("ArrowUp")
    expect(chat.input).to_have_value("my own words")


def test_no_key_reaches_the_notebook_except_save(notebook):
    nb, chat = start(notebook, "chat = Chat(bot()); chat", "ran = True")

    def cells():
        return [(cell["source"], cell["execution_count"]) for cell in nb.json()["cells"]]

    def mash():
        for key in ["a", "b", "d", "d", "x", "m", "ArrowRight", "Control+Shift+-", "Shift+Enter", "Control+Enter"]:
            nb.page.keyboard.press(key)

    before = cells()
    chat.input.click()
    mash()
    expect(chat.log).to_contain_text("Echo: abddxm")
    chat.button("Send").focus()
    mash()
    chat.log.click(position={"x": 5, "y": 5})
    mash()

    chat.send("hang")
    chat.button("Stop").click()
    expect(chat.button("Stop")).to_be_hidden()
    expect(chat.input).to_be_focused()
    assert cells() == before
    assert nb.value("'ran' in dir()") is False

    nb.page.keyboard.press("Control+s")
    until(lambda: nb.path.read_text().rstrip().endswith("}") and json.loads(nb.path.read_text())["cells"][0]["outputs"])


def test_slash_completes_commands_and_they_are_sent_bare(notebook):
    nb, chat = start(notebook)
    ask(chat, "ready")
    chat.input.press_sequentially("/")
    expect(options(chat)).to_have_count(2)
    expect(chat.root.get_by_role("listbox")).to_contain_text("Bot's commands")
    expect(options(chat).last).to_contain_text("/review path to reviewReview a file")
    chat.input.press("Escape")
    expect(options(chat)).to_have_count(0)
    chat.input.press_sequentially("re")
    chat.input.press("Enter")
    expect(chat.input).to_have_value("/review ")

    for ordinary in ["and/or", "see /re", "me@Bot", "`@B` @", "```\n@B"]:
        chat.input.fill(ordinary)
        expect(options(chat).first).to_be_visible(visible=ordinary.endswith(" @"))

    chat.input.fill("@Bot /comp")
    expect(options(chat)).to_have_count(1)
    chat.input.press_sequentially("act")
    chat.input.press("Enter")
    expect(chat.log).to_contain_text("Echo: /compact")
    assert nb.agents.prompts()[-1] == "/compact"


def test_messages_typed_during_a_turn_wait_and_can_be_changed(notebook):
    nb, chat = start(notebook)
    chat.send("gate go")
    for text in ("say second", "say third"):
        chat.send(text)
    expect(queue(chat)).to_contain_text(["say second", "say third"])
    chat.button("Drop queued message").last.click()
    expect(queue(chat)).to_have_count(1)

    chat.button("Edit queued message").click()
    editor = chat.root.get_by_label("Queued text")
    editor.fill("thrown away")
    editor.press("Escape")
    expect(chat.button("Cancel")).to_be_focused()
    nb.page.keyboard.press("Enter")
    expect(queue(chat)).to_have_text("Queuedsay second")
    chat.button("Edit queued message").click()
    editor.fill("say edited")
    nb.agents.open_gate("go")
    expect(chat.log).to_contain_text("Before after.")
    editor.press("Enter")
    expect(queue(chat)).to_have_count(0)
    until(lambda: len(nb.agents.prompts()) == 2)
    assert nb.agents.prompts()[1] == "say edited"


def test_stop_holds_the_queue_and_the_plan_is_pinned(notebook):
    nb, chat = start(notebook)
    chat.send("edit")
    plan = chat.root.get_by_role("group").filter(has_text="Plan 1 of 3")
    expect(plan.locator("summary")).to_contain_text("Step 2")
    plan.locator("summary").click()
    expect(plan.get_by_role("img", name="Done")).to_have_count(1)
    expect(plan.get_by_text("Step 3")).to_be_visible()

    for text in ("say one", "say two"):
        chat.send(text)
    expect(queue(chat)).to_have_count(2)
    chat.button("Stop").click()
    expect(chat.button("Stop")).to_be_hidden()
    expect(queue(chat)).to_contain_text(["Held", "Held"])
    assert len(nb.agents.prompts()) == 1

    chat.button("Send now").last.click()
    until(lambda: nb.agents.prompts()[-1].endswith("say two"))
    expect(queue(chat)).to_contain_text(["say one"])


def test_a_long_queue_shows_its_first_rows_and_the_rest_on_request(notebook):
    nb, chat = start(notebook)
    nb.value("[chat.post(text) for text in ['gate go', *(f'say {n}' for n in range(55))]]")
    expect(queue(chat)).to_have_count(51)
    chat.button("Show 5 more").press("Enter")
    expect(queue(chat)).to_have_count(55)
    expect(queue(chat).last).to_contain_text("say 54")


def test_a_draft_outlasts_refusals_a_reload_and_a_lost_kernel(notebook):
    nb, chat = start(notebook, "chat = Chat(bot(), budget=0); chat")
    chat.input.evaluate("input => { input.hidden = true; input.value = 'x'.repeat(1_000_001) }")
    chat.input.dispatch_event("input")
    chat.button("Send").click()
    expect(alert(chat, "1,000,001 characters and the limit is 1,000,000")).to_be_visible()
    assert chat.input.evaluate("input => input.value.length") == 1_000_001
    chat.input.evaluate("input => { input.value = ''; input.hidden = false }")

    chat.send("a long thought")
    expect(alert(chat, "Raise it in the chat's menu")).to_be_visible()
    expect(chat.input).to_have_value("a long thought")

    nb.save()
    nb.reload()
    chat = nb.chat()
    expect(chat.input).to_have_value("a long thought")

    nb.restart()
    expect(chat.root).to_contain_text("The kernel is gone")
    chat.send("a longer thought")
    expect(chat.input).to_have_value("a longer thought")
    chat = run_chat(nb)
    expect(chat.root).not_to_contain_text("The kernel is gone")
    expect(chat.input).to_have_value("a longer thought")

    nb.value("chat.close()")
    expect(chat.root).to_contain_text("This chat is closed")
    assert nb.agents.prompts() == []


def test_after_a_reload_or_a_restart_only_a_message_that_never_arrived_is_back_in_the_input(notebook):
    nb, chat = start(notebook)
    nb.save()
    socket = "panel.sessionContext.session.kernel._ws"
    nb.evaluate(f"{socket}.onmessage = () => {{}}")
    chat.send("say it arrived")
    until(nb.agents.prompts)
    nb.evaluate(f"{socket}.send = () => {{}}")
    chat.send("say it was lost")
    chat.input.fill("a draft")
    nb.reload()
    expect(nb.chat().log.get_by_text("it arrived", exact=True)).to_be_visible()
    expect(nb.chat().input).to_have_value("say it was lost\na draft")

    nb.chat().input.fill("")
    nb.evaluate(
        f"const hear = {socket}.onmessage;"
        f"{socket}.onmessage = (event) => new TextDecoder().decode(event.data).includes('comm_msg') || hear(event)"
    )
    nb.chat().send("say it was saved")
    until(lambda: nb.value("chat.messages[-1].text") == "it was saved")
    nb.restart()
    expect(run_chat(nb).log.get_by_text("it was saved", exact=True)).to_be_visible()
    expect(nb.chat().input).to_have_value("")


@pytest.mark.parametrize("any_kernel", ["ipykernel6"], indirect=True)
def test_a_message_held_up_by_a_busy_kernel_says_so_and_goes_through(notebook, any_kernel):
    wait = "open('running', 'w').close(); until(lambda: os.path.exists('go'), 120)"
    nb = notebook("chat = Chat(bot()); chat", wait, kernel=any_kernel)
    chat = run_chat(nb)
    nb.run(1, wait=False)
    until((nb.folder / "running").exists)
    chat.send("say at last")
    expect(chat.root).to_contain_text("The kernel is busy")
    expect(queue(chat)).to_have_text("Sendingsay at last")
    nb.agents.open_gate("go")
    expect(chat.log.get_by_text("at last", exact=True)).to_be_visible()
    expect(chat.root).not_to_contain_text("The kernel is busy")
    assert len(nb.agents.prompts()) == 1


def test_typing_and_streaming_leave_the_rest_of_the_widget_untouched(notebook):
    nb, chat = start(notebook)
    chat.send(script({"say": "Begun. "}, {"gate": "go"}, *[{"say": "word "}] * 200, {"say": "Done."}, {"gate": "end"}))
    expect(chat.log.get_by_text("Begun.", exact=True)).to_be_visible()
    expect(chat.button("Bot, working")).to_be_visible()
    chat.input.press_sequentially("a")
    changes = chat.root.evaluate_handle(WATCH_OUTSIDE_THE_LOG)
    nb.agents.open_gate("go")
    chat.input.press_sequentially(" few more words")
    expect(chat.log).to_contain_text("word Done.")
    assert changes.json_value() == []
