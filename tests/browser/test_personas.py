from pathlib import Path

from playwright.sync_api import expect

from tests.support.scripted import AGENT, until
from tests.support.shell import (
    TWO_BOTS,
    alert,
    ask,
    dialog,
    member,
    member_menu,
    options,
    run_chat,
    start,
    total,
    write_settings,
)


def test_a_new_chat_is_empty_and_personas_come_and_go(notebook):
    nb = notebook("chat = Chat(); chat")
    write_settings(nb, "Ada", "Bob", "Cyd")
    chat = run_chat(nb)
    expect(chat.button("Add Demo")).to_contain_text("Ready")
    expect(chat.button("Add Claude")).to_contain_text("Not installed")

    chat.send("say to whom it may concern")
    expect(options(chat).first).to_be_visible()
    expect(chat.input).to_have_value("say to whom it may concern")
    assert nb.agents.started() == []
    options(chat).filter(has_text="Ada").click()
    nb.page.keyboard.press("Enter")
    expect(total(chat)).to_have_text("$0.03 total")

    chat.button("Add a persona").click()
    chat.root.get_by_role("menuitem", name="Bob").click()
    until(lambda: nb.agents.running("Bob"))
    expect(chat.picker("Persona")).to_have_text("Bob")
    assert nb.agents.started("Cyd") == []
    ask(chat, "joined by a mention", "@cyd")
    assert nb.value("chat.roster") == ["Ada", "Bob", "Cyd"]

    member_menu(chat, "Cyd", "Remove from chat")
    until(lambda: not nb.agents.running("Cyd"))
    expect(chat.picker("Persona")).to_have_text("Choose a persona")
    member_menu(chat, "Ada", "Remove from chat")
    expect(chat.picker("Persona")).to_have_text("Bob")
    expect(chat.log).to_contain_text("joined by a mention")
    expect(total(chat)).to_have_text("$0.06 total")


def test_the_bar_follows_a_mention_and_the_persona_stays_active(notebook):
    nb, chat = start(notebook, "chat = Chat(bot('Ada'), bot('Bob', model='deep')); chat")
    ask(chat, "from the first")
    context = chat.root.get_by_role("meter", name="Context")
    expect(context).to_be_visible()

    chat.input.press_sequentially("@b")
    expect(options(chat)).to_have_count(1)
    chat.input.press("Tab")
    expect(chat.input).to_have_value("@Bob ")
    expect(chat.picker("Persona")).to_have_text("Bob")
    expect(chat.picker("Model")).to_have_text("Deep")
    expect(context).to_be_hidden()
    chat.input.press_sequentially("/")
    expect(chat.root.get_by_role("listbox")).to_contain_text("Bob's commands")
    for lookalike in ("mail me@Bob.org", "`@Bob`", "@Bobby", "@Bob.route"):
        chat.input.fill(lookalike)
        expect(chat.picker("Persona")).to_have_text("Ada")

    chat.send("@Bob check that")
    expect(chat.log).to_contain_text("Echo: ")
    assert "from the first" in nb.agents.prompts("Bob")[0]
    ask(chat, "still the second")
    assert len(nb.agents.prompts("Bob")) == 2
    assert nb.value("chat.active") == "Bob"

    chat.input.fill("@Bob, say picked")
    chat.pick("Persona", "Ada")
    expect(chat.input).to_have_value("say picked")
    chat.input.press("Enter")
    until(lambda: len(nb.agents.prompts("Ada")) == 2)
    nb.value("setattr(chat, 'active', 'Bob')")
    expect(chat.picker("Persona")).to_have_text("Bob")


def test_several_answer_at_once_and_each_shows_its_state(notebook):
    nb, chat = start(notebook, TWO_BOTS)
    chat.input.fill("@Ada @Bob hang")
    expect(chat.picker("Persona")).to_have_text("Ada, Bob")
    chat.input.press("Enter")
    until(lambda: len(nb.agents.prompts()) == 2)
    expect(chat.button("Ada, working")).to_be_visible()
    member_menu(chat, "Ada", "Stop Ada")
    expect(chat.button("Ada, idle")).to_be_visible()
    expect(chat.button("Bob, working")).to_be_visible()

    chat.send("@Ada edit")
    expect(chat.button("Ada, needs you")).to_be_visible()
    chat.button("Stop").click()
    expect(chat.button("Stop")).to_be_hidden()
    chat.send("@Bob crash")
    expect(chat.button("Bob, failed")).to_be_visible()
    expect(chat.picker("Persona")).to_have_text("Bob")
    member_menu(chat, "Bob", "Show log")
    expect(dialog(chat)).to_contain_text("Segmentation fault in frobnicator")
    nb.page.keyboard.press("Escape")
    expect(member(chat, "Bob")).to_be_focused()
    ask(chat, "back again")
    expect(chat.button("Bob, idle")).to_be_visible()


def test_an_agent_that_exits_at_once_says_why_and_can_be_tried_again(notebook):
    nb = notebook("import sys; chat = Chat(Persona('Mine', command=[sys.executable, 'mine.py'])); chat")
    (nb.folder / "mine.py").write_text("this is not Python at all")
    chat = run_chat(nb)
    chat.input.click()
    expect(alert(chat, "SyntaxError")).to_be_visible()
    (nb.folder / "mine.py").write_text(Path(AGENT).read_text())
    chat.button("Retry").click()
    expect(chat.picker("Model")).to_have_text("Swift")
    expect(alert(chat, "SyntaxError")).to_be_hidden()


def test_a_stray_api_key_is_pointed_out_and_can_be_withheld(notebook):
    key = "os.environ['ANTHROPIC_API_KEY'] = 'dummy-' + 'secret'"
    nb, chat = start(notebook, f"{key}; chat = Chat(bot('Claude', agent='claude', mode='ask')); chat")
    expect(chat.root).to_contain_text("ANTHROPIC_API_KEY is passed to Claude")
    ask(chat, "with the key")
    chat.button("Withhold it").click()
    expect(chat.root).not_to_contain_text("is passed to Claude")
    ask(chat, "without it")
    member(chat, "Claude").click()
    chat.root.get_by_role("menuitemcheckbox", name="Pass ANTHROPIC_API_KEY", checked=False).click()
    expect(chat.root).to_contain_text("is passed to Claude")
    ask(chat, "with it again")
    assert ["ANTHROPIC_API_KEY" in entry["env"] for entry in nb.agents.received("start")] == [True, False, True]
    member_menu(chat, "Claude", "Show log")
    expect(dialog(chat)).to_contain_text("Starting")
    expect(chat.root).not_to_contain_text("dummy-secret")
