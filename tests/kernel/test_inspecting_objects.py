"""Models, results, records and functions: what one would look for, and no value without approval."""

import collections
import dataclasses
import functools
import pickle
import sys
import types
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from notebook_chat.kernel import preview, schema
from tests.kernel.support import results, told, tool, tool_bot, use
from tests.support.scripted import script

SECRET = "hunter2"
TABLE = pd.DataFrame({"x": np.arange(12.0), "who": [SECRET, "a"] * 6, "y": np.arange(12.0) * 2 + np.sin(np.arange(12))})
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass(slots=True)
class Run:
    rows: object
    key: str = dataclasses.field(default=SECRET, repr=False)


class Slotted:
    __slots__ = ("__own", "rate", "unset")

    def __init__(self):
        self.rate, self.__own = 0.25, 1


class Cleaner:
    """Cleans for hunter2."""

    def __init__(self, strict=SECRET):
        self.strict, self._seen = strict, []

    def clean(self, rows): ...

    @property
    def total(self):
        raise SystemExit("computed")


def load(path: str, /, *, password=SECRET, **more) -> list:
    """Reads hunter2's rows."""


def both(value):
    free, approved = schema.describe("it", value), preview.describe("it", value)
    assert SECRET not in free
    return free, approved


def test_a_model_gives_its_parameters_and_fitted_values_or_says_that_it_is_not_fitted():
    assert "Ridge (not fitted)" in both(Ridge())[0]
    model = Ridge(alpha=0.37).fit(TABLE[["x"]], TABLE.y)
    free, approved = both(model)
    assert all(words in free for words in ("Ridge (fitted)", "alpha", "coef_ (ndarray 1)"))
    for value in ("0.37", repr(float(model.coef_[0])), repr(float(model.intercept_)), "'x'"):
        assert (value in free, value in approved) == (False, True)


def test_a_search_over_a_pipeline_gives_its_best_candidate_and_every_step():
    columns = make_column_transformer((OneHotEncoder(), ["who"]), (StandardScaler(), ["x"]))
    search = GridSearchCV(make_pipeline(columns, Ridge()), {"ridge__alpha": [0.37, 99]}, cv=2).fit(TABLE, TABLE.y)
    before = pickle.dumps(search)
    free, approved = both(search)
    assert all(words in free for words in ("best_score_", "OneHotEncoder (fitted)", "Ridge (fitted)"))
    coefficient, worst = search.best_estimator_[-1].coef_[-1], search.cv_results_["mean_test_score"].min()
    for value in (SECRET, "{'ridge__alpha': 0.37}", str(search.best_score_), str(coefficient), str(worst)):
        assert (value in free, value in approved) == (False, True)
    assert pickle.dumps(search) == before


def test_a_regression_result_gives_its_table_and_is_left_as_it_was():
    result = smf.ols("y ~ x + who", TABLE).fit()
    parts = (result._results, result.model, result.model.data)
    before = [(set(vars(part)), set(getattr(part, "_cache", ()))) for part in parts]
    free, approved = both(result)
    assert [(set(vars(part)), set(getattr(part, "_cache", ()))) for part in parts] == before
    assert "OLS" in free
    figures = (result.params["x"], result.bse["x"], result.pvalues["x"], result.conf_int()[0]["x"], result.rsquared)
    for value in (f"who[T.{SECRET}]", *map(str, figures)):
        assert (value in free, value in approved) == (False, True)


