import json
import re

from playwright.sync_api import expect

from tests.support.scripted import script, update
from tests.support.shell import alert, ask, dialog, options, run_chat, start, total


def last_config(nb):
    return nb.agents.received("session/prompt")[-1]["config"]


def test_model_effort_and_mode_are_picked_in_the_bar(notebook):
    nb, chat = start(notebook)
    chat.input.click()
    expect(chat.picker("Model")).to_have_text("Swift")
    chat.pick("Effort", "Low")
    chat.pick("Model", "Deep")
    expect(chat.picker("Effort")).to_have_text("High")
    chat.picker("Effort").press("Enter")
    expect(options(chat)).to_have_text(["High", "Max"])
    nb.page.keyboard.press("ArrowDown")
    nb.page.keyboard.press("Enter")
    chat.pick("Mode", "Plan")
    ask(chat, "configured")
    assert last_config(nb) == {"model": "deep", "effort": "max", "mode": "plan"}
    expect(chat.log).to_contain_text("Deep")
    expect(chat.log).to_contain_text("$0.03")
    expect(chat.root.get_by_role("meter", name="Context")).to_have_text("16%")
    expect(total(chat)).to_have_text("$0.03 total")

    chat.pick("Model", "Broken")
    expect(alert(chat, "That model is down for repairs")).to_be_visible()
    expect(chat.picker("Model")).to_have_text("Deep")

    chat.pick("Model", "Tiny")
    expect(chat.picker("Effort")).to_be_hidden()
    chat.send(script(update("current_mode_update", currentModeId="auto"), {"gate": "go"}))
    expect(chat.picker("Mode")).to_have_text("Auto")


def test_an_agent_with_only_the_older_calls_gets_the_same_pickers(notebook):
    nb, chat = start(notebook, "chat = Chat(bot('Bot', '--older')); chat")
    chat.picker("Persona").focus()
    chat.pick("Model", "Deep")
    chat.pick("Mode", "Plan")
    ask(chat, "configured")
    assert (last_config(nb)["model"], last_config(nb)["mode"]) == ("deep", "plan")
    expect(chat.picker("Effort")).to_be_hidden()


def test_switches_and_long_grouped_lists(notebook):
    groups = [
        {
            "group": side,
            "name": side,
            "options": [{"value": f"{side}{n}", "name": f"Zone {side[0]}{n}"} for n in range(150)],
        }
        for side in ("North", "South")
    ]
    extra = [
        {"id": "fast", "name": "Fast <b>mode</b>", "type": "boolean", "currentValue": False},
        {"id": "region", "name": "Region", "type": "select", "currentValue": "North0", "options": groups},
    ]
    nb = notebook("chat = Chat(bot('Bot', '--options', 'extra.json')); chat")
    (nb.folder / "extra.json").write_text(json.dumps(extra))
    chat = run_chat(nb)
    chat.input.click()
    chat.root.get_by_role("switch", name="Fast <b>mode</b>").click()
    chat.picker("Region").click()
    expect(options(chat)).to_have_count(300)
    box, popup = chat.root.bounding_box(), chat.root.get_by_role("listbox").bounding_box()
    assert box["y"] <= popup["y"] and popup["y"] + popup["height"] <= box["y"] + box["height"]
    nb.page.keyboard.type("south 142")
    expect(chat.root.get_by_role("listbox")).to_have_text("SouthZone S142")
    nb.page.keyboard.press("Enter")
    expect(chat.picker("Region")).to_have_text("Region Zone S142")
    ask(chat, "configured")
    assert (last_config(nb)["fast"], last_config(nb)["region"]) == (True, "South142")
    expect(chat.root.get_by_role("switch")).to_be_checked()


def test_the_total_never_claims_more_than_is_known(notebook):
    _, chat = start(notebook, "chat = Chat(bot('Mute', '--no-cost'), bot('Ada'), bot('Euro', '--no-cost')); chat")
    expect(total(chat)).to_be_hidden()
    ask(chat, "free of charge?", "@Mute")
    expect(total(chat)).to_have_text("Cost unknown")
    ask(chat, "priced", "@Ada")
    expect(total(chat)).to_have_text("$0.03 total (partial)")
    chat.send("@Euro " + script(update("usage_update", used=1, size=9, cost={"amount": 1.5, "currency": "EUR"})))
    expect(total(chat)).to_have_text("$0.03 + 1.5 EUR total (partial)")
    total(chat).click()
    rows = ["Mute.*Swift.*1,240unknown", "Ada.*1,240[$]0.03", "Euro.*1.5 EUR"]
    expect(dialog(chat).locator("tbody tr")).to_have_text([re.compile(row) for row in rows])
    total(chat).press("Escape")
    expect(dialog(chat)).to_be_hidden()


def test_the_budget_warns_then_holds_until_it_is_raised(notebook):
    nb, chat = start(notebook)

    def set_budget(text):
        chat.root.get_by_label("Dollars for this chat").fill(text)
        chat.button("Save").click()

    chat.menu("Budget")
    set_budget("plenty")
    expect(alert(chat, "Give a number of dollars")).to_be_visible()
    set_budget("$0,035")
    expect(dialog(chat)).to_be_hidden()
    assert nb.value("chat.budget") == 0.035
    ask(chat, "first")
    expect(chat.root.get_by_role("status").filter(has_text="has spent $0.03")).to_be_visible()
    chat.send("say second")
    expect(alert(chat, "Nothing more is sent")).to_be_visible()
    expect(chat.button("Stop")).to_be_hidden()
    chat.send("say third")
    expect(chat.input).to_have_value("say third")
    expect(alert(chat, "Raise it in the chat's menu")).to_be_visible()

    chat.button("Raise it").click()
    set_budget("1,000")
    expect(chat.root.get_by_role("alert")).to_have_count(0)
    assert nb.value("chat.budget") == 1000
    chat.input.press("Enter")
    expect(total(chat)).to_have_text("$0.09 total")
