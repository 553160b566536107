"""Finds and describes what Bokeh's `show()` displays."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

from ...limits import MB
from .drawing import MOST_PLOTS, MOST_SERIES, Drawing, as_json, json_after
from .texts import brief, joined, named, quoted, some
from .values import number, summary, unpacked

_COLUMN_BYTES = 64 * MB
_CODES = {"bool": "B", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I"}
_CODES |= {"int64": "q", "uint64": "Q", "float32": "f", "float64": "d"}
_ALONG = {
    "x": ("x", "xs", "x0", "x1", "x2", "left", "right"),
    "y": ("y", "ys", "y0", "y1", "y2", "top", "bottom"),
}
_SIDES = {"x": ("below", "above"), "y": ("left", "right")}
_SCALES = {"DatetimeAxis": "datetime", "LogAxis": "log", "CategoricalAxis": "categories"}
_GUIDES = ("Axis", "Grid", "Legend", "Panel")  # how their names end

Model = dict[str, Any]


def find(data: dict[str, Any]) -> Drawing | None:
    if "application/vnd.bokehjs_exec.v0+json" not in data:
        return None
    if not (found := json_after(r"\bdocs_json = (?=\{)", joined(data.get("application/javascript")))):
        return Drawing("bokeh", "", "A Bokeh server app, which shows only in a cell")
    [document] = found[0].values()
    return Drawing("bokeh", as_json(document), "\n".join(_Document(document).lines()))


class _Document:
    """A model is written out once, and elsewhere only as its id."""

    def __init__(self, document: Model) -> None:
        self._models = {model["id"]: model for model in _models(document.get("roots"))}

    def lines(self) -> Iterator[str]:
        yield "Bokeh chart"
        plots = [model for model in self._models.values() if model["name"] in ("Figure", "Plot")]
        for plot in plots[:MOST_PLOTS]:
            yield from self._plot(plot.get("attributes", {}))
        if len(plots) > MOST_PLOTS:
            yield f"And {len(plots) - MOST_PLOTS:,} more plots"
        placed = [item for model in self._models.values() for item in self._placed(model)]
        roots = [] if plots or placed else list(self._models.values())[:1]
        others = [model for model in [*placed, *roots] if model not in plots and not self._placed(model)]
        if others:
            yield "With " + some([self._widget(model) for model in others], MOST_SERIES)

    def _placed(self, layout: Model) -> list[Model]:
        children = layout.get("attributes", {}).get("children", [])
        return [self._models[(child[0] if isinstance(child, list) else child)["id"]] for child in children]

    def _widget(self, model: Model) -> str:
        own = self._read(model)
        head = named(model["name"], own.get("title") or own.get("label") or own.get("text"))
        columns = self._columns(own.get("source"))
        fields = [field for column in own.get("columns", []) if (field := self._read(column).get("field")) in columns]
        facts = [f"{brief(field)}: {summary(*_column(columns[field]))}" for field in fields]
        return f"{head} ({some(facts, MOST_SERIES, '; ')})" if facts else head

    def _columns(self, source: Model | None) -> Model:
        data = self._read(source).get("data", {})
        return dict(data.get("entries", []) if data.get("type") == "map" else data)

    def _kind(self, reference: Model | None) -> str:
        return self._models[reference["id"]]["name"] if reference else ""

    def _read(self, reference: Model | None) -> Model:
        return self._models[reference["id"]].get("attributes", {}) if reference else {}

    def _plot(self, plot: Model) -> Iterator[str]:
        axes, dated = [], set[str]()
        for name, sides in _SIDES.items():
            for axis in (item for side in sides for item in plot.get(side, []) if self._kind(item).endswith("Axis")):
                notes = [_SCALES[kind]] if (kind := self._kind(axis)) in _SCALES else []
                dated.update(_ALONG[name] if kind == "DatetimeAxis" else ())
                ends = self._read(plot.get(f"{name}_range"))
                if {"start", "end"} <= ends.keys() and f"{name}_range_name" not in self._read(axis):
                    start, end = (_position(ends[key], name in dated) for key in ("start", "end"))
                    notes.append(f"shown from {start} to {end}")
                head = named(f"{name} axis", self._text(self._read(axis).get("axis_label")))
                axes.append(head + (f" ({', '.join(notes)})" if notes else ""))
        yield f"{named('Plot', self._text(plot.get('title')))}: {'; '.join(axes)}".removesuffix(": ")
        around = [item for side in ("center", *_SIDES["x"], *_SIDES["y"]) for item in plot.get(side, [])]
        labels: dict[str, list[str]] = {}
        for item in (self._read(item) for legend in around for item in self._read(legend).get("items", [])):
            label = item.get("label") or {}
            for renderer in item.get("renderers", []):
                labels.setdefault(renderer["id"], []).append(label.get("value") or f"by {label.get('field')}")
        renderers = plot.get("renderers", [])
        for renderer in renderers[:MOST_SERIES]:
            yield f"- {self._series(renderer, ', '.join(labels.get(renderer['id'], [])), dated)}"
        if len(renderers) > MOST_SERIES:
            yield f"- and {len(renderers) - MOST_SERIES:,} more series"
        if marks := [self._annotation(item, dated) for item in around if not self._kind(item).endswith(_GUIDES)]:
            yield f"Annotations: {some(marks, MOST_SERIES)}"

    def _annotation(self, reference: Model, dated: set[str]) -> str:
        own = self._read(reference)
        words = own.get("text") or own.get("title")
        head = named(self._kind(reference), words if isinstance(words, str) else "")
        if self._kind(reference) != "Span" or "location" not in own or own.get("location_units") == "screen":
            return head
        along = "x" if own.get("dimension") == "height" else "y"
        return f"{head} at {along} {_position(own['location'], along in dated)}"

    def _text(self, text: Any) -> Any:
        return self._text(self._read(text).get("text")) if isinstance(text, dict) else text

    def _series(self, reference: Model, label: str, dated: set[str]) -> str:
        renderer = self._read(reference)
        columns = self._columns(renderer.get("data_source"))
        filtered = self._kind(self._read(renderer.get("view")).get("filter")) not in ("", "AllIndices")
        facts = []
        for name, rule in self._read(renderer.get("glyph")).items():
            if not isinstance(rule, dict):
                continue
            if stacked := self._read(rule.get("expr")).get("fields"):
                facts.append(f"{name}: the sum of {some([quoted(field) for field in stacked], 8)}")
                rule = {"field": stacked[-1], "transform": True}
            elif self._kind(rule.get("expr")) == "CumSum":  # as a pie's slices are
                rule = {"field": self._read(rule["expr"]).get("field"), "transform": True}
            if (field := rule.get("field")) in columns:
                values, shape = _column(columns[field])
                raw = "raw field: " if filtered or rule.get("transform") else ""
                called = name if field == name else f"{name} ({brief(field)})"
                facts.append(f"{called}: {raw}{summary(values, shape, milliseconds=name in dated)}")
            elif "value" in rule and name in (*_ALONG["x"], *_ALONG["y"]):
                facts.append(f"{name}: {brief(number(rule['value']))}")
        kind = self._kind(renderer.get("glyph") or reference) + ("" if renderer.get("visible", True) else " (hidden)")
        return f"{named(kind, label)}: {'; '.join(facts)}".removesuffix(": ")


def _position(value: Any, dated: bool) -> str:
    return summary([value], milliseconds=dated).removeprefix("1 value of ") if isinstance(value, int | float) else "?"


def _models(part: Any) -> Iterator[Model]:
    if isinstance(part, dict) and part.get("type") == "object" and "id" in part:
        yield part
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        if isinstance(inner, dict | list):
            yield from _models(inner)


def _column(column: Any) -> tuple[Any, list[int]]:
    if isinstance(column, list):
        return [_item(item) if isinstance(item, dict | list) else item for item in column], []
    content = column["array"]
    if isinstance(content, list):
        return _column(content)
    packed = base64.b64decode(content["data"])
    if packed.startswith(b"\x1f\x8b\x08"):  # newer versions gzip it
        unpacker = zlib.decompressobj(wbits=31)
        packed = unpacker.decompress(packed, _COLUMN_BYTES)
        if not unpacker.eof:
            raise ValueError("The column is too long to read.")
    return unpacked(packed, _CODES[column["dtype"]], column["order"]), column.get("shape", [])


def _item(item: Any) -> Any:
    """An array within a column, or a number that JSON has no word for."""
    if isinstance(item, dict) and "array" not in item:
        return None
    values, shape = _column(item)
    width = shape[-1] if len(shape) > 1 else 0
    return [list(values[start : start + width]) for start in range(0, len(values), width)] if width else list(values)
