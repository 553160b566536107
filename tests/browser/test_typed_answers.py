from playwright.sync_api import expect

from tests.kernel.support import IMPORTS, tool
from tests.support.scripted import script

TYPES = """
from pydantic import BaseModel, field_validator

class Review(BaseModel):
    rows: list[int]

    @field_validator("rows")
    def say_so(rows):
        print("Checked", rows)
        return rows
"""


def test_a_cell_gets_its_value_while_the_widget_shows_the_approval_and_the_retries(notebook):
    wrong = {"say": '```json\n{"rows": ["a", "b", "c", "d", "e"]}\n```'}
    retries = [[{"say": '```json\n{"row": 1}\n```'}], [{"say": '```json\n{"rows": [1, 2]}\n```'}]]
    prompt = script({"retries": retries}, tool("run_python", code="n = 2") | {"quiet": True}, wrong)
    nb = notebook(
        f"{IMPORTS}\n{TYPES}\nchat = Chat(tool_bot()); chat",
        f"reply = chat.ask({prompt!r}, returns=Review)\nreply.value",
    )
    nb.run(0)
    chat = nb.chat()
    nb.run(1, wait=False)
    chat.log.get_by_role("group").get_by_role("button", name="Run", exact=True).click()
    expect(nb.cell(1)).to_contain_text("Review(rows=[1, 2])")
    expect(nb.cell(1)).to_contain_text("Checked [1, 2]")
    expect(chat.log).to_contain_text("rows: Field required")
    chat.log.get_by_text("The answer does not fit Review, and was sent back (1 of 2)").click()
    expect(chat.log).to_contain_text("rows.4: Input should be a valid integer")
    chat.button("Copy reply").click()
    assert nb.page.evaluate("navigator.clipboard.readText()") == retries[1][0]["say"]
