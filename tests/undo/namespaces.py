"""Random namespaces, random steps on them, and a deep snapshot that shares no code with the product."""

import collections
import dataclasses
import random
import types

import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import BaseEstimator

PRELUDE = """
import collections, dataclasses, random
import numpy as np, pandas as pd, polars as pl
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

@dataclasses.dataclass
class Box:
    item: object
    count: int = 0

    def bump(self):
        self.count += 1

@dataclasses.dataclass(slots=True)
class Slim:
    item: object
    count: int = 0

    def bump(self):
        self.count += 1

def make_counter(log):
    total = 0
    def count():
        nonlocal total
        total += 1
        log.append(total)
    return count

def make_frame(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({
        "a": rng.random(6), "b": [1.0, None, 3.0, 4.0, None, 6.0], "s": list("uvwxyz"),
        "c": pd.Categorical(list("xyxyxy")), "i": pd.array([1, 2, None, 4, 5, 6]),
        "t": pd.date_range("2024-01-01", periods=6),
    })

def poke_first():
    v0.append("poked")

def replace_second():
    global v1
    v1 = [random.Random(1).random()]
"""
NAMES = [f"v{number}" for number in range(9)]

# {n} is a number, and {o} another variable.
MAKERS = [
    "make_frame({n})",
    "make_frame({n})",
    "pd.Series([1.0, 2.0, {n}], name='s')",
    "pl.DataFrame({{'a': [1, 2, {n}], 's': ['x', None, 'z']}})",
    "np.arange(12.0).reshape(3, 4) + {n}",
    "np.arange(8) * {n}",
    "np.array([[1], 'a', {n}], dtype=object)",
    "[{n}, [1, 2], {{'k': [3]}}]",
    "[{o}, {o}]",
    "{{'one': {o}, 'two': {{'deep': [{n}]}}}}",
    "({o}, [{n}])",
    "{{1, 2, {n}}}",
    "collections.deque([1, {o}], 4)",
    "collections.OrderedDict(a=1, b={o})",
    "collections.defaultdict(list, a=[{n}])",
    "collections.Counter('abca')",
    "bytearray(b'abc')",
    "Box({o})",
    "Slim([{n}])",
    "Ridge(alpha={n})",
    "DecisionTreeRegressor(random_state=0).fit([[0], [1], [2]], [0, 1, {n}])",
    "make_pipeline(StandardScaler(), Ridge()).fit([[0], [1]], [0, {n}])",
    "make_counter([])",
    "np.random.default_rng({n})",
    "np.random.RandomState({n})",
    "random.Random({n})",
    "{o}",
    "{n}",
    "'text {n}'",
]
STEPS = {
    pd.DataFrame: [
        "{x}.dropna(inplace=True)",
        "{x}.loc[{x}.index[0], 'a'] = {n}",
        "{x}.iloc[-1, 0] = {n}",
        "{x}.loc[{x}.index[0], 's'] = 'k{n}'",
        "{x}.loc[{x}.index[1], 'i'] = None",
        "{x}.loc[{x}.index[0], 'c'] = 'y'",
        "{x}.loc[{x}.index[0], 't'] = pd.Timestamp(2000 + {n}, 1, 1)",
        "{x}['n{n}'] = {n}.0",
        "{x}['a'] *= 2",
        "{x}['a'] = {x}['a'].astype('float32')",
        "del {x}['b']",
        "{x}.sort_values('a', inplace=True)",
        "{x}.fillna({{'b': 0}}, inplace=True)",
        "{x}.rename(columns=str.upper, inplace=True)",
        "{x}.index.name = 'row{n}'",
        "{x}.attrs['note'] = {n}",
        "{x}.describe(); {x}.values; {x}['s'].str.upper(); {x}.groupby('s').size()",
        "{new} = {x}['a']",
        "{new} = {x}.head(3)",
        "{new} = {x}.assign(z=1)",
    ],
    pd.Series: ["{x}.iloc[0] = {n}", "{x}.name = 'n{n}'", "{x}[{n} + 50] = 1.0", "{x}.sum()", "{x} += 1"],
    pl.DataFrame: [
        "{x}[0, 'a'] = {n}",
        "{x}.extend({x}.head(1))",
        "{x}.insert_column(0, pl.Series('n{n}', range({x}.height)))",
        "{new} = {x}.filter(pl.col('a') > 1)",
        "{x}.describe()",
    ],
    np.ndarray: [
        "{x}.flat[0] = {n}",
        "{x}.flat[-1] = {n}",
        "{x} *= 2",
        "{x}.flags.writeable = False",
        "{new} = {x}[1:]",
        "{new} = {x}[::-2]",
        "{new} = {x}.T",
        "{new} = {x}.copy()",
        "{x}.tolist()",
    ],
    list: ["{x}.append({o})", "{x}.pop()", "{new} = {x}.pop(0)", "{x}.reverse()", "{x}[0] = {n}", "{x}.clear()"],
    collections.deque: ["{x}.append({n})", "{x}.rotate()"],
    collections.OrderedDict: ["{x}.move_to_end('a')"],
    collections.defaultdict: ["{x}['k{n}'].append(1)"],
    dict: ["{x}['k{n}'] = {o}", "{x}.popitem()", "{x}.update(one={n})", "len({x})"],
    set: ["{x}.add({n})", "{x}.discard(1)"],
    bytearray: ["{x}.append({n})"],
    BaseEstimator: ["{x}.fit([[0], [2], [3]], [{n}, 1, 0])", "{x}.predict([[1]])", "{x}.set_params(alpha={n})"],
    types.FunctionType: ["{x}()"],
    np.random.Generator: ["{x}.random()"],
    np.random.RandomState: ["{x}.normal()"],
    random.Random: ["{x}.gauss()"],
}
ANYWHERE = ["del {new}", "poke_first()", "replace_second()", "{new}, {o} = {o}, {new}", "globals()['{new}'] = [{n}]"]


