"""A messy table is cleaned, plotted and modelled beside its notebook, which then runs from the top."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_live_kernel import sources
from tests.browser.test_reproducing import python, run_all
from tests.kernel.support import IMPORTS, results, tool
from tests.support.places import scroll_to
from tests.support.scripted import script

CSV = "Order ID, Date ,Amount,Region,Units\n" + "".join(
    f'{n % 57},2026-{n % 12 + 1:02}-03,"{"" if n % 11 == 3 else f"${n * 37 + 900:,}.50"}",{region},{n % 9 + 1}\n'
    for n, region in enumerate(["north", " North", "SOUTH", "south "] * 15)
)
LOOK = tool("inspect_variable", name="sales")
REQUESTS = [
    [tool("list_variables"), python("sales.head()"), LOOK, python("sales.isna().sum()")],
    [python("sales.columns = sales.columns.str.strip().str.lower()"), python("sales.nope"), LOOK],
    [
        python("sales['amount'] = sales.amount.astype(float)"),
        python("sales['amount'] = pd.to_numeric(sales.amount.str.replace('[$,]', '', regex=True))"),
        python("sales['region'] = sales.region.str.strip().str.title()\nsales.regoin"),
        python("sales.region.value_counts()"),
    ],
    [
        python("dupes = sales.duplicated('order id').sum()"),
        python("sales = sales.drop_duplicates('order id').dropna()"),
        tool("insert_cell", source="monthly = sales.groupby(sales.date.str[:7]).amount.sum()", run=True),
    ],
    [
        python("import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\nmonthly.plot(ax=ax);"),
        python("ax.set_title('Sales')\nfig"),
    ],
    [
        python("from sklearn.linear_model import LinearRegression\nX = pd.get_dummies(sales[['units', 'region']])"),
        python("model = LinearRegression()\nmodel.fit(X, sales.amount)"),
        tool("inspect_variable", name="model"),
    ],
    [python("score = model.score(X, sales.amount)"), python("print(score)"), tool("read_notebook")],
]
VALUES = "[sales.to_csv(), int(dupes), monthly.tolist(), model.coef_.tolist(), score]"


@pytest.mark.timeout(480)  # it loads pandas, matplotlib and scikit-learn twice
def test_seven_requests_take_seven_approvals_and_the_kept_notebook_gives_the_same_values(notebook):
    load = "import pandas as pd\nsales = pd.read_csv('sales.csv')"
    nb = notebook(f"{IMPORTS}\nchat = Chat(tool_bot(), dock=True); chat", *["pass"] * 40, load)
    (nb.folder / "sales.csv").write_text(CSV)
    nb.run(0)
    chat = nb.chat()
    expect(nb.page.get_by_role("button", name="Bring it back")).to_be_attached()
    nb.run(41)
    scroll_to(nb, 41)
    for count, steps in enumerate(REQUESTS, 1):
        expect(chat.input).to_be_in_viewport()
        chat.send(script(*[step | {"quiet": True} for step in steps]))
        expect(chat.button("Allow for this turn")).to_be_in_viewport()
        chat.button("Allow for this turn").click()
        expect(chat.log.get_by_role("button", name="Retry")).to_have_count(count)
    assert sum(bool(result.get("isError")) for result in results(nb.agents)) == 3
    expect(nb.cell(0)).not_to_be_in_viewport()

    before = nb.value(VALUES)
    chat.menu("Keep all as cells")
    dialog = chat.root.get_by_role("dialog")
    dialog.get_by_role("button", name="Keep all").click()
    expect(dialog.get_by_role("status")).to_contain_text("Kept as")
    expect(dialog).not_to_contain_text("may give")
    kept = "\n".join(sources(nb)[42:])
    assert not [word for word in ("head()", "nope", "astype", "regoin", "value_counts", "print") if word in kept]
    run_all(nb, restart=True)
    assert nb.value(VALUES) == before
