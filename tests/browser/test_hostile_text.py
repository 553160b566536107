"""Whatever agents, tools, files and people say stays text: nothing runs and nothing is fetched."""

import base64
import gzip
import json

import pytest
from playwright.sync_api import expect

from tests.support.replies import diff, permission, printed, question, tool
from tests.support.scripted import until, update
from tests.support.shell import button, play, replies, start
from tests.support.trap import serving_trap

TALL = "chat = Chat(bot(), height=1800); chat"  # what is far from the screen is not drawn, so proves nothing
ACTIVE = "script, iframe, object, embed, link, style, video, form[action], [onerror], [onload], [href^='javascript' i]"


@pytest.fixture
def trap():
    with serving_trap() as server:
        server.markup = (
            f"<img src={server.url}/img onerror=window.ran=1><script>window.ran=1</script>"
            "<svg onload=window.ran=1></svg>"
            f"<style>@import url({server.url}/css);</style><iframe src={server.url}/frame></iframe>"
            f"<form action={server.url}/form><input name=childNodes></form>"
        )
        yield server


def assert_inert(nb, chat, trap):
    # Anything that the page had asked for would have been asked for before this.
    nb.page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => {})", f"{trap.url}/last")
    assert trap.requests == ["/last"]
    trap.requests.clear()
    assert nb.page.evaluate("window.ran") is None
    expect(chat.root.locator(ACTIVE)).to_have_count(0)


def test_an_agent_s_text_is_inert_wherever_it_is_shown(notebook, trap):
    nb, chat = start(notebook, TALL)
    nb.page.set_viewport_size({"width": 1280, "height": 2000})
    markup = trap.markup
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" onload="top.ran=1"><image href="{trap.url}/svg"/></svg>'
    picture = {"type": "image", "mimeType": "image/svg+xml", "data": base64.b64encode(svg.encode()).decode()}
    links = "[a](javascript:window.ran=1) [b](JaVa&Tab;Script:window.ran=1) [c](/lab) <javascript:window.ran=1>"
    maths = f"$\\href{{{trap.url}/href}}{{x}}$ $\\includegraphics{{{trap.url}/maths}}$ $\\text{{{markup}}}$ $y^2$"
    reply = play(
        chat,
        update("session_info_update", title=markup),
        update("plan", entries=[{"content": markup, "priority": "high", "status": "in_progress"}]),
        {"think": markup},
        {"say": f"{markup}\n\nSo {markup}\n\n```\n{markup}\n```\n\n```html\n{markup}\n```\n\n```{markup}\nx\n```\n\n"},
        {"say": f"| {markup} |\n|-|\n| {markup} |\n\n{links}\n\n{maths}\n\n![plot]({trap.url}/markdown)"},
        update("agent_message_chunk", content=picture),
        tool(
            "1",
            markup,
            printed(markup),
            diff(markup, markup, f"{markup}!"),
            status="pending",
            rawInput={markup: markup},
        ),
        permission("1", allow_once=markup),
        question(markup, pick={"type": "string", "title": markup, "description": markup, "enum": [markup]}),
    )
    expect(button(reply, markup)).to_be_visible()
    reply.get_by_role("button", name="Thought for").click()
    button(reply, "Arguments").click()
    expect(reply.locator("math").last).to_be_visible()
    expect(reply.locator("a:not([href^='http://127.0.0.1'])")).to_have_count(0)
    assert_inert(nb, chat, trap)

    button(reply, markup).click()
    reply.get_by_role("radio").check()
    button(reply, "Answer").click()
    expect(reply).to_contain_text("1,240 tokens")
    chat.send(f"error {markup}")
    expect(replies(chat).last).to_contain_text(markup)
    assert_inert(nb, chat, trap)

    reply.get_by_role("button", name="Load “plot” from 127.0.0.1").click()
    until(lambda: trap.requests == ["/markdown"])
    expect(reply).to_contain_text("plot could not be shown")


def test_a_link_opens_a_new_tab(notebook, trap):
    nb, chat = start(notebook)
    before = nb.page.url
    with nb.page.context.expect_page() as opened:
        play(chat, {"say": f"[the docs]({trap.url}/docs)"}).get_by_role("link", name="the docs").click()
    until(lambda: "/docs" in trap.requests)
    assert opened.value.evaluate("window.opener") is None
    opened.value.close()
    assert nb.page.url == before


