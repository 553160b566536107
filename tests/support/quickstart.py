"""Does what the README and the quickstart tell a newcomer to do, in their own words."""

import json
import re

from playwright.sync_api import expect

from tests.support.lab import ROOT

CELLS = json.loads((ROOT / "examples/quickstart.ipynb").read_text())["cells"]
CODE = ["".join(cell["source"]) for cell in CELLS if cell["cell_type"] == "code"]
WORDS = " ".join(" ".join("".join(cell["source"]) for cell in CELLS if cell["cell_type"] == "markdown").split())
README = " ".join((ROOT / "README.md").read_text().split())

TO_DEMO = re.search(r"then send \*\*(.+?)\*\*", WORDS)[1]
PERSONA = re.search(r"Click \*\*\+\*\* at the top of the chat and pick (\w+)", WORDS)[1]
INSTALL = re.search(r"click \*\*(\w+)\*\* on its card", WORDS)[1]
QUESTION = re.search(r"Then ask: \*(.+?)\*", WORDS)[1]


def add_persona(chat):
    """Returns its card."""
    chat.button("Add a persona").click()
    chat.root.get_by_role("menuitem", name=PERSONA, exact=True).click()
    expect(chat.picker("Persona")).to_have_text(PERSONA)
    return chat.root.get_by_role("region", name=f"Set up {PERSONA}")


def go_from_demo_to_the_sign_in_card(nb):
    """`nb` holds a cell that prepares the machine, and then `CODE`. Returns the chat and the card."""
    assert "notebook-chat demo" in README
    assert f'"{QUESTION}"' in README
    for index in range(1 + len(CODE)):
        nb.run(index)
    chat = nb.chat()
    chat.send(TO_DEMO)
    chat.button("Allow for this turn").click()
    expect(chat.button("Undo")).to_be_visible()

    card = add_persona(chat)
    expect(card).to_contain_text("the tested version")
    expect(chat.input).to_be_focused()
    card.get_by_role("button", name=INSTALL, exact=True).click()
    expect(card).to_contain_text(f"Sign in to {PERSONA}", timeout=120_000)
    assert nb.value("[message.text for message in chat.messages if message.role == 'person']") == [TO_DEMO]
    return chat, card
