"""Allow for this turn, edited code and reasons, in one real kernel."""

import itertools
import json

import pytest

from tests.kernel.real_kernel import Kernel
from tests.kernel.support import results, tool
from tests.support.lab import notebook_json
from tests.support.replies import permission
from tests.support.replies import tool as own_tool
from tests.support.scripted import Agents, script, until

PRELUDE = """
from tests.api.viewer import begin, do
from notebook_chat.undo.variables.outside import way_out
def state(): return do(chat, 'hello').state
def cards(): return [c for m in chat.messages for c in m.tool_calls if c.status == 'pending' and c.approval]
def waiting(): return [c.approval.model_dump() for c in cards() if c.approval.state == 'pending']
"""
# Nothing here is ever called: the code that uses it is only looked at, or rejected.
NAMESPACE = """
import functools, os, sqlite3, subprocess as sp, urllib.parse
import matplotlib.pyplot as plt, numpy as np, pandas as pd, plotly.express as px
from os import system as call
from sklearn.linear_model import LinearRegression
open('helpers.py', 'w').write('import os\\ndef deploy(): os.system("true")\\ndef double(x): return 2 * x')
os.makedirs('src/jobs')
for name, code in {'ship': 'import subprocess', 'new': 'import sqlite3', 'sums': 'import math',
                   'jobs/__init__': 'from .night import go', 'jobs/night': 'import subprocess'}.items():
    open(f'src/{name}.py', 'w').write(code)
import helpers, src.ship
sales = pd.DataFrame({'system': [1, 2], 'amount': [3.5, 4], 'url': ['https://a.example/1', 'https://a.example/2']})
requests = sales.copy()
fig, ax = plt.subplots(); plt.close()
chart, model = px.line(sales, y='amount'), LinearRegression().fit(sales[['system']], sales.amount)
db = sqlite3.connect(':memory:')
stores, query, shell, later = {'main': [db]}, db.execute, get_ipython().system, functools.partial(sp.run, 'true')
address, tools = 'https://a.example/sales.csv', [sp]
addresses, settings = [address], {'source': {'url': address}}
rows = [{'url': f'{address}?{n}'} for n in range(99)]
def load(url=address): return pd.read_csv(url)
def tidy(frame): return frame.dropna()
def inner(): sp.run('true')
def outer(): inner()
def listing():
    !true
class Store:
    def __init__(self): self.link = db
store = Store()
class WarehouseClient:
    __module__ = 'json'
    def close(self): pass
warehouse = WarehouseClient()
"""
ORDINARY = [
    "sales = tidy(pd.read_csv(os.path.join('data', 'a.csv'))).drop_duplicates(); sales['system'].fillna(0)",
    "sales.url.str.replace('https://a.example', ''); pd.to_numeric(sales.system); sales.to_csv('tidy.csv')",
    "requests.eval('amount * 2'); urllib.parse.urlparse(address); helpers.double(2)",
    "%matplotlib inline\nax.clear(); ax.plot(sales.amount); fig.savefig('a.png'); fig",
    "import seaborn as sns\nfig, ax = plt.subplots(); sns.histplot(sales, ax=ax); plt.show()",
    "chart.update_layout(title='a'); chart.write_html('a.html'); px.bar(sales).show()",
    "%%time\nmodel.fit(sales[['system']], sales.amount)",
    "%timeit -n 1 -r1 np.sum(sales.amount)",
    "import statsmodels.formula.api as smf\nsmf.ols('amount ~ system', sales).fit().summary()",
    "%%time\n# from the db\nsales.eval('amount * 2')",
    "%matplotlib inline\nsales.groupby('store').size().plot(title='eval')",
    "pd.DataFrame(rows).to_csv('a.csv'); sales.url.str.startswith(('s3://', 'gs://'))",
    "from src import sums",
]
BEYOND_UNDO = {
    "shell command": [
        *("!true", "found = !true", "os.system('true')", "import subprocess", "sp.run('true')", "call('true')"),
        *("outer()", "listing()", "shell('true')", "later()", "tools[0].run('true')", "helpers.deploy()"),
        *("from helpers import deploy as go; go()", "%time os.system('true')", "%%capture out\n!true"),
        *("__import__('subprocess')", "getattr(os, 'popen')('true')", "globals()['call']('true')"),
        *("src.ship.subprocess", "import src.jobs", "from importlib import reload; reload(helpers)"),
    ],
    "magic": ["%%bash\ntrue", "%ls", "ls", "%run other.py"],
    "installs": ["%pip install a", "pip install a", "import pip"],
    "connection": [
        *("db.execute('drop table a')", "query('a')", "stores['main']", "store.link", "warehouse.wipe()"),
        *("import socket", "import requests", "from urllib.request import urlopen", "urllib.request.Request"),
        *("pd.read_csv(address)", "sales.to_parquet('s3://a/b')", "pd.read_sql('a', 'b')", "driver.connect()"),
        *("pd.read_csv(addresses[0])", "pd.read_csv(settings['source']['url'])", "load()", "from src import new"),
        "kind = 'csv'\nfor url in ['s3://a/1', 's3://a/2']: pd.read_csv(url)",
    ],
    "checked": ["exec(text)", "get_ipython().run_cell(text)", "get_ipython().run_line_magic(name, '')", "1 +"],
}
LOOK = tool("inspect_variable", name="salary", values=True)
NUMBERS = itertools.count()


