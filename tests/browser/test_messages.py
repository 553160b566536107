import re

from playwright.sync_api import expect

from tests.support.lab import ROOT
from tests.support.replies import PIXEL, diff, printed, tool
from tests.support.scripted import script, until, update
from tests.support.shell import button, clipboard, play, replies, start

MARKDOWN = """## Findings

From $5 to $10, where $x^2$ holds. See [the docs](https://example.org/docs) &amp; <b>more</b>.

| month | amount |
|:--|--:|
| March | 1,204 |

- [x] parse
- [ ] check

```python
total = sales["amount"].sum()
```

$$
a
=
\\frac{1}{2}
$$
"""


def test_a_reply_streams_in_order_and_ends_with_its_figures(notebook):
    nb, chat = start(notebook)
    image = update("agent_message_chunk", content={"type": "image", "mimeType": "image/png", "data": PIXEL})
    steps = [{"think": "Dates first."}, {"gate": "a"}, {"say": "It is **half wri"}, {"gate": "b"}]
    reply = play(chat, *steps, {"say": f"tten**.\n\n{MARKDOWN}"}, image)
    expect(reply).to_contain_text("Dates first.")
    expect(reply).to_contain_text(re.compile(r"Working · \d+ s"))

    nb.agents.open_gate("a")
    expect(reply.locator("strong")).to_have_text("half wri")
    expect(reply).not_to_contain_text("Dates first.")
    nb.agents.open_gate("b")
    expect(reply.locator("footer")).to_contain_text(
        re.compile(r"Swift · medium · 1,240 tokens · \$0.03 · [\d.]+ s", re.I)
    )
    expect(reply.locator("strong")).to_have_text("half written")
    expect(reply.get_by_role("heading", name="Findings")).to_be_visible()
    expect(reply.get_by_role("cell", name="1,204")).to_have_css("text-align", "right")
    expect(reply.get_by_role("checkbox", name="Done")).to_be_checked()
    expect(reply).to_contain_text("From $5 to $10, where")
    expect(reply).to_contain_text("& <b>more</b>.")
    expect(reply.locator("math")).to_have_count(2)
    expect(reply.locator("math mfrac")).to_be_visible()
    expect(reply.locator(".hljs-string")).to_have_text('"amount"')
    expect(reply.get_by_role("img", name="Image")).to_have_js_property("naturalWidth", 1)

    tokens = reply.get_by_text("1,240 tokens")
    tokens.focus()
    assert tokens.evaluate("fact => getComputedStyle(fact, '::after').content") == '"1,000 in · 240 out"'
    button(reply, "Copy code").click()
    assert clipboard(nb) == 'total = sales["amount"].sum()'
    button(reply, "Copy reply").click()
    assert clipboard(nb) == f"It is **half written**.\n\n{MARKDOWN}"
    reply.get_by_role("button", name="Thought for").click()
    expect(reply).to_contain_text("Dates first.")


def test_tool_calls_open_to_their_input_output_and_diff(notebook):
    _, chat = start(notebook)
    lines = [f"line {number}\n" for number in range(40)]
    reply = play(
        chat,
        tool(
            "1",
            "Run `pytest`",
            printed("```console\n10%\r100%\n\x1b[32mpassed\x1b[0m\n```"),
            rawInput={"command": "pytest -q"},
        ),
        tool("2", "Edit a.py", diff("a.py", "".join(lines), "".join([*lines[:-1], "line 40\n"]))),
        tool("3", "Read missing.csv", status="failed"),
    )
    expect(reply.get_by_role("img", name="Failed")).to_be_visible()
    expect(reply).not_to_contain_text("pytest -q")
    reply.get_by_role("button", name="Run pytest").click()
    expect(reply).to_contain_text("pytest -q")
    assert reply.locator(".printed").text_content() == "100%\npassed"

    expect(reply.locator("del")).to_have_text("line 39")
    expect(reply.locator("ins mark")).to_have_text("40")
    expect(reply).not_to_contain_text("line 20")
    button(reply, "36 unchanged lines").click()
    expect(reply).to_contain_text("line 20")


