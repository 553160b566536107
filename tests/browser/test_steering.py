"""Steering and going back, in JupyterLab."""

from playwright.sync_api import expect

from tests.support.saved import saved_html
from tests.support.scripted import until
from tests.support.shell import button, replies, run_chat, start

CHAT = "chat = Chat(bot('Ada', '--steers', '--forks'), bot('Bob')); chat"


def test_a_turn_is_steered_and_then_edited_away_across_a_restart(notebook):
    nb, chat = start(notebook, CHAT)
    field, queue = chat.root.get_by_label("Message", exact=True), chat.root.get_by_role("list", name="Queue")
    chat.send("@Ada say one")
    expect(replies(chat).first).to_contain_text("$0.03")
    chat.send("gate go")
    reply = replies(chat).nth(1)
    expect(reply).to_contain_text("Before")
    field.fill("by key")
    field.press("Control+Enter")
    expect(reply.locator(".bubble")).to_have_count(1)
    field.fill("by button")
    button(chat.root, "Steer").dblclick()
    expect(field).to_be_focused()
    chat.send("from the queue")
    button(queue, "Steer the running turn").dblclick()
    expect(reply.locator(".bubble")).to_have_text(["by key", "by button", "from the queue"])
    nb.agents.open_gate("go")
    expect(reply.locator(".reply-body > :last-child")).to_contain_text("after.")
    expect(chat.log.locator(".bubble")).to_have_count(5)

    chat.send("@Bob gate later")
    expect(replies(chat).nth(2)).to_contain_text("Before")
    field.fill("say next")
    expect(button(chat.root, "Steer")).to_be_hidden()
    field.press("Control+Enter")
    expect(queue).to_contain_text("Bob cannot take it during this turn")
    nb.agents.open_gate("later")
    expect(chat.log.locator(".by-person").last).to_contain_text("Could not go into the turn, so it went next")
    until(lambda: "it went next" in saved_html(nb.json()) and not nb.value("chat.busy"))

    button(reply, "Retry").click()
    expect(chat.root.get_by_role("dialog")).to_contain_text("This also replaces 5 later messages")
    nb.page.keyboard.press("Escape")
    nb.restart()
    chat = run_chat(nb)
    button(chat.log.locator(".by-person", has_text="gate go"), "Edit").click()
    expect(chat.log).to_contain_text("This also replaces 5 later messages")
    editor = chat.root.get_by_label("Edited text")
    editor.fill("recall")
    editor.press("Enter")
    expect(replies(chat)).to_have_count(2)
    expect(replies(chat).last.locator(".reply-body")).to_contain_text("say one")
    expect(replies(chat).last).not_to_contain_text("gate")
    assert len(nb.agents.received("session/fork")) == 1
    expect(field).to_be_focused()

    button(chat.log, "9 replaced messages").click()
    folded = chat.log.locator(".replaced")
    expect(folded).to_contain_text("by button")
    expect(button(folded, "Retry").or_(button(folded, "Edit"))).to_have_count(0)

    # A fold lies between this reply and what steers it, which is first sent back for a slip.
    nb.value("globals().update(sales=1)")
    button(chat.log, "9 replaced messages").click()
    chat.send("@Ada gate last")
    expect(replies(chat).last).to_contain_text("Before")
    chat.send("@Bob say aside")
    button(replies(chat).filter(has_text="aside"), "Retry").click()
    expect(button(chat.log, "1 replaced message")).to_be_visible()
    field.fill("@Ada use #saless")
    field.press("Control+Enter")
    button(chat.root, "Send as it is").click()
    expect(replies(chat).locator(".bubble")).to_have_text(["@Ada use #saless"])
    expect(chat.log.locator(".bubble", has_text="#saless")).to_have_count(1)

    nb.agents.open_gate("last")
    expect(chat.button("Stop")).to_be_hidden()
    button(chat.log.locator(".by-person", has_text="recall"), "Edit").click()
    editor.fill("half a thought")
    button(chat.log.get_by_role("article").first, "Edit").click()
    editor.first.press("Enter")
    expect(field).to_have_value("half a thought")
