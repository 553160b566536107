"""A turn's changes in the saved transcript and in exports."""

import json

import pytest
from markdown_it import MarkdownIt

from notebook_chat.conversation.changes import Change, Fact, Note
from notebook_chat.conversation.messages import Message
from notebook_chat.storage import html, markdown


def through_markdown(messages):
    return MarkdownIt("js-default", {"html": True}).render(markdown.document(messages, "Chat"))


def through_a_notebook(messages):
    cells = json.loads(markdown.notebook(messages, "Chat"))["cells"]
    return MarkdownIt("js-default", {"html": True}).render("\n\n".join(cell["source"] for cell in cells))


@pytest.fixture(params=[html.fragment, through_markdown, through_a_notebook])
def shown(request):
    return lambda **fields: request.param([Message(role="persona", author="Bot", **fields)])


def change(name, **fields):
    return Change(id=name, kind="file", name=name, facts=[Fact(text="2 values in", names=["amount"])], **fields)


def test_each_change_is_listed_with_whether_it_was_undone(shown):
    undone = change("a", undone=True)
    page = shown(changes=[undone, change("b")])
    assert "This turn changed · Partly undone" in page
    assert "<li>a: 2 values in amount · undone</li>" in page
    assert "<li>b: 2 values in amount</li>" in page
    scanned = change("log", scanned=True)
    assert "This turn changed · Undone" in shown(changes=[undone, scanned])
    assert "Changed during this turn" in shown(changes=[scanned])


def test_names_stay_text_and_the_list_is_bounded(shown):
    hostile = ["<img src=x>", "![a](b)", "# one\n\n<script>", "- [a](b)", "x" * 100_000]
    page = shown(changes=[change(name) for name in [*hostile, *map(str, range(5000))]])
    assert [tag for tag in ("<img", "<script", "<a ") if tag in page] == []
    assert (page.count("<li>"), page.count("<ul")) == (21, 1)
    assert "and 4,985 more" in page
    assert len(page) < 3000


def test_a_routine_note_shows_only_beside_a_change(shown):
    notes = [Note(text="A shell ran.", routine=True), Note(text="The scan was cut short.")]
    alone = shown(change_notes=notes)
    assert ("A shell ran." in alone, "cut short" in alone, "This turn changed" in alone) == (False, True, False)
    assert "A shell ran." in shown(change_notes=notes, changes=[change("a")])