def test_a_failure_keeps_the_words_so_far_and_offers_retry(notebook):
    nb, chat = start(notebook)
    chat.send("crash")
    crashed = replies(chat).first
    expect(crashed).to_contain_text("About to exit")
    expect(crashed).to_contain_text("Segmentation fault in frobnicator")
    button(crashed, "Retry").click()
    chat.button("1 replaced message").click()
    expect(replies(chat).nth(1)).to_contain_text("Segmentation fault")
    assert len(nb.agents.started()) == 2

    expect(play(chat, {"say": "Cut"}, {"result": {"stopReason": "max_tokens"}})).to_contain_text(
        "Reached the length limit"
    )


def test_two_personas_answer_side_by_side_and_stop_one_by_one(notebook):
    nb, chat = start(notebook, "chat = Chat(bot('Ann'), bot('Bob')); chat")
    chat.send("@Ann @Bob gate go")
    ann, bob = (chat.log.get_by_role("article", name=f"Reply from {name}") for name in ("Ann", "Bob"))
    expect(chat.log.locator(".mention")).to_have_text(["@Ann", "@Bob"])
    expect(ann).to_contain_text("Before")
    expect(bob).to_contain_text("Before")
    assert ann.bounding_box()["y"] == bob.bounding_box()["y"]

    button(ann, "Stop Ann").click()
    expect(ann).to_contain_text("Stopped")
    nb.agents.open_gate("go")
    expect(bob).to_contain_text("Before after.")

    nb.page.set_viewport_size({"width": 600, "height": 900})
    until(lambda: ann.bounding_box()["x"] == bob.bounding_box()["x"])


def test_a_question_goes_to_another_persona_or_is_edited_and_sent_again(notebook):
    nb, chat = start(notebook, "chat = Chat(bot('Ann'), bot('Bob')); chat")
    chat.send("@Ann say plums")
    button(replies(chat).first, "Ask another persona").click()
    chat.root.get_by_role("menuitem", name="Bob").click()
    bob = chat.log.get_by_role("article", name="Reply from Bob")
    expect(bob).to_contain_text("1,240 tokens")
    bob.get_by_role("button", name=re.compile(r"read \d earlier message")).click()
    shared = bob.locator(".code").text_content()
    assert 'from="Ann"' in shared
    assert shared in nb.agents.prompts("Bob")[0]

    question = chat.log.get_by_role("article").first
    button(question, "Edit").click()
    question.get_by_label("Edited text").fill("@Ann say pears")
    question.get_by_label("Edited text").press("Enter")
    expect(replies(chat)).to_contain_text(["pears"])
    chat.button("3 replaced messages").click()
    expect(question).to_contain_text("@Ann say plums")


def test_a_long_message_is_shown_in_part_until_it_is_asked_for(notebook):
    _, chat = start(notebook)
    chat.send("word " * 1000 + "THE END\n" + script({"say": "Read."}))
    message = chat.log.get_by_role("article").first
    expect(message).to_contain_text("word word")
    expect(message).not_to_contain_text("THE END")
    message.get_by_role("button", name="Show all").click()
    expect(message).to_contain_text("THE END")


def test_every_kind_of_part_passes_axe_in_light_and_dark(notebook):
    nb, chat = start(notebook, "chat = Chat(bot(), height=1500); chat")
    nb.page.set_viewport_size({"width": 1280, "height": 1700})
    code = "```python\nfor n in range(3):  # count\n    print(f'{n}', True)\n```"
    steps = [{"think": "Hm."}, {"say": f"{MARKDOWN}\n{code}"}, tool("1", "Edit", diff("a.py", "x = 1\n", "x = 2\n"))]
    expect(play(chat, *steps).locator("math")).to_have_count(2)
    chat.send("edit")
    expect(chat.button("Allow")).to_be_visible()
    nb.page.evaluate((ROOT / "js/node_modules/axe-core/axe.min.js").read_text())
    for theme in ("Dark", "Light"):
        nb.set_theme(theme)
        expect(chat.root.locator(".chat")).to_have_attribute("data-theme", theme.lower())
        violations = chat.log.evaluate("async log => (await axe.run(log)).violations")
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        assert [(found["id"], node["html"]) for found in serious for node in found["nodes"]] == []
