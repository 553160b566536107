import re

from playwright.sync_api import expect

from tests.support.replies import permission, question, tool
from tests.support.shell import button, play, replies, start


def test_an_edit_shows_its_diff_and_then_the_answer(notebook):
    nb, chat = start(notebook)
    chat.send("edit")
    asking = chat.log.get_by_role("group", name="Make this edit?")
    expect(asking.locator("del")).to_have_text("m = mean(x)")
    expect(asking.locator("ins")).to_have_text("m = nanmean(x)")
    expect(asking.get_by_role("button")).to_have_text(["Allow", "Reject", "", ""])
    button(asking, "More choices").click()
    expect(asking.get_by_role("menuitem")).to_have_text(["Always allow"])
    expect(replies(chat).first).to_contain_text(re.compile(r"Waiting for you · \d+ s"))

    nb.save()
    nb.reload()
    chat = nb.chat()
    chat.button("Allow").press("Enter")
    expect(replies(chat).first).to_contain_text("Permission answer: allow_once.")
    expect(replies(chat).first).to_contain_text("Edit clean.py · Allowed")
    expect(replies(chat).first).not_to_contain_text("Allowed by")
    expect(chat.input).to_be_focused()

    nb.page.keyboard.type("edit")
    expect(chat.input).to_have_value("edit")
    nb.page.keyboard.press("Enter")
    chat.button("Reject").click()
    expect(replies(chat).nth(1)).to_contain_text("Permission answer: reject_once.")
    expect(replies(chat).nth(1).get_by_role("img", name="Not run")).to_be_visible()

    chat.send("edit")
    expect(chat.button("Allow")).to_be_enabled()
    nb.restart()
    expect(chat.button("Allow")).to_be_disabled()
    expect(replies(chat).nth(2)).to_contain_text("Cut off before it finished")
    expect(chat.button("Stop Bot")).to_have_count(0)


def test_a_command_is_shown_whole_with_nothing_hidden(notebook):
    _, chat = start(notebook)
    command = "echo start" + "\n" * 40 + "echo " + "x" * 500 + " \u202eevil\rrm data.csv"
    call = tool("1", "Tidy up", status="pending", kind="execute", rawInput={"command": command})
    reply = play(chat, call, permission("1", reject_once="No, tell it why", allow_once="Go on"))
    code = reply.get_by_role("group", name="Run this command?").locator(".code")
    expect(code).to_contain_text("⟨U+202E⟩evil⟨U+000D⟩rm data.csv")
    assert code.evaluate("box => box.scrollHeight == box.clientHeight && box.scrollWidth == box.clientWidth")

    button(reply, "Stop Bot").click()
    expect(reply).to_contain_text("Not answered")
    expect(button(reply, "Go on")).to_have_count(0)


def test_a_question_is_a_form_whose_answers_reach_the_agent(notebook):
    _, chat = start(notebook)
    fields = {
        "column": {
            "type": "string",
            "title": "Column",
            "oneOf": [{"const": "amt", "title": "Amount"}, {"const": "d", "title": "Date"}],
        },
        "rows": {"type": "integer", "title": "Rows", "minimum": 1, "default": 5},
        "steps": {"type": "array", "title": "Steps", "items": {"type": "string", "enum": ["trim", "parse"]}},
        "backup": {"type": "boolean", "title": "Keep a backup"},
        "note": {"type": "string", "title": "Note"},
    }
    reply = play(chat, question("How shall I clean it?", required=["column", "steps"], **fields))
    form = reply.get_by_role("form", name="How shall I clean it?")
    form.get_by_label("Amount").check()
    form.get_by_label("Rows").fill("12")
    form.get_by_label("Keep a backup").check()
    button(form, "Answer").click()
    expect(form.get_by_role("alert")).to_have_text("Steps is required.")
    form.get_by_label("parse").check()
    button(form, "Answer").click()
    expect(reply).to_contain_text('{"column": "amt", "rows": 12, "steps": ["parse"], "backup": true}')
    expect(reply).to_contain_text("Column: Amount")

    reply = play(chat, question("Anything else?", note=fields["note"]))
    button(reply, "Decline").click()
    expect(reply).to_contain_text('"action": "decline"')
    expect(reply).to_contain_text("Declined")