def run(code):
    return tool("run_python", code=code)


def shell_request():
    call = own_tool("1", "rm data.csv", status="pending", kind="execute", rawInput={"command": "rm data.csv"})
    return call, permission("1", allow_once="Allow", reject_once="Reject")


class Person(Kernel):
    def open(self, options=""):
        self.run(f"chat = Chat(tool_bot(), tool_bot('Bo'), name='a', {options}); state();")

    def post(self, *steps, to="Bot"):
        self.run(f"chat.post({script(*steps)!r}, to={to!r});")

    def cards(self, count=1):
        return until(lambda: len(waiting := self.value("waiting()")) == count and waiting)

    def answer(self, choice, card=None, **more):
        card = card or self.cards()[0]
        self.run(f"do(chat, 'approve', approval={card['id']!r}, choice={choice!r}, **{more!r})")
        return card

    def gate(self):
        """A step that waits, and how to let it go on."""
        name = f"gate-{next(NUMBERS)}"
        return {"gate": name}, (self.agents.folder / name).touch

    def told(self, last=1):
        until(lambda: not self.value("chat.busy"))
        return [result["content"][0]["text"].removeprefix("Output:\n") for result in results(self.agents)[-last:]]

    def steps(self, expression):
        return self.value(f"[{expression} for c in chat.messages[-1].tool_calls]")


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("approvals")
    (folder / "work.ipynb").write_text(json.dumps(notebook_json("!true")))
    kernel = Person(folder, notebook="work.ipynb")
    kernel.agents = Agents(folder)
    kernel.run(PRELUDE + NAMESPACE)
    yield kernel
    kernel.close()


@pytest.fixture
def person(kernel):
    kernel.run("salary = [31337]")
    kernel.open()
    yield kernel
    kernel.run("chat.stop()")


def test_only_code_that_reaches_outside_the_kernel_is_seen_to(kernel):
    def ways(sources):
        return kernel.value(f"{{source: way_out(source, globals()) for source in {sources!r}}}")

    wrong = {source: way for source, way in ways(ORDINARY).items() if way}
    for words, sources in BEYOND_UNDO.items():
        wrong |= {source: way for source, way in ways(sources).items() if words not in way}
    assert wrong == {}


