"""Typed #names and attach=."""

import ast
import json
import os
import re
import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from tests.api.viewer import begin, do, said
from tests.kernel.real_kernel import Kernel
from tests.support.lab import notebook_json
from tests.support.scripted import Agents, bot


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
    assert texts == {f"<file path={str(file)!r}>\na,b\né,2\n</file>"}
    (workspace / "zeros.bin").write_bytes(bytes(1000))
    assert "Read it from its path" in chips(chat, attach="zeros.bin")[0].text
    file.write_bytes(b"")
    assert "could not be read" not in chips(chat, attach=file)[0].text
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
    for fix, attach in {**refusals, "the_list": list(range(100))}.items():
        with pytest.raises(ValueError, match=fix):
            chat.ask("look", attach=attach)
    assert chat.messages == []


def offered(chat, query):
    return [each for each in do(chat, "complete_reference", query=query).references if each.kind == "file"]


def picked(chat, query):
    """The chip for the first file that `#query` offers."""
    return do(chat, "attach", reference=offered(chat, query)[0].model_dump())


def path_in(chip):
    return Path(ast.literal_eval(re.match("<file path=('.*?')[ >]", chip.text)[1]))


def test_files_are_offered_through_linked_folders_without_going_in_circles(make_chat, workspace, tmp_path_factory):
    shared = tmp_path_factory.mktemp("shared")
    (shared / "sales.csv").write_text("shared")
    for link, target in {"data": shared, "data/again": shared, "data/home": workspace, "self": "self"}.items():
        (workspace / link).symlink_to(target)
    chat = make_chat(bot())
    assert [each.name for each in offered(chat, "sales")] == ["data/sales.csv"]
    assert "shared" in picked(chat, "sales").text


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Shot at 9.41.00\u202fAM.txt", ["shot", "9.41.00AM", "shot_at"]),
        (unicodedata.normalize("NFD", "Résumé 한글.txt"), ["résumé", "resume", "한글"]),
        ("Ann’s\xa0notes – \u200fdraft.txt", ["ann's", "notes-draft"]),
        *([(os.fsdecode(b"caf\xe9.txt"), ["caf"])] if sys.platform == "linux" else []),
    ],
    ids=ascii,
)
def test_a_file_is_found_as_one_would_type_it(make_chat, workspace, name, typed):
    (workspace / name).write_text("the one")
    chat = make_chat(bot())
    for query in typed:
        assert path_in(picked(chat, query)).read_text() == "the one", query


def test_python_names_a_file_as_it_looks(make_chat, workspace):
    (workspace / unicodedata.normalize("NFD", "Café 9\u202fAM.txt")).write_text("the one")
    assert "the one" in chips(make_chat(bot()), attach="Café 9 AM.txt")[0].text


def test_a_typed_path_is_found_however_many_files_come_first(make_chat, workspace):
    for folder in ("a", "z/deep", ".hidden", "work"):
        (workspace / folder).mkdir(parents=True)
    for name in [*(f"a/{number}.jpg" for number in range(5200)), "z/deep/sales.csv", ".hidden/notes.md"]:
        (workspace / name).touch()
    chat = make_chat(bot())
    last = os.listdir(workspace / "a")[-1]
    for query, name in {
        "z/deep/sal": "z/deep/sales.csv",
        "Z/sal": "z/deep/sales.csv",
        f"a/{last}": f"a/{last}",
    }.items():
        assert offered(chat, query)[0].name == name
    assert offered(chat, ".hidden/")[0].name == ".hidden/notes.md"
    assert offered(make_chat(bot(), cwd="a"), last)[0].name == last
    assert path_in(picked(make_chat(bot(), cwd="work"), "../z/sales")) == workspace / "z/deep/sales.csv"


def test_the_path_names_the_attached_file_from_the_shell_and_from_the_kernel(make_chat, workspace, monkeypatch):
    (workspace / "archive/2023").mkdir(parents=True)
    (workspace / "sales.csv").write_text("new")
    (workspace / "archive/sales.csv").write_text("old")
    (workspace / "latest").symlink_to("archive/2023")
    chat = make_chat(bot())
    monkeypatch.chdir("archive")
    for given, content in {"../sales.csv": "new", "sales.csv": "old", "../latest/../sales.csv": "old"}.items():
        (chip,) = chips(chat, attach=given)
        assert f">\n{content}\n" in chip.text
        assert path_in(chip).read_text() == (workspace / path_in(chip)).read_text() == content


