"""The data-cleaning example, followed as its text says, with the Demo persona."""

import json

from playwright.sync_api import expect

from tests.support.lab import ROOT
from tests.support.shell import button


def test_the_demo_describes_cleans_plots_and_fixes(notebook):
    cells = json.loads((ROOT / "examples/data_cleaning.ipynb").read_text())["cells"]
    nb = notebook(*("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"))
    nb.run(0)
    nb.run(1)
    chat = nb.chat()

    chat.send("Why is March so low in #sales?")
    expect(chat.log).to_contain_text("a script and not a model")
    chat.button("Show").click()
    expect(chat.log).to_contain_text("amount holds numbers as text")

    chat.send("Clean it.")
    chat.button("Show").click()
    chat.button("Answer").click()
    chat.button("Insert and run").click()
    expect(chat.log).to_contain_text("left sales as it was")
    assert nb.value("[len(sales), sales_clean.duplicated().sum(), sales_clean['amount'].dtype]") == [
        5040,
        "0",
        "float64",
    ]

    chat.send("Plot it.")
    chat.button("Run").click()
    expect(chat.log.get_by_role("img", name="Output of the tool")).to_be_visible()
    expect(chat.log).to_contain_text("drawn from your sales_clean")

    nb.run(3)
    button(nb.cell(3), "Fix with Demo").click()
    chat.button("Apply and run").click()
    expect(chat.log).to_contain_text("The cell now runs")
    assert nb.json()["cells"][3]["source"] == 'sales["region"].value_counts()'
    expect(nb.cell(3).locator(".jp-OutputArea")).to_contain_text("north")
