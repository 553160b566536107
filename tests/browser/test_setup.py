"""The card that installs an agent and signs in to it."""

import pytest
from playwright.sync_api import expect

from tests.agents.fakes import AGENT, CODE, NODE, TESTED, Registry
from tests.support import quickstart
from tests.support.scripted import until
from tests.support.shell import member_menu, press_and_go_to


@pytest.fixture
def registry():
    server = Registry()
    server.publish_claude()
    yield server
    server.close()


def machine(**env):
    """A cell that gives the kernel a HOME of its own, and a PATH that holds only Node."""
    return f"import os; os.environ.update(HOME=os.getcwd(), PATH={str(NODE.parent)!r}, **{env!r})"


def test_from_nothing_installed_to_a_first_answer_in_two_clicks(notebook, registry):
    nb = notebook(machine(**registry.env, ANTHROPIC_API_KEY="right-key"), "Chat()")
    nb.run(0)
    nb.run(1)
    chat = nb.chat()
    card = chat.root.get_by_role("region", name="Set up Claude")
    expect(chat.button("Add Claude")).to_contain_text("Not installed")
    chat.button("Add Claude").click()
    expect(card).to_contain_text("Fetches @agentclientprotocol/claude-agent-acp from npm")
    chat.send("say the first answer")
    expect(chat.log).to_contain_text("has to be installed")

    registry.flowing.clear()
    chat.button("Install").dblclick()
    expect(card).to_contain_text("Installing Claude")
    chat.button("Cancel").dispatch_event("click", {"detail": 2})  # a slower second click meets what has come since
    assert registry.stalled.wait(90)
    expect(card.get_by_role("progressbar")).to_be_visible()
    expect(chat.root).not_to_contain_text("already being set up")
    chat.button("Cancel").click()
    expect(card).to_contain_text("Claude is not installed")

    registry.flowing.set()
    chat.button("Install").click()
    expect(chat.log.get_by_text("the first answer", exact=True)).to_be_visible(timeout=120_000)
    expect(card).to_have_count(0)


def test_the_quickstart_s_own_words_lead_from_demo_to_claude(notebook, registry):
    registry.publish_claude("99.0.0")
    nb = notebook(machine(**registry.env), *quickstart.CODE)
    chat, card = quickstart.go_from_demo_to_the_sign_in_card(nb)
    expect(chat.root).to_contain_text("99.0.0 is newer, but not tested")

    chat.send(quickstart.QUESTION)
    expect(chat.log).to_contain_text("Claude needs you to sign in")
    chat.send("say and one more")
    expect(chat.root.get_by_role("list", name="Queue")).to_contain_text("and one more")
    chat.button("Anthropic API key").click()
    card.get_by_placeholder("Anthropic API key").fill("right-key")
    chat.button("Use key").click()
    expect(chat.log.get_by_text("and one more", exact=True)).to_be_visible()
    first, second = nb.agents.prompts()
    assert (first.count(quickstart.QUESTION), "one more" in first, quickstart.QUESTION in second) == (1, False, False)
    asked = nb.value("[[message.text, message.to] for message in chat.messages if message.role == 'person']")
    assert asked[1:] == [[quickstart.QUESTION, ["Claude"]], ["say and one more", ["Claude"]]]

    for button, version in [("Install", "99.0.0"), ("Go back", TESTED)]:
        starts = len(nb.agents.started())
        member_menu(chat, "Claude", "Version")
        chat.button(f"{button}: {version}").click()
        until(lambda starts=starts: len(nb.agents.started()) > starts, 120)
        expect(card).to_have_count(0)
    member_menu(chat, "Claude", "Version")
    expect(chat.root.get_by_role("dialog")).to_contain_text(f"{TESTED} testedIn use")


def test_signing_in_by_key_device_code_and_pasted_code(notebook):
    nb = notebook(machine(), f"Chat(Persona('Bot', command={AGENT!r}))")
    nb.run(0)
    nb.run(1)
    chat = nb.chat()
    card = chat.root.get_by_role("region", name="Set up Bot")
    chat.send("say welcome in")

    chat.button("Bot API key").click()
    key = card.get_by_placeholder("Bot API key")
    expect(key).to_be_focused()
    expect(key).to_have_attribute("type", "password")
    key.fill("a-wrong-key")
    key.press("Enter")
    expect(card.get_by_role("alert")).to_contain_text("still not signed in")
    expect(key).to_be_focused()  # or a second try would paste the key into the message

    chat.button("Device code").click()
    expect(card).to_contain_text("WXYZ-12345")
    link = card.get_by_role("link", name="Open accounts.example")
    expect(link).to_have_attribute("href", "https://accounts.example/device")
    expect(link).to_have_attribute("target", "_blank")
    chat.button("Cancel").click()

    chat.input.fill("half written")
    press_and_go_to(chat.button("Bot account"), chat.input)
    expect(card).to_contain_text("Paste the code:")
    nb.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")  # its effects have run
    expect(chat.input).to_be_focused()  # or the rest of the message would go to the sign-in
    nb.save()
    nb.reload()
    card.get_by_role("link").focus()  # as on coming back from that site
    nb.page.evaluate("code => navigator.clipboard.writeText(code)", CODE)
    nb.page.keyboard.press("Control+v")
    expect(chat.input).to_have_value("half written")
    nb.page.keyboard.press("Enter")
    expect(chat.log.get_by_text("welcome in", exact=True)).to_be_visible()
    expect(card).to_have_count(0)
    saved = str(nb.save())
    assert "a-wrong-key" not in saved
    assert CODE not in saved