BANK = {
    "cp1252": "Datum;Empfänger;Betrag\n02.01.2024;Bäckerei Müller, Straße 3;-4,20 €\n03.01.2024;Gebühr für März;-9 €\n",
    "shift_jis": "日付,摘要,金額\n2024/01/02,コンビニでの買い物,420\n2024/01/03,電気料金の支払い,9000\n",
    "gbk": "日期,摘要,金额\n2024-01-02,在便利店购买日用品,420\n2024-01-03,支付本月的电费和水费,9000\n",
    "cp1251": "Дата;Описание;Сумма\n02.01.2024;Покупка в магазине;420\n03.01.2024;Оплата за электричество;9000\n",
    "utf-16": "日付;Empfänger\n1;Müller\n",
}


@pytest.mark.parametrize("encoding", BANK)
def test_text_in_an_older_encoding_is_text_also_where_it_is_cut(make_chat, workspace, encoding):
    chat = make_chat(bot())
    # A cut can split a character only where one takes several bytes.
    long = [] if encoding.startswith("cp") else [" " * shift + BANK[encoding] * 8000 for shift in (0, 1)]
    for text in (BANK[encoding], *long):
        (workspace / "bank.csv").write_bytes(text.encode(encoding))
        (chip,) = chips(chat, attach="bank.csv")
        assert "guessed_encoding" in chip.text
        assert BANK[encoding] in chip.text


def test_a_file_that_is_not_there_is_an_error_that_names_the_near_match(make_chat, workspace):
    (workspace / "data").mkdir()
    for name in ("sales.csv", "my notes.txt", "data/model.h5", "data/README"):
        (workspace / name).touch()
    chat = make_chat(bot())
    meant = {"salse.csv": "sales.csv", "my ntoes.txt": "my notes.txt", "data/REAMDE": "data/README"}
    meant |= {"model.h5": "data/model.h5", "dtaa/model.h5": "data/model.h5"}
    for given, near in meant.items():
        with pytest.raises(ValueError, match=f"no file '{given}'.*Did you mean '{near}'"):
            chat.ask("look", attach=[given])
    with pytest.raises(ValueError, match="no file 'tax return"):
        chat.ask("look", attach="tax return.pdf")
    assert chat.messages == []
    words = ["and/or", "3.14", "It was a long day. We spent it all on sales.csv"]
    assert [chip.kind for chip in chips(chat, attach=words)] == ["object"] * 3


def test_a_near_miss_is_named_to_a_person_and_ignored_from_python(make_chat, agents, define):
    define(sales=[1], Path=Path, x1=1)
    chat = make_chat(bot())
    (miss,) = do(chat, "send", text="plot #Sales").misses
    assert (miss.typed, miss.meant, chat.messages) == ("Sales", "sales", [])
    do(chat, "send", text="say #hashtag #path #x2 `#salse`")
    do(chat, "send", text="say #salse", as_is=True)
    said(chat)
    first, typo = (next(each for each in chat.messages if word in each.text).id for word in ("hashtag", "say #salse"))
    assert "#sales" in begin(chat, "resend", message=first, text="say #Sales", kept=[])().error
    do(chat, "resend", message=typo, text="say #salse again", kept=[])
    assert chips(chat, "say #Sales") == []
    assert len(agents.prompts()) == 4


def test_the_magic_sends_nothing_until_a_near_miss_is_fixed_or_meant(workspace):
    (workspace / "notes.md").touch()
    kernel = Kernel(workspace)
    try:
        kernel.run("sales, nothing = [1], None\nchat = Chat(tool_bot())")
        for cell, fix in {
            "%%chat --attach salse\nlook": "Did you mean 'sales'",
            "%%chat --attach notes\nlook": "Did you mean 'notes.md'",
            "%%chat --attach nothing\nlook": "is None",
            "%%chat\nplot #Sales": "Did you mean #sales? To send it as it is, add --as-is",
        }.items():
            assert fix in str(kernel.finish(kernel.begin(cell)))
        assert Agents(workspace).prompts() == []
        kernel.run("%%chat --as-is --attach sales notes.md\nplot #Sales")
        assert kernel.value("[chip.label for chip in chat.messages[0].attachments]") == ["sales", "notes.md"]
    finally:
        kernel.close()


@pytest.mark.parametrize("text", ["price,unit\n5,€\n6,£", "test,ok" + "\na,✅\nb,❌" * 50, "├── a\n│   └── b", "x\n°"])
def test_a_file_in_utf_8_is_never_guessed_to_be_something_else(make_chat, workspace, text):
    (workspace / "signs.csv").write_text(text, encoding="utf-8")
    assert chips(make_chat(bot()), attach="signs.csv")[0].text.endswith(f"signs.csv'>\n{text}\n</file>")
