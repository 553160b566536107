"""Whatever agents, tools, files and people say stays text: nothing runs and nothing is fetched."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.replies import diff, permission, printed, question, tool
from tests.support.scripted import until, update
from tests.support.shell import button, play, replies, start

TALL = "chat = Chat(bot(), height=1800); chat"  # what is far from the screen is not drawn, so proves nothing
ACTIVE = "script, iframe, object, embed, link, style, video, form[action], [onerror], [onload], [href^='javascript' i]"


@pytest.fixture
def trap():
    """A server of the test's own, which notes every request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", requests
        server.markup = (
            f"<img src={server.url}/img onerror=window.ran=1><script>window.ran=1</script>"
            "<svg onload=window.ran=1></svg>"
            f"<style>@import url({server.url}/css);</style><iframe src={server.url}/frame></iframe>"
            f"<form action={server.url}/form><input name=childNodes></form>"
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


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
        f"<td colspan=2 onmouseover=window.ran=1><a href=javascript:window.ran=1>March</a></td></tr></table>"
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
            "output": [{"type": "html", "html": table}],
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
