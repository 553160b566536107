"""Working the widget from a test."""

import json
import re

from playwright.sync_api import expect

from tests.support.scripted import bot, script

TWO_BOTS = "chat = Chat(bot('Ada'), bot('Bob')); chat"


def run_chat(nb, cell=0, index=0):
    nb.run(cell)
    chat = nb.chat(index)
    expect(chat.root).not_to_contain_text("Connecting to the kernel")
    return chat


def start(notebook, source="chat = Chat(bot()); chat", *more):
    nb = notebook(source, *more)
    return nb, run_chat(nb)


def ask(chat, words, to=""):
    """Has a persona say `words`, and waits for its turn to end."""
    chat.send(f"{to} say {words}".strip())
    expect(chat.log.get_by_text(words, exact=True).last).to_be_visible()
    expect(chat.button("Stop")).to_be_hidden()


def replies(chat):
    return chat.log.locator("article[aria-label^='Reply from']")


def play(chat, *steps):
    """Has the agent run these steps, and returns its reply."""
    before = replies(chat).count()
    chat.send(script(*steps))
    return replies(chat).nth(before)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press_and_go_to(control, field):
    """The focus is in `field` before the kernel can have answered."""
    control.evaluate("(control, field) => { control.click(); field.focus() }", field.element_handle())


def clipboard(nb):
    return nb.page.evaluate("navigator.clipboard.readText()")


def member(chat, name):
    return chat.root.get_by_role("button", name=re.compile(f"^{name}, "))


def member_menu(chat, name, entry):
    member(chat, name).click()
    chat.root.get_by_role("menuitem", name=entry).click()


def options(chat):
    return chat.root.get_by_role("listbox").get_by_role("option")


def alert(chat, text):
    return chat.root.get_by_role("alert").filter(has_text=text)


def dialog(chat):
    return chat.root.get_by_role("dialog")


def queue(chat):
    return chat.root.get_by_role("list", name="Queue").get_by_role("listitem")


def chips(chat):
    return chat.root.get_by_title("See what will be sent")


def active_chip(chat):
    return chat.root.get_by_role("group", name="Active cell")


def total(chat):
    return chat.root.get_by_title("Cost by persona and model")


def choose_files(chat, *files):
    with chat.root.page.expect_file_chooser() as chooser:
        chat.button("Attach files").click()
    chooser.value.set_files(files)


def settings_file(nb):
    file = nb.folder / ".config/notebook_chat.toml"
    file.parent.mkdir(exist_ok=True)
    return file


def write_settings(nb, *names, top=""):
    """Defines scripted personas in the user's settings."""
    tables = [f"[personas.{name}]\ncommand = {json.dumps(list(bot(name).command))}\n" for name in names]
    settings_file(nb).write_text("\n".join([top, *tables]))