@pytest.mark.parametrize(
    ("value", "names", "values"),
    [
        (stats.ttest_ind([1, 2, 3], [2, 4, 6]), "statistic, pvalue, df", "df = 4.0"),
        (stats.linregress([1, 2, 3], [2, 4, 6]), "intercept_stderr", "slope = 2.0"),
        (stats.binomtest(3, 10), "pvalue", "pvalue = 0.34375"),
        (optimize.OptimizeResult(x=np.array([1.123456789012]), success=True), "x, success", "[1.123456789012]"),
        (Point(1, SECRET), "fields: x, y", f"y = '{SECRET}'"),
        ([Point(1, 2)], "Point", "[Point(x=1, y=2)]"),
        (Run(TABLE), "fields: rows, key", "rows = <DataFrame 12 × 3>\n  key = <hidden by repr=False>"),
        ([Cleaner()], "holds: Cleaner", "[<Cleaner>]"),
        (Slotted(), "rate", "rate = 0.25"),
        (Cleaner(), "strict, _seen\nproperties, not read: total", f"'{SECRET}'\n  _seen = <private>"),
        (types.SimpleNamespace(**{SECRET: 1}), "SimpleNamespace", f"{SECRET} = 1"),
        (load, "load(path, /, *, password=…, **more)", f"(path: str, /, *, password='{SECRET}', **more) -> list"),
        (functools.cache(load), "password=…", "Reads hunter2's rows."),
        (functools.partial(load, password=SECRET + "!"), "password=…", f"password='{SECRET}!'"),
        (Cleaner, "Cleaner(strict=…)\nmethods: clean", "Cleans for hunter2."),
        (Cleaner().clean, "clean(rows)", "no docstring"),
        (np.mean, "axis=…", "arithmetic mean"),
    ],
    ids=lambda given: "" if isinstance(given, str) else type(given).__name__,
)
def test_names_are_free_and_values_need_approval(value, names, values):
    free, approved = both(value)
    assert names in free
    assert (values in free, values in approved) == (False, True)


def test_looking_neither_warns_nor_silences_the_persons_warnings(make_chat, agents, define):
    class Dated:
        def __repr__(self):
            warnings.warn("old", FutureWarning, stacklevel=1)
            return "dated"

    define(dated=Dated(), ends=np.array([np.inf, -np.inf]))
    chat = make_chat(tool_bot(), kernel="auto")
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        chat.ask(script(*(tool("inspect_variable", name=name, values=True) for name in ("dated", "ends"))))
        assert warnings.filters == filters
        repr(Dated())
    assert [str(each.message) for each in seen if each.category in (FutureWarning, RuntimeWarning)] == ["old"]


def test_imports_are_not_listed_and_every_variable_can_be_reached(make_chat, agents, define):
    made = {"__name__": "__main__"}
    exec(
        "from sklearn.linear_model import Ridge as R\nfrom numpy import mean, sqrt\n"
        "from random import randint, random\nfrom typing import Optional\nfrom math import floor\nimport functools\n"
        "@functools.cache\ndef clean(): ...\nclass Model(R): ...\nhalf = functools.partial(mean)\n_kept = [1]",
        made,
    )
    define(**{name: value for name, value in made.items() if not name.startswith("__")})
    define(**{f"v{number}": number for number in range(300)})
    chat = make_chat(tool_bot())
    chat.ask(use("list_variables"))
    listed = {line.partition(":")[0] for line in told(agents).splitlines()}
    assert listed >= {"clean", "Model", "half", "v0", "v299"}
    assert not listed & {"R", "mean", "sqrt", "randint", "random", "Optional", "floor", "functools", "_kept"}
    assert "Not listed" in told(agents)
    chat.ask(
        script(tool("list_variables", matching="_KEP"), *(tool("inspect_variable", name=n) for n in ("_kept", "R")))
    )
    found, private, imported = [result["content"][0]["text"] for result in results(agents)[1:]]
    assert (found, private.splitlines()[0]) == ("_kept: list of 1", "_kept: list of 1")
    assert "Ridge(alpha=…" in imported


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are evaluated at once")
def test_an_annotation_that_names_nothing_is_given_as_written():
    made = {}
    exec("def f(rows: NotDefined): ...", made)
    assert "f(rows: NotDefined)" in preview.describe("f", made["f"])


def test_a_groupby_shows_its_keys_and_not_its_address():
    assert "keys = 'who'" in preview.describe("groups", TABLE.groupby("who"))
    assert SECRET not in schema.describe("groups", TABLE.groupby("who"))
