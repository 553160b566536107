"""The Local model card, on a server that the test starts. Nothing here may press Find without an address."""

import contextlib

from playwright.sync_api import expect

from tests.support.model_servers import ModelServer

MACHINE = "import os; os.environ.update(HOME=os.getcwd(), JUPYTER_CONFIG_DIR=os.getcwd(), PATH='')"


def test_a_model_is_added_by_keyboard_outlasts_a_restart_and_can_be_edited(notebook):
    nb = notebook(MACHINE, "Chat()")
    nb.run(0)
    nb.run(1)
    chat, keyboard = nb.chat(), nb.page.keyboard
    card = chat.root.get_by_role("dialog", name="Local model")
    with contextlib.closing(ModelServer()) as server:
        chat.button("Enter an address").click()
        keyboard.type("not an address\n")
        expect(card.get_by_role("alert")).to_contain_text("such as localhost:11434")
        card.get_by_label("Server address").fill(f"127.0.0.1:{server.server_port}/v1/")
        keyboard.press("Enter")
        models = card.get_by_role("region").get_by_role("button")
        expect(models).to_contain_text(["qwen3Calls tools", "gemma3:1bCannot call tools", "gpt-4o"])
        expect(models.first).to_be_focused()
        keyboard.press("Tab")
        keyboard.press("Enter")
        expect(chat.root.get_by_role("region", name="Set up gemma3-1b")).to_contain_text("not installed")
        expect(chat.picker("Persona")).to_contain_text("gemma3-1b")
        expect(chat.input).to_be_focused()

    nb.restart()
    nb.run(0)
    nb.run(1)
    expect(chat.picker("Persona")).to_contain_text("gemma3-1b")
    chat.menu("Settings")
    chat.button("Edit gemma3-1b").click()
    expect(chat.root.get_by_label("Server address")).to_have_value(server.url)
    chat.root.get_by_label("Server address").fill("localhost:9/v1")
    chat.button("Save").click()
    expect(chat.button("Edit gemma3-1b")).to_be_visible()
    assert 'server = "http://localhost:9"' in (nb.folder / "notebook_chat.toml").read_text()
