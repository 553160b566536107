"""The card that ends a reply with what it changed, and Undo."""

from playwright.sync_api import expect

from notebook_chat.conversation.changes import FREED
from tests.browser.test_accessibility import serious_problems
from tests.kernel.support import IMPORTS, tool
from tests.support.scripted import until
from tests.support.shell import alert, button, dialog, play, replies, run_chat

DATA = """
import pandas as pd
sales = pd.DataFrame({"order": ["A1", "A2", "A3"], "amount": [1.5, None, 77.25]})
other, n, rows = sales, 1, [1]
"""


def start(notebook, *more, kernel="auto"):
    nb = notebook(f"{IMPORTS}{DATA}chat = Chat(tool_bot(), kernel={kernel!r}); chat", *more)
    return nb, run_chat(nb)


def card_of(reply):
    return reply.get_by_role("group", name="This turn changed")


def turn(chat, code):
    reply = play(chat, tool("run_python", code=code))
    expect(button(reply, "Retry")).to_be_attached()
    return card_of(reply)


def test_a_turn_shows_its_rows_and_goes_back_whole_or_by_the_line(notebook, second_person):
    nb, chat = start(notebook)
    expect(turn(chat, "import os; sales.describe(); os.system('true')")).to_have_count(0)
    expect(replies(chat).first).not_to_contain_text("is not listed")

    card = turn(chat, "sales.dropna(inplace=True); sales.loc[2, 'amount'] = 5 * 5; n = 2")
    line = card.get_by_role("button", name="sales", expanded=False)
    expect(line.get_by_role("img", name="Loss:").first).to_be_visible()
    line.click()
    expect(card.get_by_role("row").filter(has_text="removed")).to_contain_text("A2")
    expect(card.locator("del")).to_have_text("77.25")
    expect(card.locator("ins")).to_have_text("25.0")
    assert serious_problems(chat) == []
    nb.save()
    elsewhere = card_of(second_person(nb).chat().log)

    button(card, "Undo").dblclick()
    expect(button(card, "Redo")).to_be_focused()
    expect(elsewhere.get_by_text("Undone", exact=True)).to_be_visible()
    assert nb.value("[len(sales), other is sales, n]") == [3, True, 1]
    assert serious_problems(chat) == []

    button(card, "Redo n").press("Enter")
    expect(button(card, "Undo n")).to_be_focused()
    expect(card).to_contain_text("Partly undone")
    assert nb.value("[len(sales), n]") == [3, 2]

    until(lambda: "This turn changed · Partly undone" in str(nb.json()))
    saved = nb.evaluate(
        "await panel.sessionContext.session.kernel.requestExecute({code: 'chat.undo(); chat.close()'}).done;"
        "return JSON.stringify(panel.model.toJSON().cells[0].outputs)"
    )
    assert ("This turn changed · Undone" in saved, "77.25" in saved) == (True, False)
    expect(card.get_by_role("button")).to_have_count(0)


def test_later_work_is_replaced_only_when_the_person_says_so(notebook):
    nb, chat = start(notebook, "n = 99", "import time; time.sleep(600)")
    card = turn(chat, "n = 2; rows.append(2)")
    nb.run(1)
    question = card.get_by_role("group", name="n has been changed again since.")
    button(card, "Undo").click()
    expect(question).to_be_focused()
    nb.page.keyboard.press("Escape")
    expect(button(card, "Undo")).to_be_focused()
    assert nb.value("[n, rows]") == [99, [1, 2]]

    button(card, "Undo").click()
    button(question, "Undo only the rest").click()
    expect(card).to_contain_text("Partly undone")
    assert nb.value("[n, rows]") == [99, [1]]

    button(card, "Undo").click()
    expect(question.get_by_role("button")).to_have_text(["Replace the later work", "Cancel"])
    button(question, "Replace the later work").click()
    expect(button(card, "Redo")).to_be_focused()
    assert nb.value("[n, rows]") == [1, [1]]

    nb.run(2, wait=False)
    button(card, "Redo").click()
    expect(alert(chat, "Code is running in the kernel")).to_be_visible()
    nb.interrupt()


