"""How two tables differ."""

import contextlib
import sys
import warnings
from dataclasses import replace
from typing import Any

from ...conversation.changes import Fact
from ...kernel import schema
from . import difference, table_detail, table_facts
from .clock import Clock
from .comparison import Comparison
from .libraries.arrow import Arrow
from .libraries.base import Library, Table
from .libraries.pandas import Pandas
from .libraries.polars import Polars

_LIBRARIES: dict[str, type[Pandas | Polars | Arrow]] = {"pandas": Pandas, "polars": Polars, "arrow": Arrow}
_TITLES = {"pandas": "pandas", "polars": "polars", "arrow": "Arrow"}
_CONVERTED_CELLS = 2_000_000


def compare(old: Any, new: Any) -> Comparison | None:
    """None unless both are tables, or both are columns."""
    families, clock = (schema.family(old), schema.family(new)), Clock()
    if not all(family in _LIBRARIES for family in families):
        return None
    with warnings.catch_warnings(action="ignore"):
        first, second = (_LIBRARIES[family](clock) for family in families)
        was, now = first.table(old), second.table(new)
        if was.is_column != now.is_column:
            return None
        if families[0] != families[1]:
            facts, detail = _across(first, was, second, now)
            return Comparison([Fact(text=" → ".join(_TITLES[family] for family in families)), *facts], detail)
        facts, detail = _within(first, was, now, with_types=True)
        if not facts and type(old) is not type(new):
            facts = [Fact(text=f"{type(old).__name__} → {type(new).__name__}")]
        return Comparison(facts, detail)


def _within(library: Library, old: Table, new: Table, *, with_types: bool) -> Comparison:
    try:
        found = difference.between(library, old, new)
        facts = table_facts.facts(found, with_types=with_types)
    except library.errors:
        return _outline(old, new)
    with contextlib.suppress(*library.errors):  # the facts stand without it
        library.clock.allow_a_little()
        return Comparison(facts, table_detail.detail(found))
    return Comparison(facts)


def _across(first: Library, old: Table, second: Library, new: Table) -> Comparison:
    """Both go through Arrow. Each library has its own names for types, so those are not compared."""
    if "pyarrow" in sys.modules and all(t.height * len(t.columns) <= _CONVERTED_CELLS for t in (old, new)):
        with contextlib.suppress(*first.errors, *second.errors):
            return _within(Arrow(first.clock), _in_arrow(first, old), _in_arrow(second, new), with_types=False)
    return _outline(old, new)


def _in_arrow(library: Library, table: Table) -> Table:
    columns = [library.to_arrow(column) for column in table.columns]
    return replace(table, columns=columns, index=None, levels=(), level_names=(), is_numbered=True, notes={})


def _outline(old: Table, new: Table) -> Comparison:
    facts = [table_facts.height(old.height, new.height)] * (old.height != new.height)
    return Comparison([*facts, Fact(text="values not compared")])
