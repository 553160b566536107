"""What only a page can show of a reply: where its marks stand, its pictures and files, and its saved copy."""

import base64
import json

from nbconvert import LatexExporter, MarkdownExporter
from nbformat import reads
from playwright.sync_api import expect

from tests.support.lab import Notebook, load_lab, new_page
from tests.support.saved import saved_html, wait_until_saved
from tests.support.shell import alert, button, play, run_chat

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
TEXT = (
    "- מרץ עלה\n- April\n\nThe $n^2$th costs $5 or $6.\n\n```\nfirst\n\nsecond\n```\n\n"
    "![Sales](sales.png) [clean.csv](clean.csv) [above](../above.csv)"
)
GAP_TO_RIGHT = """item => {
  const range = document.createRange();
  range.selectNodeContents(item.firstElementChild ?? item);
  return item.getBoundingClientRect().right - range.getBoundingClientRect().right;
}"""


def assert_shown(scope):
    expect(scope.get_by_role("img", name="Sales")).to_have_js_property("naturalWidth", 1)
    expect(scope).to_contain_text("costs $5 or $6.")
    for words in ("מרץ", "April"):
        item = scope.locator("li", has_text=words)
        expect(item).to_have_css("direction", "rtl")
        assert item.evaluate(GAP_TO_RIGHT) < 2


def test_a_reply_reads_the_same_live_and_saved(browser, server, write_notebook):
    path = write_notebook("chat = Chat(bot()); chat")
    (path.parent / "sales.png").write_bytes(base64.b64decode(PIXEL))
    (path.parent / "clean.csv").write_text("month\nMarch\n")
    page = new_page(browser, timezone_id="Asia/Tokyo", locale="en-GB")
    with page.context:
        load_lab(page, server)
        nb = Notebook(server, page, path).open()
        chat = run_chat(nb)
        reply = play(chat, {"say": TEXT})
        assert_shown(reply)
        expect(reply.locator("msup")).to_be_visible()
        wait_until_saved(nb, TEXT)
        saved = nb.save()
        assert f"{reply.locator('time').inner_text()[-5:]} UTC+09:00" in saved_html(saved)

        button(reply, "above").click()
        expect(alert(chat, "outside the agent's folder")).to_be_visible()
        button(reply, "clean.csv").press("Enter")
        expect(page.locator(".jp-CSVViewer")).to_be_visible()

        nb.close()
        server.end_kernels()
        cell = nb.open().cell(0)
        assert_shown(cell)
        expect(cell.locator("msup")).to_be_visible()
        expect(cell.locator("mjx-container")).to_have_count(0)

        # Another person's copy is not trusted, so JupyterLab takes its MathML apart.
        (copy := path.with_name("copy.ipynb")).write_text(json.dumps(saved).replace("April", "April."))
        nb.close()
        cell = Notebook(server, page, copy).open().cell(0)
        assert_shown(cell)
        expect(cell.locator("mjx-container")).to_have_count(1)
        assert "n2" not in cell.inner_text()

    notebook = reads(json.dumps(saved), 4)
    assert "first&#10;\nsecond" in MarkdownExporter().from_notebook_node(notebook)[0]
    assert r"The \(n^2\)th costs \$5 or \$6." in LatexExporter().from_notebook_node(notebook)[0]