def test_retry_and_edit_offer_to_undo_what_they_replace(notebook):
    nb, chat = start(notebook, "rows.append('mine')")
    first = turn(chat, "rows.append(2)")
    button(replies(chat).first, "Retry").dblclick()
    expect(dialog(chat)).to_contain_text("The turn that this replaces changed rows.")
    button(dialog(chat), "Keep and retry").click()
    chat.button("1 replaced message").click()
    second = card_of(replies(chat).nth(1))
    expect(button(second, "Undo")).to_be_visible()
    assert nb.value("rows") == [1, 2, 2]

    nb.run(1)
    chat.button("Edit").click()
    editor = chat.root.get_by_label("Edited text")
    edited = editor.input_value().replace("append(2)", "append(3)")
    editor.fill(edited)
    editor.press("Enter")
    button(dialog(chat), "Undo and send").click()
    button(dialog(chat).get_by_role("group"), "Cancel").click()
    expect(button(dialog(chat), "Undo and send")).to_be_visible()
    nb.page.keyboard.press("Escape")
    expect(editor).to_be_focused()
    expect(editor).to_have_value(edited)

    editor.press("Enter")
    button(dialog(chat), "Undo and send").click()
    button(dialog(chat), "Replace the later work").click()
    chat.button("3 replaced messages").click()
    expect(button(card_of(replies(chat).nth(2)), "Undo")).to_be_visible()
    expect(button(second, "Redo")).to_be_attached()
    expect(button(first, "Undo")).to_be_attached()
    assert nb.value("rows") == [1, 2, 3]


def test_what_cannot_be_undone_is_said_beforehand_and_once(notebook):
    _, chat = start(notebook, kernel="ask")
    shell = tool("run_python", code="import os; os.system('true'); n = 2; sales['amount'] = 0")
    reply = play(chat, shell, tool("run_python", code="rows.clear()"))
    caution = "what a shell command does cannot be undone"
    expect(reply.get_by_role("group")).to_contain_text(caution)
    button(reply, "Run").click()
    card = card_of(reply)
    expect(card.get_by_role("listitem")).to_have_count(3)
    expect(card.get_by_role("button", name="Undo")).to_have_count(0)
    button(reply.get_by_role("group").filter(has_text="rows.clear()"), "Run").click()
    expect(button(card, "Undo")).to_be_visible()
    expect(card).to_contain_text("A shell command ran.")

    chat.menu("Clear Undo backups")
    expect(dialog(chat)).to_contain_text("can no longer be undone")
    button(dialog(chat), "Clear").click()
    expect(card).to_contain_text(f"These cannot be undone. {FREED}")
    expect(card.get_by_text(FREED)).to_have_count(1)
    expect(card.get_by_role("button", name="Undo")).to_have_count(0)
    expect(card.locator("[aria-expanded]")).to_have_count(0)


def test_thousands_of_changes_show_a_few_and_long_names_fit_a_narrow_page(notebook):
    nb, chat = start(notebook)
    nb.page.set_viewport_size({"width": 520, "height": 900})
    card = turn(chat, "; ".join([*(f"v{i} = 0" for i in range(2000)), f"a{'x' * 200} = מכירות = 1", "del rows"]))
    lines = card.get_by_role("listitem")
    expect(lines).to_have_count(6)
    expect(lines.filter(has_text="deleted")).to_contain_text("rows")
    button(card, "Show all 2,003").click()
    expect(lines).to_have_count(2003)
    assert card.evaluate("card => card.scrollWidth <= card.clientWidth")
    button(card, "Undo").click()
    expect(button(card, "Redo")).to_be_visible()
    assert nb.value("['v1999' in globals(), rows]") == [False, [1]]
