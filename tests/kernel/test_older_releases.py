"""What an earlier release saved opens whole. The fixture is as 0.1.1 wrote it in JupyterLab: never save it again."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.kernel.real_kernel import Kernel
from tests.support.lab import ROOT
from tests.support.saved import MIME, bundles

SAVED = ROOT / "tests/fixtures/saved-by-0.1.1"


def only_fields_of(old, new):
    """`new`, without the fields that have been added since `old`."""
    if isinstance(old, dict):
        return {key: only_fields_of(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [only_fields_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("store", ["notebook", "journal"])
def test_either_store_of_0_1_1_gives_every_field_of_every_message(store, tmp_path):
    path, notebook = tmp_path / "analysis.ipynb", json.loads((SAVED / "analysis.ipynb").read_text())
    pages = [data[MIME] for data in bundles(notebook)]
    messages = [message for page in pages for message in page["messages"]]
    if store == "journal":
        notebook["cells"][0]["outputs"] = []
        journals = shutil.copytree(SAVED, tmp_path / ".data/notebook_chat/journals")
        with closing(sqlite3.connect(next(journals.glob("*.sqlite")))) as journal, journal:
            journal.execute("UPDATE chat SET json = json_set(json, '$.notebook', ?)", [str(path)])  # it was elsewhere
            query = "SELECT json FROM messages WHERE conversation = ? ORDER BY created"
            messages = [json.loads(text) for (text,) in journal.execute(query, [pages[0]["conversation"]["id"]])]
    path.write_text(json.dumps(notebook))

    kernel = Kernel(tmp_path, notebook=path.name)
    try:
        kernel.run("chat = Chat('demo', bot(), budget=5)", cellId="cell-0")
        assert kernel.value("[len(chat.messages), chat.title, chat.cost]") == [52, "Cleaning", 0.72]
        kernel.run("chat.export('now.json')")
    finally:
        kernel.close(now=True)
    assert only_fields_of(messages, json.loads((tmp_path / "now.json").read_text())["messages"]) == messages
