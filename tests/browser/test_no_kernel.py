"""A host that shows widgets without IPython, as marimo does."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support import front_end
from tests.support.scripted import bot


def test_the_view_says_at_once_that_it_needs_a_kernel_and_python_still_works(make_chat, server, page):
    chat = make_chat(bot())
    page.goto(f"{server.url}/login")
    page.set_content("<body>")
    page.add_script_tag(path=Path(front_end.__file__).with_suffix(".js"))
    page.evaluate("state => new FrontEnd('other').showAlone(state)", chat.get_state())
    expect(page.get_by_role("status")).to_contain_text("needs an IPython kernel")
    expect(page.get_by_label("Message", exact=True)).to_have_count(0)
    assert chat.ask("edit").text.endswith("reject_once.")  # nobody could approve it, so it does not wait
