"""Finds and describes an Altair chart, which is a Vega-Lite or a Vega spec."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .drawing import MOST_SERIES, Drawing, as_json, json_after
from .texts import brief, joined, named, quoted, some
from .values import number, summary

_MIME = re.compile(r"application/vnd\.vega(lite)?\.v\d+[+.]json")
_IN_SCRIPT = r"(\n\s*\}\)\(|\bvar spec = )(?=\{)"
_GROUPS = {
    "layer": "Layers",
    "hconcat": "Side by side",
    "vconcat": "One above another",
    "concat": "In a grid",
}
_DERIVED = ("aggregate", "bin", "timeUnit")
_PILED = ("bar", "area", "arc", "boxplot", "errorbar", "errorband")  # drawn stacked, or as statistics
_UNSEEN = ("tooltip", "href", "description", "key")

Spec = dict[str, Any]


def find(data: dict[str, Any]) -> Drawing | None:
    spec = next((value for mime, value in data.items() if _MIME.fullmatch(mime)), None)
    if isinstance(spec, str | list):  # a type that ends in ".json" is saved as text by some
        spec = json.loads(joined(spec))
    if spec is None:
        html = joined(data.get("text/html"))
        if "vegaEmbed" not in html or not (found := json_after(_IN_SCRIPT, html)):
            return None
        spec = found[0]
    if "/vega/" in spec.get("$schema", ""):
        lines = [named("Vega chart", _title(spec)), *_vega_marks(spec)]
    else:
        untitled = {key: value for key, value in spec.items() if key != "title"}
        lines = [named("Vega-Lite chart", _title(spec)), *_view(untitled, {}, spec.get("datasets", {}))]
    if addresses := list(dict.fromkeys(_addresses(spec))):
        lines.append(f"(Its data is at {some(addresses, 3)}, which is not loaded, so only a cell draws it.)")
    return Drawing("vega", "" if addresses else as_json(spec), "\n".join(lines))


def _title(part: Spec) -> str:
    title = part.get("title")
    title = title.get("text") if isinstance(title, dict) else title
    return " ".join(map(str, title)) if isinstance(title, list) else str(title or "")


def _addresses(part: Any, is_data: bool = False) -> Iterator[str]:
    if isinstance(part, list):
        for item in part:
            yield from _addresses(item, is_data)
    elif isinstance(part, dict):
        if is_data and "url" in part and not str(part["url"]).startswith("data:"):
            yield brief(part["url"], 200)
        for key, value in part.items():
            if key not in ("datasets", "values"):
                yield from _addresses(value, key == "data")


def _view(spec: Spec, above: Spec, datasets: Spec) -> Iterator[str]:
    """`above` is what it inherits."""
    source = spec.get("data")
    rows = source.get("values", datasets.get(source.get("name"))) if source else above.get("rows")
    own = spec.get("transform", [])
    encoding = above.get("encoding", {}) | spec.get("encoding", {})
    transformed = bool(own) or (not source and above.get("transformed", False))
    inherited = {"rows": rows, "encoding": encoding, "transformed": transformed}
    if title := _title(spec):
        yield named("Titled", title)
    if own:
        yield f"Transforms: {some([brief(as_json(step)) for step in own], MOST_SERIES, '; ')}"
    if facet := spec.get("facet"):
        channels = {"facet": facet} if "field" in facet else facet
        yield "A plot for each " + "; ".join(_channel(name, by, rows, transformed) for name, by in channels.items())
    if repeat := spec.get("repeat"):
        yield f"Repeated for {brief(as_json(repeat), 400)}"
    if "spec" in spec:
        yield from _view(spec["spec"], inherited, datasets)
    for key, heading in _GROUPS.items():
        if views := spec.get(key):
            yield f"{heading}:"
            for view in views[:MOST_SERIES]:
                yield from (f"  {line}" for line in _view(view, inherited, datasets))
            if len(views) > MOST_SERIES:
                yield f"  and {len(views) - MOST_SERIES:,} more"
    if mark := spec.get("mark"):
        kind = mark["type"] if isinstance(mark, dict) else mark
        used = [
            (name, value)
            for name, given in encoding.items()
            for value in (given if isinstance(given, list) else [given])
            if name not in _UNSEEN and isinstance(value, dict)
        ]
        raw = transformed or kind in _PILED or any("aggregate" in value for _, value in used)
        facts = [_channel(name, value, rows, raw) for name, value in used if value.keys() != {"value"}]
        yield f"- {kind}: {'; '.join(facts)}" if facts else f"- {kind}"


def _channel(name: str, definition: Spec, rows: Any, raw: bool) -> str:
    """What is drawn is computed in the browser, so a range that may differ from it is marked as raw."""
    if (condition := definition.get("condition")) and "field" not in definition:
        if "field" not in condition:
            return f"{name}: by a condition, {brief(as_json(definition))}"
        name, definition = f"{name} (where a condition holds)", condition
    field = definition.get("field")
    if field is None and "aggregate" not in definition:
        return f"{name}: {brief(as_json(definition.get('datum', definition.get('value'))))}"
    what = "each repeated field" if isinstance(field, dict) else brief(field or "rows")
    for key in _DERIVED:
        if how := definition.get(key):
            what = f"{'bins' if key == 'bin' else how if isinstance(how, str) else brief(as_json(how))} of {what}"
    notes = []
    if isinstance(field, str) and (values := _values(rows, field)):
        raw = raw or any(definition.get(key) for key in (*_DERIVED, "stack", "impute"))
        temporal = definition.get("type") == "temporal"
        notes.append(("raw field: " if raw else "") + summary(values, milliseconds=temporal))
    scale = definition.get("scale") or {}
    if "type" in scale:
        notes.append(f"{scale['type']} scale")
    if isinstance(scale.get("domain"), list):
        notes.append(f"domain {some([brief(number(end)) for end in scale['domain']], 8)}")
    if definition.get("stack") == "normalize":
        notes.append("stacked to 100%")
    title = _title(definition) or _title(definition.get("axis") or definition.get("legend") or {})
    return f"{named(name, title)}: {what}" + (f" ({'; '.join(notes)})" if notes else "")


def _values(rows: Any, field: str) -> list[Any]:
    name = field.replace("\\", "")
    records = [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
    return [row.get(name) for row in records] if any(name in row for row in records) else []


def _vega_marks(spec: Spec) -> Iterator[str]:
    for axis in spec.get("axes", []):
        if title := _title(axis):
            yield f"{axis.get('orient', '')} axis {quoted(title)}".strip()
    for mark in spec.get("marks", [])[:MOST_SERIES]:
        channels = {name: rule for rules in mark.get("encode", {}).values() for name, rule in rules.items()}
        fields = [
            f"{name}: {brief(r['field'])}" for name, r in channels.items() if isinstance(r, dict) and "field" in r
        ]
        if mark.get("type") == "group":
            yield from _vega_marks(mark)
        else:
            yield f"- {mark.get('type')}: {'; '.join(fields)}".removesuffix(": ")
