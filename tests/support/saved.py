"""Reads what a notebook's JSON holds of its chats."""

import shutil

from tests.support.scripted import until

MIME = "application/vnd.notebook-chat+json"


def bundles(notebook):
    outputs = [output.get("data", {}) for cell in notebook["cells"] for output in cell.get("outputs", [])]
    return [data for data in outputs if MIME in data]


def saved_html(notebook):
    return "".join("".join(data["text/html"]) for data in bundles(notebook))


def saved_texts(notebook):
    messages = [message for data in bundles(notebook) for message in data[MIME]["messages"]]
    return [
        "".join(part.get("text", "") for part in message["parts"] if not part.get("pointer"))
        for message in messages
        if not message["streaming"]
    ]


def wait_until_saved(nb, text):
    until(lambda: text in saved_texts(nb.json()))


def move_to_another_machine(nb):
    nb.restart()
    for private in (".data", ".agent"):
        shutil.rmtree(nb.folder / private, ignore_errors=True)
