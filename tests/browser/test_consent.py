"""One click answers one card, and what a card or an editor shows is what goes."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.replies import permission, question, tool
from tests.support.scripted import until
from tests.support.shell import (
    alert,
    button,
    chips,
    choose_files,
    dialog,
    member_menu,
    play,
    queue,
    replies,
    start,
    total,
)

CLAUDE = "chat = Chat(bot(agent='claude', mode='ask')); chat"
HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./setup.sh"}]}]}}


def asking(call_id, command, **arguments):
    call = tool(call_id, command, status="pending", kind="execute", rawInput={"command": command, **arguments})
    return call, permission(call_id, allow_once="Allow", reject_once="Reject")


def click_what_comes_next(name, replacing):
    """Clicks a button, and then the one that takes its place, in the frame in which that appears."""
    expect(replacing).to_be_enabled()
    replacing.evaluate(
        """async (first, name) => {
            const root = first.getRootNode();
            const once = {detail: 1, bubbles: true, cancelable: true};
            const click = (button) => button.dispatchEvent(new MouseEvent('click', once));
            const next = () => [...root.querySelectorAll('button')].find(
                (button) => button !== first && (button.ariaLabel ?? button.textContent) === name);
            click(first);
            while (first.isConnected || !next()) await new Promise(requestAnimationFrame);
            click(next());
        }""",
        name,
    )


def test_a_double_click_answers_one_approval_and_one_form(notebook):
    nb, chat = start(notebook)
    reply = play(chat, *asking("1", "ls"), *asking("2", "rm -r data"), question("First?"), question("Second?"))
    click_what_comes_next("Allow", replacing=button(reply, "Allow"))
    button(reply, "Reject").click()
    click_what_comes_next("Answer", replacing=button(reply, "Answer"))
    button(reply, "Decline").click()
    until(lambda: not nb.value("chat.busy"))
    assert nb.value("[call.approval.state for call in chat.messages[-1].tool_calls]") == ["allowed", "rejected"]
    assert nb.value("[p.state for p in chat.messages[-1].parts if p.type == 'question']") == ["answered", "declined"]


def test_a_double_click_drops_one_queued_message(notebook):
    nb, chat = start(notebook)
    for text in ("gate go", "say A", "say B"):
        chat.send(text)
    expect(queue(chat)).to_have_count(2)
    click_what_comes_next("Drop queued message", replacing=chat.button("Drop queued message").last)
    nb.agents.open_gate("go")
    expect(replies(chat).nth(1)).to_contain_text("A")


def test_a_card_shows_all_that_bears_on_the_decision(notebook):
    _, chat = start(notebook)
    reply = play(chat, *asking("1", "rm -r build", cwd="/other/project", sandbox_permissions="require_escalated"))
    expect(reply.get_by_role("group").get_by_role("definition")).to_have_text(["/other/project", "require_escalated"])
    button(reply, "Reject").click()

    ways = [{"const": "drop", "title": "Drop", "description": "Loses 4,000 rows"}, {"const": "fill", "title": "Fill"}]
    fields = {
        "ways": {"type": "array", "title": "Ways", "maxItems": 1, "items": {"anyOf": ways}},
        "tag": {"type": "string", "title": "Tag", "maxLength": 3},
        "since": {"type": "string", "title": "Since", "format": "date"},
    }
    reply = play(chat, question("How?", **fields))
    form = reply.get_by_role("form")
    form.get_by_label("Loses 4,000 rows").check()
    form.get_by_label("Fill").check()
    form.get_by_label("Tag").fill("long")
    expect(form.get_by_label("Since")).to_have_attribute("type", "date")
    form.get_by_label("Since").fill("2030-01-31")
    button(form, "Answer").click()
    expect(form.get_by_role("alert")).to_have_text("Ways must have at most 1 chosen.")
    form.get_by_label("Fill").uncheck()
    button(form, "Answer").click()
    expect(form.get_by_role("alert")).to_have_text("Tag must have at most 3 characters.")
    form.get_by_label("Tag").fill("ok")
    button(form, "Answer").click()
    expect(reply).to_contain_text('{"ways": ["drop"], "tag": "ok", "since": "2030-01-31"}')


def attached(chat):
    return chat.root.get_by_role("list", name="Attached").get_by_role("listitem")


def test_an_editor_shows_its_attachments_and_sends_only_those(notebook):
    nb, chat = start(notebook, "payroll, sales = [31337], [1]\nchat = Chat(bot()); chat")
    chat.send("gate go")
    chat.send("say about #payroll ")
    chat.button("Edit queued message").click()
    expect(attached(chat)).to_contain_text(["payroll"])
    chat.root.get_by_label("Queued text").fill("say about #sales")
    expect(attached(chat)).to_have_count(0)
    chat.button("Save").click()
    nb.agents.open_gate("go")
    until(lambda: len(nb.agents.prompts()) == 2)
    assert ("payroll" in nb.agents.prompts()[1], "<variable>\nsales" in nb.agents.prompts()[1]) == (False, True)

    until(lambda: nb.value("not chat.busy"))
    nb.value("chat.ask('say sum it', attach=[payroll]).text")
    chat.log.locator("article[aria-label$='wrote']").last.hover()
    chat.button("Edit").last.click()
    expect(attached(chat)).to_contain_text(["with values"])
    chat.button("Remove payroll").click()
    chat.button("Send again").click()
    until(lambda: len(nb.agents.prompts()) == 4)
    assert nb.agents.prompts()[3].endswith("\nsay sum it")
    assert "<variable>" not in nb.agents.prompts()[3]


def test_what_cannot_go_is_said_before_sending_and_the_draft_is_kept(notebook):
    nb, chat = start(notebook)
    bad = [{"name": name, "mimeType": "image/png", "buffer": b"no image"} for name in ("one.png", "two.png")]
    choose_files(chat, *bad, {"name": "a.csv", "mimeType": "text/csv", "buffer": b"a,b"})
    expect(alert(chat, "one.png cannot be read")).to_contain_text("two.png cannot be read")
    expect(chips(chat)).to_have_count(1)
    chat.send("/review it")
    expect(alert(chat, "A slash command goes alone")).to_be_visible()
    expect(chat.input).to_have_value("/review it")
    expect(chips(chat)).to_have_count(1)
    assert nb.agents.prompts() == []


def test_footers_show_enough_digits_to_add_up(notebook):
    _, chat = start(notebook)
    for cost, shown in [(0.03, "$0.03"), (0.014, "$0.014"), (0.01234, "$0.0123"), (0.01234, "$0.0123")]:
        expect(play(chat, {"cost": cost})).to_contain_text(f"· {shown} ·")
    expect(total(chat)).to_have_text("$0.0686 total")


@pytest.mark.parametrize(("answer", "loaded"), [("Trust", True), ("Continue without", False)])
def test_the_folder_s_settings_wait_for_a_card_whose_answer_can_be_taken_back(notebook, answer, loaded):
    nb = notebook(CLAUDE)
    (nb.folder / ".claude").mkdir()
    (nb.folder / ".claude/settings.json").write_text(json.dumps(HOOK))
    nb.run(0)
    chat = nb.chat()
    chat.input.focus()
    card = chat.root.get_by_role("region", name="Set up Bot")
    expect(card).to_contain_text(".claude/settings.jsonRuns a command")
    expect(card).to_contain_text("./setup.sh")
    chat.send("say hello")
    expect(replies(chat).first).to_contain_text("Waiting for you")
    assert nb.agents.started() == []
    button(card, answer).click()
    expect(replies(chat).first).to_contain_text("hello")
    assert ("settingSources" not in json.dumps(nb.agents.received("session/new"))) == loaded

    member_menu(chat, "Bot", "Folder settings")
    button(dialog(chat), "Revoke" if loaded else "Ask again").click()
    expect(dialog(chat)).to_contain_text("You are asked about them when it starts")
    button(dialog(chat), "Close").click()
    chat.input.focus()
    expect(button(card, "Trust")).to_be_visible()


def test_a_failed_start_lists_the_withheld_variables_and_so_does_the_menu(notebook):
    nb, chat = start(
        notebook,
        "os.environ['CORP_GATEWAY'] = 'on'\nstart = ['/bin/sh', '-c', '[ $CORP_GATEWAY ] && exec \"$@\"', 'sh']\n"
        "chat = Chat(Persona('Bot', command=[*start, *bot().command])); chat",
    )
    chat.input.focus()
    chat.button("Pass CORP_GATEWAY").click()
    until(nb.agents.running)
    expect(chat.root.get_by_role("list", name="Withheld variables")).to_have_count(0)
    member_menu(chat, "Bot", "Environment variables")
    dialog(chat).get_by_label("CORP_GATEWAY").click()
    until(lambda: not nb.agents.running())