def test_an_imported_chat_with_hostile_names_and_kernel_html_is_inert(notebook, trap):
    nb, chat = start(notebook, TALL)
    nb.page.set_viewport_size({"width": 1280, "height": 2000})
    markup = trap.markup
    chat.send("say first")
    expect(replies(chat).first).to_contain_text("1,240 tokens")
    nb.value("chat.export('chat.json')")
    file = nb.folder / "chat.json"
    record = json.loads(file.read_text())
    asked, answered = record["messages"]
    table = (
        f"{markup}<link rel=stylesheet href={trap.url}/link><video poster={trap.url}/poster></video>"
        f"<table background={trap.url}/table style='background:url({trap.url}/style)'><tr>"
        f"<td colspan=2 data-background-color='url({trap.url}/colour)' "
        f"onmouseover=window.ran=1><a href=javascript:window.ran=1>March</a></td></tr></table>"
    )
    asked["parts"].append({"type": "attachment", "kind": "file", "label": markup, "summary": "1 kB", "text": markup})
    answered["parts"] += [
        {"type": "notice", "title": markup, "detail": markup},
        {
            "type": "tool",
            "title": "Ran",
            "status": "completed",
            "note": markup,
            "paths": [markup],
            "output": [
                {"type": "html", "html": table},
                {"type": "html", "html": "", "markdown": f"{markup} ![a]({trap.url}/a)"},
            ],
        },
    ]
    answered |= {"author": markup, "model_name": markup, "effort": markup, "stop_reason": markup}
    answered |= {"charge": {"amount": 2, "unit": markup}, "shared": {"count": 1, "text": markup}}
    record["messages"].append({**asked, "id": "other", "author": markup, "parts": [{"type": "text", "text": "Hello"}]})
    for message in record["messages"]:
        message["revision"] += 100
    file.write_text(json.dumps(record))

    with nb.page.expect_file_chooser() as chooser:
        chat.menu("Import")
    chooser.value.set_files(file)
    cell = chat.log.get_by_role("cell", name="March")
    cell.click()
    expect(cell).to_have_attribute("colspan", "2")
    expect(chat.log.get_by_role("article", name=f"{markup} wrote").locator("header")).to_have_text(markup)
    assert chat.log.get_by_text("Hello").bounding_box()["height"] < 30
    chat.log.get_by_role("button", name="1 kB").click()
    expect(chat.log.locator(".sent .code")).to_have_text(markup)
    button(chat.log, "read 1 earlier message").click()
    assert_inert(nb, chat, trap)


def test_a_chart_s_spec_runs_nothing_and_loads_nothing(notebook, trap):
    from bokeh.document import Document
    from bokeh.layouts import column
    from bokeh.models import CustomJS, Div
    from bokeh.plotting import figure

    nb, chat = start(notebook, TALL)
    nb.page.set_viewport_size({"width": 1280, "height": 2000})
    url = trap.url
    plot = figure(height=150)
    plot.image_url([f"{url}/bokeh"], 1, 1)
    plot.js_on_event("tap", CustomJS(code="window.ran = 1"))
    away = f"<meta http-equiv=refresh content='0;{url}/refresh'><a href={url}/away target=_self>Away</a>"
    document = Document()
    document.add_root(column(plot, Div(text=away + trap.markup)))
    specs = {
        "plotly": {"data": [{"y": [1]}], "layout": {"title": {"text": trap.markup}, "images": [{"source": url}]}},
        "vega": {"data": {"url": f"{url}/data.json"}, "mark": "point", "title": trap.markup},
        "bokeh": document.to_json(deferred=False),
    }
    packed = {name: base64.b64encode(gzip.compress(json.dumps(spec).encode())).decode() for name, spec in specs.items()}
    output = [
        {"type": "html", "html": "", "text": f"{name}\n{trap.markup}", "chart": {"library": name, "spec": spec}}
        for name, spec in (packed | {"maths": packed["vega"], "../x": "damaged"}).items()
    ]
    chat.send("say first")
    expect(replies(chat).first).to_contain_text("1,240 tokens")
    nb.value("chat.export('chat.json')")
    record = json.loads((file := nb.folder / "chat.json").read_text())
    record["messages"][1]["parts"].append({"type": "tool", "title": "Ran", "status": "completed", "output": output})
    record["messages"][1]["revision"] += 100
    file.write_text(json.dumps(record))
    with nb.page.expect_file_chooser() as chooser:
        chat.menu("Import")
    chooser.value.set_files(file)

    chat.root.evaluate("root => root.scrollIntoView()")
    folded = chat.log.get_by_role("button", name="Description", expanded=False)
    expect(folded).to_have_count(3)  # the last two have only their descriptions
    frames = {name: chat.log.frame_locator(f"iframe[title={name}]").frame_locator("iframe") for name in specs}
    frames["bokeh"].locator(".bk-Canvas").click()
    for frame in frames.values():
        assert frame.locator("#chart").evaluate("() => [window.ran, origin]") == [None, "null"]
    with nb.page.expect_event("framenavigated"):  # to the browser's own page of refusal
        frames["bokeh"].get_by_role("link", name="Away").click()
    nb.page.evaluate("url => fetch(url, {mode: 'no-cors'}).then(() => {})", f"{url}/last")
    assert trap.requests == ["/last"]
