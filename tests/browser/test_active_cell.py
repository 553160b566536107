"""The active cell's chip. tests/kernel/test_pointing.py has what the kernel makes of it."""

from playwright.sync_api import expect

from tests.support.lab import ChatView
from tests.support.places import FILLER, activate, open_beside, scroll_to
from tests.support.scripted import until
from tests.support.shell import active_chip, ask, chips, dialog, run_chat, start

MARGIN = "margin = 'secret' + 'ive'\nprint(margin, 'output')"
COUNT_SENT = """const kernel = panel.sessionContext.session.kernel;
  window.sent = 0;
  kernel.anyMessage.connect((_, {direction, msg}) => {
    if (direction == 'send' && /cell|pointer/.test(JSON.stringify(msg.content.data ?? ''))) sent++;
  })"""


def sent(nb, chat, words):
    ask(chat, words)
    return nb.agents.prompts()[-1]


def double_click_start(locator):
    locator.dblclick(position={"x": 12, "y": 8})


def test_the_chip_names_the_cell_and_a_click_adds_what_it_holds(open_windowed, write_notebook):
    nb = open_windowed(write_notebook("chat = Chat(bot()); chat", MARGIN, "", *FILLER))
    chat = run_chat(nb)
    chip = active_chip(chat)
    expect(chip).to_be_hidden()

    nb.run(1)
    scroll_to(nb, 0)
    chat.input.click()  # which makes the chat's own cell the active one
    expect(chip).to_contain_text("margin = 'secret' + 'ive'")
    expect(chat.button("Send")).to_be_disabled()
    prompt = sent(nb, chat, "which")
    assert '<active_cell number="2" id="cell-1">' in prompt
    assert "secret" not in prompt
    expect(chat.log.get_by_text("Active cell 2")).to_be_visible()

    chat.button("Add source and output").dblclick()
    expect(chips(chat)).to_have_text(["Cell 2 · source and output · margin = 'secret' + 'ive'"])
    expect(chip).to_be_hidden()
    nb.set_source(1, "later = 'an edit'")
    prompt = sent(nb, chat, "whole")
    assert f"{MARGIN}\n<output>\nsecretive output\n</output>" in prompt
    assert "later" not in prompt
    assert "<active_cell" not in prompt
    expect(chip).to_contain_text("later = 'an edit'")

    for place, within, word in [(".cm-line", "source", "later"), (".jp-OutputArea-output pre", "output", "secretive")]:
        double_click_start(scroll_to(nb, 1).locator(place))
        scroll_to(nb, 0)
        chat.input.click()
        chat.button("Add selection").press("Enter")
        expect(chips(chat)).to_have_text([f"Selection in cell 2 · {word}"])
        expect(chat.input).to_be_focused()
        chips(chat).click()
        shown = dialog(chat).locator("pre").text_content()
        assert shown == f'<selection cell_number="2" cell_id="cell-1" within="{within}">\n{word}\n</selection>'
        dialog(chat).press("Escape")
        assert sent(nb, chat, f"in {within}").endswith(f"{shown}\nsay in {within}")

    chat.button("Leave out the active cell").click()
    assert "<active_cell" not in sent(nb, chat, "nowhere")
    expect(chip).to_be_hidden()

    nb.evaluate(COUNT_SENT)
    for index, line in [(150, "step_147"), (2, None), (1, "later"), (0, None), (202, "step_199")]:
        activate(nb, index)
        expect(chip).to_contain_text(line) if line else expect(chip).to_have_count(0)
    assert nb.page.evaluate("sent") == 0
    nb.evaluate("panel.content.moveCell(202, 100)")
    scroll_to(nb, 0)
    chat.input.fill("/compact")
    expect(chip).to_be_hidden()
    assert '<active_cell number="101" id="cell-202">' in sent(nb, chat, "moved")

    scroll_to(nb, 0).locator(".cm-content").click()
    expect(chip).to_have_count(0)


def test_each_chat_follows_its_own_notebook_as_far_as_its_level_allows(notebook, write_notebook):
    nb, left = start(notebook, "Chat(bot(), kernel='schema')", "left = 1", "Chat(bot(), kernel='off')")
    off = run_chat(nb, 2, 1)
    activate(nb, 1)
    other = open_beside(nb, write_notebook("Chat(bot(), dock=True)", "right = 2", "far = 3"))
    other.run(0)
    right = ChatView(other.page.locator(".jp-NotebookPanel", has_text="right = 2").locator(".notebook-chat").first)
    activate(other, 2)
    expect(active_chip(right)).to_contain_text("far = 3")
    expect(active_chip(left)).to_contain_text("left = 1")
    expect(active_chip(left).get_by_role("button")).to_have_count(1)
    expect(active_chip(off)).to_have_count(0)
    right.send("say there")
    assert '<active_cell number="3" id="cell-2">' in until(other.agents.prompts)[0]
    left.send("say here")
    assert '<active_cell number="2" id="cell-1">' in until(nb.agents.prompts)[0]