def _filled(pattern, rng, names, **more):
    known = [name for name in NAMES if name in names] or ["None"]
    return pattern.format(n=rng.randrange(2, 40), o=rng.choice(known), new=rng.choice(NAMES), **more)


def making(rng, names):
    return _filled("{new} = " + rng.choice(MAKERS), rng, names)


def statement(rng, names):
    """It may fail, as an agent's may."""
    known = [name for name in NAMES if name in names]
    if not known or (luck := rng.random()) < 0.15:
        return making(rng, names)
    if luck < 0.25:
        return _filled(rng.choice(ANYWHERE), rng, names)
    path = rng.choice(known)
    value = names[path]
    while (inside := _inside(value)) and rng.random() < 0.6:
        more, value = rng.choice(inside)
        path += more
    patterns = [pattern for kind, own in STEPS.items() if isinstance(value, kind) for pattern in own]
    if dataclasses.is_dataclass(value):
        patterns = ["{x}.bump()", "{x}.item = {o}", "repr({x}.count)"]
    return _filled(rng.choice(patterns or ["{new} = {x}"]), rng, names, x=path)


def _inside(value):
    if isinstance(value, list | tuple | collections.deque):
        return [(f"[{position}]", item) for position, item in enumerate(value)]
    if isinstance(value, dict):
        return [(f"[{key!r}]", item) for key, item in value.items()]
    return [(".item", value.item)] if dataclasses.is_dataclass(value) else []


def snapshot(names, alive):
    """Each variable's values and identities. `alive` keeps the objects, so that no address is used twice."""
    return {name: _deep(names[name], alive, ()) for name in NAMES if name in names}


def _deep(value, alive, above):
    if id(value) in above:
        return "again", id(value)
    alive.append(value)

    def deep(items):
        return [_deep(item, alive, (*above, id(value))) for item in items]

    match value:
        case tuple():
            return deep(value)
        case pd.DataFrame() | pd.Series():
            own = value.copy(deep=True)
            frame = own if own.ndim == 2 else own.to_frame()
            columns = [(label, str(column.dtype), repr(column.tolist())) for label, column in frame.items()]
            state = columns, frame.index.tolist(), frame.index.names, dict(value.attrs)
        case pl.DataFrame():
            state = str(value.schema), value.rows()
        case np.ndarray():
            cells = deep(value.flat) if value.dtype == object else value.tobytes()
            state = value.shape, value.flags.writeable, value.__array_interface__["data"], cells
        case dict():
            state = deep([*value, *value.values()])
        case list() | collections.deque():
            state = deep(value)
        case set():
            state = sorted(map(repr, value))
        case bytearray():
            state = bytes(value)
        case np.random.Generator():
            state = repr(value.bit_generator.state)
        case np.random.RandomState():
            state = repr([np.asarray(part).tolist() for part in value.get_state()])
        case random.Random():
            state = value.getstate()
        case types.FunctionType():
            state = deep(cell.cell_contents for cell in value.__closure__)
        case BaseEstimator():
            state = sorted(zip(vars(value), deep(vars(value).values()), strict=True))
        case _ if dataclasses.is_dataclass(value):
            state = deep([value.item, value.count])
        case _ if type(value).__name__ == "Tree":
            state = value.value.tobytes(), value.threshold.tobytes()
        case _:
            return type(value), repr(value)
    return id(value), state