@pytest.mark.parametrize("options", ["", "undo=False"])
def test_one_answer_covers_the_turn_but_for_what_is_beyond_undo(person, options):
    person.open(options)
    beyond = [run("outer()"), tool("run_cell", cell_id="cell-0")]
    person.post(run("1"), LOOK, run("ax.plot([1]); 2"), *beyond, *shell_request(), run("3"))
    person.answer("turn")
    for _ in beyond:
        card = person.answer("reject")
        assert card["again"] == "Asking again, because this code runs a shell command."
        assert [choice["id"] for choice in card["choices"]] == ["once", "always", "reject"]
    assert list(person.value("state().allowances").values()) == ["run code"]
    person.answer("reject_once")
    assert person.told() == ["3"]
    assert person.steps("c.allowed_for_turn") == [False, True, True, False, False, False, True]
    assert person.value("[state().allowances, state().grants]") == [{}, []]
    person.post(run("4"))
    assert person.cards()[0]["again"] == ""


def test_allowing_values_allows_no_code_and_no_other_persona(person):
    person.post(LOOK, tool("read_notebook"), run("1"))
    person.answer("turn")
    assert person.cards()[0]["question"] == "Run this in your kernel?"
    person.post(LOOK, to="Bo")
    assert person.cards(2)[1]["question"] == "Show Bo the values in salary?"


@pytest.mark.parametrize("ending", ["lowered", "taken back"])
def test_an_allowance_can_end_before_its_turn(person, ending):
    wait, go = person.gate()
    person.post(run("1"), wait, LOOK)
    person.answer("turn")
    until(lambda: person.steps("c.status") == ["completed"])
    if ending == "lowered":
        person.open("kernel='schema'")
        person.open("kernel='ask'")
    else:
        person.run("do(chat, 'end_allowance', message=chat.messages[-1].id)")
    go()
    assert person.cards()[0]["question"] == "Show Bot the values in salary?"


def test_waiting_cards_are_covered_unless_they_are_beyond_undo_or_being_answered(person):
    codes = ["sly = os.system", "sly('true')", "outer()", "'excluded'", "'covered'"]
    gates = [person.gate() for _ in codes]
    person.post(*(step for code, (wait, _) in zip(codes, gates, strict=True) for step in ({"beside": run(code)}, wait)))
    for count, (_, go) in enumerate(gates[:-1], 1):
        person.cards(count)
        go()
    first, _, beyond, excluded, _ = person.cards(5)
    person.answer("turn", first, excluded=[excluded["id"]])
    until(lambda: person.steps("c.status") == ["completed", "failed", "pending", "pending", "completed"])
    assert [(card["id"], bool(card["again"])) for card in person.cards(2)] == [
        (beyond["id"], True),
        (excluded["id"], False),
    ]
    assert "was not run" in person.steps("c.output and c.output[-1].text")[1]


def test_edited_code_runs_in_place_of_the_agent_s(person):
    person.post(run("salary.clear()"))
    (card,) = person.cards()
    for wrong in ({"choice": "once", "code": " "}, {"choice": "reject", "code": "1"}):
        assert "dited code" in person.value(f"begin(chat, 'approve', approval={card['id']!r}, **{wrong!r})().error")
    edited = "db.total_changes; salary.append(1); len(salary)"
    person.answer("once", code=edited)
    (told,) = person.told()
    assert told.startswith("The user edited your code")
    assert told.endswith(f"```\n{edited}\n```\n2")
    assert person.value("salary") == [31337, 1]
    assert person.steps("[c.input, 'db (Connection)' in c.caution]") == [[edited, True]]
    exported = person.value("do(chat, 'export', format='md').text")
    assert "code edited · allowed by Pat" in exported
    assert edited in exported


def test_a_reason_reaches_the_agent_once(person):
    before = len(person.agents.prompts())
    person.post(run("1"), *shell_request())
    person.answer("reject", reason="Use the median")
    person.answer("reject_once", reason="Keep it for @Bo")
    assert person.told() == ["The user did not allow this, and said:\nUse the median"]
    person.run("chat.ask('say more', to='Bot');")
    prompts = person.agents.prompts()[before:]
    assert prompts[1].endswith("I rejected your step “rm data.csv”. Keep it for @Bo")
    assert [("Keep it" in prompt, "median" in prompt) for prompt in prompts] == [(0, 0), (1, 0), (0, 0)]
