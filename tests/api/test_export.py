import json
from html.parser import HTMLParser

import nbformat
import pytest
from markdown_it import MarkdownIt

from tests.support.scripted import bot, script, update

HOSTILE = (
    "<script>alert(1)</script><form><img src=http://127.0.0.1:9/a onerror=alert(1)><style>*{color:red}</style> "
    '![x](http://127.0.0.1:9/b) [y](javascript:alert(1)) "><svg onload=alert(1)>'
)


def live_markup(html):
    found = []

    class Scan(HTMLParser):
        def handle_starttag(self, tag, attributes):
            found.extend([tag] if tag in ("script", "form", "style", "svg", "iframe", "link") else [])
            for name, value in attributes:
                fetches = name == "src" and not value.startswith("data:image/")
                found.extend([name] if fetches or name.startswith("on") or "javascript:" in (value or "")[:11] else [])

    Scan().feed(html)
    return found


@pytest.fixture
def chat(make_chat):
    chat = make_chat(bot())
    chat.title = "Sales"
    chat.ask("say Try this:\\n\\n```python\\ntotal = 1 + 1\\n```\\n\\nThen **stop**.")
    return chat


def test_markdown_and_html_hold_the_conversation_with_its_footers(chat, workspace):
    for name, bold in (("chat.md", "**stop**"), ("chat.HTML", "<strong>stop</strong>")):
        text = chat.export(workspace / name).read_text()
        assert all(piece in text for piece in ("Sales", "total = 1 + 1", bold, "1,240 tokens"))


def test_code_blocks_become_cells_of_a_valid_notebook(chat, workspace):
    notebook = nbformat.read(chat.export(workspace / "chat.ipynb"), as_version=4)
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells if cell.cell_type == "code"] == ["total = 1 + 1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_loads_into_another_chat_once_however_it_was_saved(chat, make_chat, workspace, encoding):
    file = chat.export(workspace / "chat.json")
    file.write_text(file.read_text(), encoding=encoding, newline="\r\n")
    other = make_chat()
    other.load(file)
    other.load(file)
    assert (other.messages, other.title, other.cost, other.roster) == (chat.messages, "Sales", 0.03, ["Bot"])


@pytest.mark.parametrize(
    ("content", "fix"),
    [("{", "not JSON"), ("[]", "not a saved chat"), ('{"format": 99}', "Upgrade"), ('{"format": 1}', "damaged at id")],
)
def test_a_file_that_cannot_be_loaded_says_why_and_loses_nothing(chat, workspace, content, fix):
    (workspace / "bad.json").write_text(content)
    with pytest.raises(ValueError, match=fix):
        chat.load(workspace / "bad.json")
    assert len(chat.messages) == 2


def test_a_file_past_the_limit_is_refused_unread(chat, workspace):
    with (workspace / "huge.json").open("w") as file:
        file.truncate(300_000_000)
    with pytest.raises(ValueError, match="over 256 MB"):
        chat.load(workspace / "huge.json")


def test_an_unknown_ending_lists_the_known_ones(chat, workspace):
    with pytest.raises(ValueError, match=r"\.md, \.html, \.json or \.ipynb"):
        chat.export(workspace / "chat.pdf")


def test_hostile_text_runs_and_fetches_nothing_in_any_export(make_chat, workspace):
    chat = make_chat(bot())
    chat.title = HOSTILE
    output = [{"type": "content", "content": {"type": "text", "text": f"```\n{HOSTILE}"}}]
    diff = {"type": "diff", "path": HOSTILE, "newText": HOSTILE}
    chat.ask(
        HOSTILE
        + "\n"
        + script(
            {"think": HOSTILE},
            {"say": f"{HOSTILE}\n\n```\nleft open"},
            update("tool_call", toolCallId="a", title=HOSTILE, content=[*output, diff], rawInput=HOSTILE),
            update("notice", title=HOSTILE, description=HOSTILE),
            update("agent_message_chunk", content={"type": "image", "mimeType": "image/svg+xml", "data": HOSTILE}),
        )
    )
    render = MarkdownIt("commonmark").render
    cells = json.loads(chat.export(workspace / "chat.ipynb").read_text())["cells"]
    pages = [
        chat.export(workspace / "chat.html").read_text(),
        render(chat.export(workspace / "chat.md").read_text()),
        "".join(render(cell["source"]) for cell in cells),
    ]
    assert live_markup(HOSTILE)
    assert [(live_markup(page), "&lt;script&gt;" in page) for page in pages] == [([], True)] * 3
