"""The Demo persona, from a script."""

import base64
import io
import sys

import pandas as pd
import polars as pl
import pytest
from PIL import Image

from notebook_chat import Persona
from tests.kernel.support import yes


@pytest.fixture
def demo(make_chat, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")

    def demo(**options):
        chat = make_chat("demo", **options)
        chat.configure(fast=True)
        return chat

    return demo


def picture(part):
    return Image.open(io.BytesIO(base64.b64decode(part.data)))


def test_it_says_that_it_is_scripted_and_its_cost_joins_no_total(demo):
    chat = demo()
    reply = chat.ask("hello")
    assert "a script and not a model" in reply.text
    assert (reply.cost_basis, chat.cost) == ("simulated", 0)
    assert reply.cost > 0
    assert reply.tokens > 0


def test_it_describes_and_plots_the_users_own_table(demo, define):
    days = pd.to_datetime(["2024-01-05", "2024-02-05", "2024-03-05"])
    define(
        orders=pd.DataFrame({"day": days, "price | net": [1.5, "1,204.50", None], "units": [1, 2, 3]}),
        other=pl.DataFrame({"x": [1.0, None]}),
    )
    chat = demo()
    text = chat.ask("describe orders", approve=yes).text
    assert "3 rows and 3 columns" in text
    assert "`price ¦ net` holds numbers as text" in text
    assert "has 1 missing" in text
    for question in ("plot it", "/plot other"):
        card = chat.ask(question, approve=yes).tool_calls[-1]
        assert (card.status, picture(card.output[-1]).format) == ("completed", "PNG")
    assert "1,204.50" not in (text := chat.ask("what about #orders?").text)
    assert "Without its values" in text
    assert 'orders_clean["price | net"].replace' in chat.ask("clean orders", approve=yes).text


@pytest.mark.parametrize(("access", "said"), [("off", "cannot see your variables"), ("ask", "found no DataFrame")])
def test_with_no_table_in_reach_it_says_why(demo, access, said):
    assert said in demo(kernel=access).ask("plot something").text


def test_its_options_change_what_it_does(demo):
    chat = demo()
    assert chat.ask("/edit").tool_calls[0].approval.state == "rejected"
    assert "Allowed" in chat.ask("/edit", approve=yes).text
    chat.configure(mode="auto", effort="low")
    reply = chat.ask("/edit")
    assert (reply.tool_calls[0].approval, reply.thinking) == (None, None)
    chat.configure(model="study", effort="max", mode="plan")
    reply = chat.ask("/edit")
    assert (reply.model, reply.tool_calls) == ("study", [])
    assert reply.thinking


def test_its_other_scenes_play(demo):
    chat = demo()
    assert "$$b = " in chat.ask("show me some maths").text
    assert picture(chat.ask("/image").parts[-1]).convert("RGB").size == (360, 240)
    assert "no answer" in chat.ask("/form").text
    assert "steps are done" in chat.ask("/plan").text
    assert chat.ask("/compact").parts[0].compaction
    assert chat.ask("/run 6 * 7", approve=yes).tool_calls[0].output[0].text == "42"


def test_it_resumes_in_a_new_process(demo):
    chat = demo()
    first = chat.ask("/maths")
    chat.add(Persona("Demo", env={"RESTART": "1"}))
    again = chat.ask("/maths")
    assert again.shared is None
    assert again.cost == pytest.approx(first.cost)


def test_it_drops_rows_for_undo_to_bring_back_and_keeps_an_existing_file(demo, define, workspace):
    orders = pd.DataFrame({"price": [1.0, None, 3.0, 900.0]})
    main, mine = sys.modules["__main__"], workspace / "orders_tidy.csv"
    define(orders=orders)
    mine.write_text("mine")
    chat = demo()
    reply = chat.ask("Clean #orders and save it", approve=yes)
    assert list(main.orders["price"]) == [1, 3, 3]
    assert [change.name for change in reply.changes] == ["orders", "orders_tidy_2.csv"]
    chat.undo()
    assert main.orders is orders
    assert {file.name: file.read_text() for file in workspace.glob("*.csv")} == {mine.name: "mine"}
