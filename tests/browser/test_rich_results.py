"""Charts, tables, Markdown and maths in a card."""

import json

from playwright.sync_api import expect

from tests.kernel.support import tool
from tests.support.saved import move_to_another_machine
from tests.support.scripted import until
from tests.support.shell import button, play, replies, run_chat, start

CHAT = """
import altair as alt, bokeh.plotting as bk, os, pandas as pd, plotly.express as px
from IPython.display import HTML, Markdown, Math
from tests.kernel.support import tool_bot
os.environ["BROWSER_PATH"] = "none"  # so only Altair's chart gets a picture
df = pd.DataFrame({"shop": ["North", "South"], "amount": [1234, 99], "unplotted": ["private", "private"]})
chat = Chat(tool_bot(), kernel="auto", height=1800); chat
"""


def run(nb, chat, code):
    nb.page.set_viewport_size({"width": 1280, "height": 2000})
    reply = play(chat, tool("run_python", code=code) | {"quiet": True})
    expect(reply).to_contain_text("1,240 tokens")
    chat.root.evaluate("root => root.scrollIntoView()")  # a chart is drawn once it is in view
    return reply


def drawn(reply, library):
    return reply.frame_locator(f"iframe[title^={library}]").frame_locator("iframe")


def test_charts_are_drawn_and_the_notebook_keeps_only_their_pictures(notebook):
    nb, chat = start(notebook, CHAT)
    reply = run(
        nb,
        chat,
        "px.bar(df, x='shop', y='amount').show()\n"
        "display(alt.Chart(df).mark_bar().encode(y='shop', x='amount'))\n"
        "bk.output_notebook(); p = bk.figure(width=900); p.line([1, 2], [2, 1]); bk.show(p)",
    )
    plotly = drawn(reply, "Plotly")
    expect(reply.get_by_role("button", name="Description", expanded=False)).to_have_count(3)
    plotly.locator(".bars .point").first.hover(force=True)
    expect(plotly.locator(".hovertext")).to_contain_text("amount=1234")
    expect(drawn(reply, "Vega").locator("svg.marks")).to_be_visible()
    expect(drawn(reply, "Bokeh").locator(".bk-Canvas")).to_be_visible()
    expect(reply.locator("img.picture")).to_have_count(0)

    chat.root.evaluate("root => root.style.width = '400px'")
    for frame in reply.locator("iframe").all():
        nb.page.wait_for_function("frame => frame.getBoundingClientRect().width < 400", arg=frame.element_handle())

    saved = until(lambda: "data:image/png" in (held := json.dumps(nb.json()["cells"][0]["outputs"])) and held)
    assert not any(held in saved for held in ("H4sI", "North", "private"))  # the first is how a packed spec starts
    assert all(f"A {library} chart is left out" in saved for library in ("Plotly", "Bokeh"))
    assert "A Vega chart" not in saved

    nb.save()
    move_to_another_machine(nb)
    reply = replies(run_chat(nb)).first
    expect(reply.get_by_text("A Plotly chart is left out")).to_be_visible()
    expect(reply.locator("img.picture")).to_have_count(1)


def test_plotly_s_heatmaps_and_large_scatter_plots_are_drawn(notebook):
    nb, chat = start(notebook, CHAT)
    reply = run(
        nb,
        chat,
        "px.imshow([[1, 2], [3, 4]], title='Heat').show()\n"
        "px.scatter(x=range(1500), y=range(1500), title='Many').show()",
    )
    expect(drawn(reply, "'Plotly chart \"Heat'").locator(".hm image")).to_be_visible()
    many = drawn(reply, "'Plotly chart \"Many'")
    expect(many.locator(".gl-canvas-context")).to_be_visible()
    expect(reply.get_by_role("button", name="Description", expanded=False)).to_have_count(2)
    expect(many.locator(".no-webgl")).to_have_count(0)


def test_markdown_maths_and_html_are_shown_formatted_with_nothing_to_run(notebook):
    nb, chat = start(notebook, CHAT)
    reply = run(
        nb,
        chat,
        "display(Markdown('**Bold**\\n```python\\nx = 1\\n```\\n```ts\\nconst y\\n```'), Math('x^2'))\n"
        "display(HTML('<ul><li>Point</li></ul>'))\n"
        "df.style.highlight_max('amount')",
    )
    expect(reply.locator("strong")).to_have_text("Bold")
    expect(reply.locator("math msup")).to_be_visible()
    expect(reply.get_by_role("listitem")).to_have_text("Point")
    expect(reply.get_by_role("cell", name="1234")).to_have_css("background-color", "rgb(255, 255, 0)")
    expect(button(reply, "Copy code")).to_have_count(2)
    expect(reply.locator(".hljs-keyword", has_text="const")).to_be_visible()
    expect(button(reply, "Run")).to_have_count(0)
