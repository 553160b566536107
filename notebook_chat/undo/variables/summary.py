"""Says how a variable changed. The facts hold no value, and a dictionary's keys count as values."""

import contextlib
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any, NamedTuple

from ...conversation.changes import Detail, Fact, Pair, Row
from ...conversation.texts import encodable
from ...kernel import brief, estimators, schema
from ..compare import arrays, cells, tables
from ..compare.comparison import Comparison
from . import catalog
from .kinds import PLAIN, Contents, alike, token
from .past import NotKept, Past
from .step import ABSENT

_NAMES = 4
_DEPTH = 20
_SECONDS = 0.5  # for looking through one variable's containers
_NOUNS = {"sequence": "item", "set": "item", "mapping": "key", "fields": "field"}
_TABLES = ("pandas", "polars", "arrow")


class _TooSlow(Exception):
    pass


class _Difference(NamedTuple):
    path: tuple[tuple[str, Any], ...]  # the form of each container on the way, and the key
    old: Any
    new: Any
    facts: list[Fact] | None = None  # of a table or an array


def outline(was: str, new: Any, verb: str) -> Comparison:
    """From types and shapes alone. `was` is empty for a name that did not exist."""
    if new is ABSENT:
        return Comparison([Fact(text="deleted", loss=True), Fact(text=was)] if was else [Fact(text="changed")])
    now = schema.headline(new)
    if not was:
        detail = _detail([_Difference((), ABSENT, new)]) if catalog.kind_of(new) is None else None
        return Comparison([Fact(text="new"), Fact(text=now)], detail)
    return Comparison([Fact(text=verb), Fact(text=now if f"{now} ".startswith(f"{was} ") else f"{was} → {now}")])


def compare(old: Any, new: Any, was: str, past: Past) -> Comparison:
    brief_one = outline(was, new, "changed in place" if old is new else "reassigned")
    if old is ABSENT or new is ABSENT:
        return brief_one
    with contextlib.suppress(Exception):  # the outline is true of anything
        facts, detail = _Differ(past).compare(old, new)
        return Comparison([brief_one.facts[0], *facts], detail) if facts else brief_one._replace(detail=detail)
    return brief_one


class _Differ:
    def __init__(self, past: Past) -> None:
        self._past, self._deadline = past, time.monotonic() + _SECONDS
        self._open: set[tuple[int, int]] = set()

    def compare(self, old: Any, new: Any) -> Comparison:
        if data := self._data(old, new):
            return data if data.facts or old is new else Comparison([Fact(text="same values")])
        if not (pair := self._contents(old, new)):
            word = getattr(catalog.kind_of(new), "word", "") if old is new else ""
            detail = None if old is new else _detail([_Difference((), old, new)])
            return Comparison([Fact(text=schema.headline(new)), Fact(text=word)] if word else [], detail)
        self._open.add((id(old), id(new)))
        keys, shown = dict[str, list[Any]](added=[], removed=[], changed=[]), list[_Difference]()
        is_estimator, learnt = schema.family(new) == "estimator", list[_Difference]()
        for key, was, now in self._matched(*pair):
            path = ((pair[0].form, key),)
            if is_estimator and estimators.is_learnt(str(key)):  # its insides would say little
                found = [_Difference(path, was, now)]
            else:
                found = list(islice(self._within(path, was, now), max(1, cells.ROWS - len(shown))))
            if found:
                learnt += filter(_is_learnt, found) if is_estimator else ()
                keys["added" if was is ABSENT else "removed" if now is ABSENT else "changed"].append(key)
                shown += found * (len(shown) < cells.ROWS)
        facts = _estimator_facts(pair[0], keys, learnt) if is_estimator else _facts(*pair, keys, type(new))
        inside = next((one.facts for one in shown if one.facts and any(fact.loss for fact in one.facts)), [])
        facts += [fact.but(text=f"inside: {fact.text}") for fact in inside if fact.loss and not is_estimator]
        caption = f"The first {cells.ROWS} differences." * (len(shown) >= cells.ROWS)
        return Comparison(facts, _detail(shown, caption) if shown else None)

    def _data(self, old: Any, new: Any) -> Comparison | None:
        with contextlib.suppress(NotKept):
            if schema.family(old) in _TABLES and schema.family(new) in _TABLES:
                return tables.compare(self._past.former(old), new)
            if brief.is_numpy(old) and brief.is_numpy(new):
                return arrays.compare(self._past.former(old), new)
        return None

    def _contents(self, old: Any, new: Any) -> tuple[Contents, Contents] | None:
        if type(old) is not type(new) or schema.family(new) in (*_TABLES, "array"):
            return None
        kind = catalog.kind_of(new)
        these, those = self._past.contents(old), kind and kind.contents(kind.read(new))
        return (these, those) if these and those and (these.values or those.values or old is not new) else None

    def _is_as_it_was(self, old: Any, new: Any) -> bool:
        return not self._past.has_changed(old) if old is new else type(old) is not tuple and alike(old, new)

    def _within(self, path: tuple[tuple[str, Any], ...], old: Any, new: Any) -> Iterator[_Difference]:
        if time.monotonic() > self._deadline:
            raise _TooSlow
        if (pair := (id(old), id(new))) in self._open:
            return
        if data := self._data(old, new):
            if data.facts:
                yield _Difference(path, old, new, data.facts)
        elif len(path) < _DEPTH and (contents := self._contents(old, new)):
            self._open.add(pair)
            try:
                matched = False
                for key, was, now in self._matched(*contents):
                    matched = True
                    yield from self._within((*path, (contents[0].form, key)), was, now)
                if not matched and _is_reordered(*contents):
                    yield _Difference(path, old, new, [Fact(text="reordered")])
            finally:
                self._open.discard(pair)
        else:
            yield _Difference(path, old, new)

    def _matched(self, old: Contents, new: Contents) -> Iterator[tuple[Any, Any, Any]]:
        """The items that may differ, each with its key or position."""
        for key, was, now in _by_key(old, new) if old.form in ("mapping", "fields") else _by_item(old, new):
            if not self._is_as_it_was(was, now):
                yield key, was, now


