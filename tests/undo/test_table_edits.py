"""Random edits to rows whose ids are known, so that plain Python can say what must be reported."""

import os
import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from notebook_chat.undo.compare import tables

SEEDS = int(os.environ.get("TABLE_SEEDS", 40))
VALUES = {
    "group": lambda rng: rng.choice(["a", "b", None]),
    "amount": lambda rng: rng.choice([rng.random(), 0.0, None]),
    "units": lambda rng: rng.randrange(3),
}
TYPES = {"code": pa.string(), "serial": pa.int64(), "group": pa.string(), "amount": pa.float64(), "units": pa.int64()}
TYPES["extra"] = pa.int64()


def arrow(rows, names):
    return pa.table({name: pa.array([row[name] for row in rows.values()], TYPES[name]) for name in names})


def labelled(rows, names):
    return arrow(rows, names).to_pandas().set_axis(pd.Index([10 + 3 * key for key in rows], dtype="int64"))


FORMS = {
    "labelled": labelled,
    "numbered": lambda rows, names: arrow(rows, names).to_pandas(),
    "nullable": lambda rows, names: arrow(rows, names).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda rows, names: pl.from_arrow(arrow(rows, names)),
    "arrow": arrow,
}


def make_row(rng, key):
    return {"code": f"k{key}", "serial": 1000 - key, "extra": key} | {name: make(rng) for name, make in VALUES.items()}


def edited(rng, old):
    rows = {key: dict(row) for key, row in old.items()}
    if rng.random() < 0.5:
        rows = {key: rows[key] for key in sorted(rng.sample(list(rows), rng.randint(len(rows) * 2 // 3, len(rows))))}
    for name in rng.sample(list(VALUES), rng.randrange(4)):
        for row in rng.sample(list(rows.values()), rng.choice([1, len(rows) // 2, len(rows)])):
            row[name] = VALUES[name](rng)
    if rng.random() < 0.3:
        rows |= {key: make_row(rng, key) for key in range(len(old), len(old) + rng.randint(1, 3))}
    if rng.random() < 0.3:
        rows = {key: rows[key] for key in rng.sample(list(rows), len(rows))}
    return rows


def expected(old, new):
    kept = [key for key in new if key in old]
    removed, added = len(old) - len(kept), len(new) - len(kept)
    counts = {
        "−": removed,
        "+": added,
        "rows reordered": kept != sorted(kept),
    }
    for name in VALUES:
        pairs = [(old[key][name], new[key][name]) for key in kept if old[key][name] != new[key][name]]
        counts[f"value in {name}"] = len(pairs)
        counts[f"new missing value in {name}"] = sum(now is None for _, now in pairs)
        counts[f"missing value filled in {name}"] = sum(was is None for was, _ in pairs)
    return {what: count for what, count in counts.items() if count}


def reported(facts):
    counts = {}
    for text in map(str, facts):
        if text[0] in "−+":
            counts[text[0]] = int(text[1:])
        elif text[0].isdigit() and not text.endswith("rows"):
            count, _, what = text.partition(" ")
            counts[what.replace("values", "value")] = int(count)
        elif not text[0].isdigit() and text != "index reset":
            counts[text] = True
    return counts


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_facts_are_those_of_the_edits_that_were_made(form):
    for seed in range(SEEDS):
        rng = random.Random(seed)
        old = {key: make_row(rng, key) for key in range(rng.randint(8, 40))}
        new, names, extra = edited(rng, old), ["code", "serial", *VALUES], ["extra"] * (rng.random() < 0.3)
        facts, detail = tables.compare(form(old, names), form(new, names + extra))
        assert reported(facts) == expected(old, new) | ({"added column extra": True} if extra else {}), seed
        differing = [row["code"] for key, row in old.items() if new.get(key) != row]
        differing += [row["code"] for key, row in new.items() if key not in old]
        if 0 < len(differing) <= 20:
            assert [row.values[0].old or row.values[0].new for row in detail.rows] == differing, seed
