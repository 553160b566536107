import re

import pytest
from playwright.sync_api import expect

from tests.support.replies import printed, tool
from tests.support.scripted import script, until
from tests.support.shell import button, play, start

GAP = "log => log.scrollHeight - log.scrollTop - log.clientHeight"
SELECTED = "node => node.getRootNode().getSelection().toString()"
SELECT = "(node, ends) => getSelection().setBaseAndExtent(node.firstChild, ends[0], node.firstChild, ends[1])"
HIGHLIGHTED = "[...CSS.highlights.get('notebook-chat-found') ?? []].map(String)"


def paragraphs(word, count):
    return [{"say": f"{word} {number}\n\n"} for number in range(count)]


def settled(chat, expression):
    """Its value once scrolling has come to rest."""
    return chat.log.evaluate(f"""async log => {{
        const read = {expression}, frame = () => new Promise(requestAnimationFrame);
        for (let value, same = 0; ; await frame()) {{
            same = value === (value = read(log)) ? same + 1 : 0;
            if (same == 10) return value;
        }}
    }}""")


def test_streaming_follows_at_the_bottom_and_never_fights_the_reader(notebook):
    nb, chat = start(notebook)
    steps = [*paragraphs("Early", 60), {"gate": "a"}, *paragraphs("Middle", 500), {"gate": "b"}]
    reply = play(chat, *steps, *paragraphs("Late", 60))
    expect(reply.get_by_text("Early 59")).to_be_in_viewport()
    expect(chat.button("Jump to latest")).to_have_count(0)

    chat.log.hover()
    nb.page.mouse.wheel(0, -600)
    expect(chat.button("Jump to latest")).to_be_visible()
    top = settled(chat, "log => log.scrollTop")
    line = reply.get_by_text("Early 30")
    line.evaluate(SELECT, [0, 5])
    nb.agents.open_gate("a")
    expect(reply).to_contain_text("Middle 499")
    assert settled(chat, "log => log.scrollTop") == top
    assert line.evaluate(SELECTED) == "Early"

    nb.page.evaluate("getSelection().removeAllRanges()")
    chat.button("Jump to latest").click()
    expect(reply.get_by_text("Middle 499")).to_be_in_viewport()
    nb.agents.open_gate("b")
    expect(reply.get_by_text("1,240 tokens")).to_be_in_viewport()
    assert settled(chat, GAP) < 2

    nb.page.mouse.wheel(0, -600)
    expect(chat.button("Jump to latest")).to_be_visible()
    settled(chat, "log => log.scrollTop")
    expect(play(chat, {"say": "Back again"}).get_by_text("Back again")).to_be_in_viewport()


def test_a_selection_in_the_growing_paragraph_stays_and_holds_the_view(notebook):
    nb, chat = start(notebook)
    reply = play(chat, {"say": "Select these words"}, {"gate": "a"}, {"say": " and more.\n\n"}, *paragraphs("Next", 60))
    line = reply.get_by_text("Select these words")
    line.evaluate(SELECT, [7, 12])
    settled(chat, "log => log.scrollTop")
    nb.agents.open_gate("a")
    expect(reply).to_contain_text("1,240 tokens")
    assert line.evaluate(SELECTED) == "these"
    expect(chat.button("Jump to latest")).to_be_visible()
    expect(line).to_be_in_viewport()


def test_the_middle_of_a_huge_reply_is_formatted_as_it_is_reached_or_found(notebook):
    nb, chat = start(notebook)
    text = "".join(f"Row **number {n}.** {'word ' * 40}\n\n" for n in range(2000))
    reply = play(chat, {"say": text})
    expect(reply.locator("strong", has_text="number 1999.")).to_be_in_viewport()
    assert re.findall(r"number (\d+)\.", reply.text_content()) == [str(n) for n in range(2000)]

    chat.log.hover()
    nb.page.mouse.wheel(0, -20_000)
    in_view = """log => {
        const { x, y, width, height } = log.getBoundingClientRect();
        return log.getRootNode().elementFromPoint(x + width / 2, y + height / 2).closest('.slab').innerHTML
    }"""
    expect(chat.button("Jump to latest")).to_be_visible()
    until(lambda: "<strong>" in settled(chat, in_view))

    chat.button("Search").click()
    chat.root.get_by_label("Search messages").fill("number 700.")
    hit = reply.locator("strong", has_text="number 700.")
    expect(hit).to_be_in_viewport()
    until(lambda: nb.page.evaluate(HIGHLIGHTED) == ["number 700."])

    hit.evaluate(SELECT, [0, 10])
    settled(chat, "log => log.scrollTop")
    chat.log.evaluate("log => { log.scrollTop += 30_000 }")
    settled(chat, "log => log.scrollTop")
    assert chat.log.evaluate(SELECTED) == "number 700"

    nb.page.evaluate("getSelection().removeAllRanges()")
    chat.root.get_by_label("Search messages").fill("**number 1500.**")  # only its source holds this
    expect(reply.locator("strong", has_text="number 1500.")).to_be_in_viewport()
    settled(chat, "log => log.scrollTop")
    expect(reply.locator("strong", has_text="number 1500.")).to_be_in_viewport()


def test_older_messages_load_on_scroll_and_search_finds_text_in_all_of_them(notebook):
    first = script(tool("1", "Read the log", printed("noise\n" * 2000 + "a needle here")), {"say": "Read it."})
    first = first.replace("needle", r"\u006eeedle")  # so that only the reply holds the word
    nb = notebook(
        "chat = Chat(bot(), save=False)\n"
        f"chat.ask({first!r})\n"
        "for n in range(70): chat.ask(f'say **Answer** {n}.')\n"
        "chat"
    )
    nb.run(0)
    chat = nb.chat()
    articles = chat.log.get_by_role("article")
    expect(chat.log.get_by_text("Answer 69.", exact=True)).to_be_in_viewport()
    loaded = articles.count()
    assert loaded <= 70

    oldest = articles.nth(1).element_handle()
    chat.log.evaluate("log => { log.scrollTop = 450 }")
    settled(chat, "log => log.scrollTop")
    place = oldest.evaluate(
        "line => { line.closest('[role=log]').scrollTop = 0; return line.getBoundingClientRect().top }"
    )
    expect(articles).to_have_count(loaded + 30)
    settled(chat, "log => log.scrollTop")
    assert oldest.bounding_box()["y"] == pytest.approx(place, abs=2)

    chat.button("Search").click()
    box = chat.root.get_by_label("Search messages")
    box.fill("NEEDLE")
    expect(chat.root.locator("search output")).to_have_text("1 of 1")
    until(lambda: nb.page.evaluate(HIGHLIGHTED) == ["needle"])
    assert settled(
        chat,
        """log => {
        const [range] = CSS.highlights.get('notebook-chat-found'), hit = range.getBoundingClientRect();
        return log.getRootNode().elementFromPoint(hit.x + 2, hit.y + 2) == range.startContainer.parentElement
    }""",
    )
    expect(chat.log).not_to_contain_text("Answer 69.")

    box.fill("** 3.")
    expect(chat.root.locator("search output")).to_have_text("1 of 2")
    expect(chat.log.get_by_text("Answer 3.", exact=True)).to_be_in_viewport()
    box.press("Enter")
    until(lambda: nb.page.evaluate(HIGHLIGHTED) == ["** 3."])
    box.fill("no such words")
    expect(chat.root.locator("search output")).to_have_text("No matches")
    box.press("Escape")
    expect(box).to_have_count(0)

    button(chat.root, "Jump to latest").click()
    expect(chat.log.get_by_text("Answer 69.", exact=True)).to_be_in_viewport()