def _key(value: Any) -> Any:
    kind = type(value)
    if kind is tuple:
        return tuple(map(_key, value))
    return (
        (kind, value)
        if kind in PLAIN or (catalog.kind_of(value) is None and issubclass(kind, Hashable))
        else token(value)
    )


def _by_key(old: Contents, new: Contents) -> Iterator[tuple[Any, Any, Any]]:
    left = {_key(key): (key, item) for key, item in zip(new.keys, new.values, strict=True)}
    for key, item in zip(old.keys, old.values, strict=True):
        yield key, item, left.pop(_key(key), (key, ABSENT))[1]
    for key, item in left.values():
        yield key, ABSENT, item


def _by_item(old: Contents, new: Contents) -> Iterator[tuple[Any, Any, Any]]:
    these, those = old.values, new.values
    if old.form == "sequence" and len(these) == len(those) and not _is_reordered(old, new):
        yield from zip(range(len(these)), these, those, strict=True)
        return
    had, has = Counter(map(_key, these)), Counter(map(_key, those))
    if old.form == "sequence" and had.keys().isdisjoint(has):  # copies, perhaps
        shared = min(len(these), len(those))
        yield from zip(range(shared), these, those, strict=False)
        had = Counter(map(_key, those[:shared]))
        yield from ((position, these[position], ABSENT) for position in range(shared, len(these)))
        yield from ((position, ABSENT, those[position]) for position in range(shared, len(those)))
        return
    for position, item in enumerate(these):
        has[key := _key(item)] -= 1
        yield position, item, item if has[key] >= 0 else ABSENT
    for position, item in enumerate(those):
        had[key := _key(item)] -= 1
        if had[key] < 0:
            yield position, ABSENT, item


def _is_reordered(old: Contents, new: Contents) -> bool:
    these, those = (old.values, new.values) if old.form == "sequence" else (old.keys, new.keys)
    if old.form in ("set", "fields") or len(these) != len(those) or all(map(alike, these, those)):
        return False
    return Counter(map(_key, these)) == Counter(map(_key, those))


def _facts(old: Contents, new: Contents, keys: dict[str, list[Any]], kind: type) -> list[Fact]:
    noun, facts = _NOUNS[old.form], []
    if old.form != "fields" and len(old.values) != len(new.values):
        facts.append(Fact(text=f"{len(old.values):,} → {len(new.values):,} {noun}s"))
    for fate, found in keys.items():
        if found and old.form == "fields" and not _are_data(found, kind):
            public = [name for name in found if not name.startswith("_")]
            facts += [_named(fate, public, loss=fate == "removed")] * bool(public)
        elif found:
            counted = "value" if (fate, noun) == ("changed", "key") else noun
            facts.append(Fact(text=f"{len(found):,} {counted}{'s' * (len(found) > 1)} {fate}", loss=fate == "removed"))
    return facts + [Fact(text="reordered")] * _is_reordered(old, new)


def _are_data(names: list[Any], kind: type) -> bool:
    """A namespace's fields are the keys of a dictionary."""
    return issubclass(kind, SimpleNamespace) or not all(type(name) is str and name.isidentifier() for name in names)


def _is_learnt(difference: _Difference) -> bool:
    return any(form == "fields" and estimators.is_learnt(str(key)) for form, key in difference.path)


def _estimator_facts(old: Contents, keys: dict[str, list[Any]], learnt: list[_Difference]) -> list[Fact]:
    """A pipeline learns inside one of its parameters."""
    names = [str(name) for found in keys.values() for name in found]
    fitted = {one.path[0][1] for one in learnt}
    given = [name for name in names if name in old.keys and estimators.is_given(name) and name not in fitted]
    facts = [_named("new parameters", given)] if given else []
    if learnt:
        had_learnt = any(estimators.is_learnt(str(name)) for name in old.keys)
        was_fitted = had_learnt or any(one.old is not ABSENT for one in learnt)
        is_cleared = all(one.new is ABSENT for one in learnt)
        word = "no longer fitted" if is_cleared else "refitted" if was_fitted else "fitted"
        facts.append(Fact(text=word, loss=was_fitted))
    return facts


def _named(text: str, names: list[Any], *, loss: bool = False) -> Fact:
    listed = [schema.label(name) for name in names[:_NAMES]]
    return Fact(text=text, names=listed + ["…"] * (len(names) > _NAMES), loss=loss)


def _detail(differences: list[_Difference], caption: str = "") -> Detail:
    return Detail(label="where", columns=["value"], rows=list(map(_row, differences)), caption=caption)


def _row(difference: _Difference) -> Row:
    path, old, new, facts = difference
    steps = (f".{key}" if form == "fields" else f"[{cells.literal(key)}]" for form, key in path if form != "set")
    label = encodable("".join(steps))
    if old is ABSENT:
        return Row(label=label, fate="added", values=[Pair(new=cells.literal(new))])
    if new is ABSENT:
        return Row(label=label, fate="removed", values=[Pair(old=cells.literal(old))])
    said = encodable(" · ".join(map(str, facts or []))) or "changed"
    return Row(label=label, fate="changed", values=[Pair(new=said) if facts or old is new else cells.changed(old, new)])
