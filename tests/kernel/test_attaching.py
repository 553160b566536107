"""Typed #names and attach=."""

import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from tests.support.lab import notebook_json
from tests.support.scripted import bot


def chips(chat, text="look", **how):
    chat.ask(text, **how)
    return chat.messages[-2].attachments


def test_only_a_typed_name_outside_code_attaches_a_schema(make_chat, agents, define):
    define(sales=pd.DataFrame({"amount": [1204.5]}), comment=1, größe=2)
    chat = make_chat(bot())
    assert [chip.label for chip in chips(chat, "Compare #sales, (#größe) and #sales.")] == ["sales", "größe"]
    assert "amount: float64" in agents.prompts()[0]
    assert "1204.5" not in agents.prompts()[0]
    for text in ("# comment", "#123", "`#sales`", "```\n#sales\n```", "so\n\n    x #sales", "a.b/#sales", "#salesman"):
        assert chips(chat, text) == [], text


def test_objects_figures_and_paths_are_sent_as_their_chips_show(make_chat, agents, define, workspace):
    sales = pd.DataFrame({"amount": [1204.5] * 1_000_000})
    define(sales=sales)
    axes = Figure().subplots()
    (workspace / "notes.txt").write_text("March is low")
    Image.new("RGB", (4, 4)).save("photo.jpg")
    given = [sales, axes, "notes.txt", Path("photo.jpg"), Image.new("L", (4, 4)), "some words", {"a": 1}, workspace]
    made = chips(make_chat(bot()), attach=given)
    assert [chip.kind for chip in made] == ["variable", "image", "file", "image", "image", "object", "object", "file"]
    assert (made[0].label, made[0].summary) == ("sales", "DataFrame 1,000,000 × 1")
    (prompt,) = agents.prompts()
    assert all(chip.text in prompt for chip in made)
    assert all(words in prompt for words in ("1204.5", "March is low", "some words", "{'a': 1}"))
    assert len(prompt) < 3000
    blocks = agents.received("session/prompt")[0]["params"]["prompt"]
    assert [block["mimeType"] for block in blocks if "data" in block] == ["image/png", "image/jpeg", "image/png"]


def test_files_as_people_save_them_read_alike(make_chat, workspace):
    chat, file, texts = make_chat(bot()), workspace / "sales.csv", set()
    for saved in ("a,b\né,2\n", "\ufeffa,b\r\né,2\r\n", "a,b\ré,2"):
        file.write_bytes(saved.encode())
        texts.add(chips(chat, attach=file)[0].text)
    assert texts == {"<file path='sales.csv'>\na,b\né,2\n</file>"}
    for encoding in ("cp1252", "utf-16"):
        file.write_bytes("city;price\r\nZürich;2 €\r\n".encode(encoding))
        assert f"encoding={encoding!r}>\ncity;price\nZürich;2 €\n" in chips(chat, attach=file)[0].text
    pd.DataFrame({"a": [1]}).to_parquet(workspace / "sales.parquet")
    assert "Read it from its path" in chips(chat, attach="sales.parquet")[0].text


def test_large_files_and_notebooks_are_cut_and_a_saved_chat_is_left_out(make_chat, workspace):
    (workspace / "big.csv").write_text("日本,2\n" * 500_000, encoding="utf-8")
    notebook = notebook_json("plot()", "Chat()")
    notebook["cells"][0]["outputs"] = [{"data": {"image/png": "A" * 4_000_000}}, {"text": ["row\n"] * 100_000}]
    notebook["cells"][1]["outputs"] = [
        {"data": {"text/html": "said", "text/plain": "said"}, "metadata": {"notebook_chat": {}}}
    ]
    (workspace / "big.ipynb").write_text(json.dumps(notebook))
    table, cells = chips(make_chat(bot()), attach=["big.csv", "big.ipynb"])
    assert len(table.text) < 41_000
    assert "日本,2\n… Only the start is shown" in table.text
    assert len(cells.text) < 3000
    assert "plot()" in cells.text
    assert "said" not in cells.text


def test_what_cannot_be_attached_is_refused_before_anything_is_sent(make_chat, workspace):
    (workspace / "huge.png").write_bytes(b"\x89PNG\r\n" + bytes(4_000_000))
    (workspace / "broken.ipynb").write_text("{")
    chat = make_chat(bot())
    refusals = {"no file 'salse.csv'": "salse.csv", "Scale it down": "huge.png", "as a notebook": "broken.ipynb"}
    for mend, attach in {**refusals, "the_list": list(range(100))}.items():
        with pytest.raises(ValueError, match=mend):
            chat.ask("look", attach=attach)
    assert chat.messages == []
