"""Finds and describes a Plotly figure."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from .drawing import MOST_PLOTS, MOST_SERIES, Drawing, as_json, json_after
from .texts import brief, joined, named, quoted, some
from .values import number, summary, unpacked

_CODES = {"i1": "b", "u1": "B", "u1c": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I", "f4": "f", "f8": "d"}
_NOT_DATA = {"customdata", "ids", "hovertext", "hovertemplate", "colorscale", "selectedpoints", "meta", "i", "j", "k"}
_MAP = re.compile(r"(scatter|density|choropleth)(geo|map|mapbox)|choropleth")  # not a heatmap or a treemap
_COMPUTED = ("box", "violin", "waterfall")
_SCALED = {"percent": "scaled to 100%", "fraction": "scaled to 1"}


def find(data: dict[str, Any]) -> Drawing | None:
    figure = data.get("application/vnd.plotly.v1+json")
    if figure is None:  # the renderers for Colab and the classic notebook write HTML
        html = joined(data.get("text/html"))
        if not (found := json_after(r'Plotly\.newPlot\(\s*"[\w-]+",\s*(?=\[)', html, 2)):
            return None
        frames = json_after(r"Plotly\.addFrames\('[\w-]+',\s*(?=\[)", html)
        figure = dict(zip(("data", "layout", "frames"), found + frames, strict=False))
    traces = figure.get("data") or []
    if any(_MAP.fullmatch(trace.get("type", "")) for trace in traces):
        return Drawing("plotly", "", f"{_describe(figure)}\n(Its map loads from the network, so only a cell draws it.)")
    return Drawing("plotly", as_json(figure), _describe(figure))


def _describe(figure: dict[str, Any]) -> str:
    layout, traces = figure.get("layout") or {}, figure.get("data") or []
    plots: dict[str, list[dict[str, Any]]] = {}
    for trace in traces:
        plots.setdefault(_place(trace), []).append(trace)
    lines = [named("Plotly chart", _title(layout)) + ("" if traces else ", with no data")]
    for place, own in list(plots.items())[:MOST_PLOTS]:
        if axes := "; ".join(_axes(place, layout)):
            lines.append(f"Subplot {place}: {axes}" if len(plots) > 1 else axes)
        elif len(plots) > 1:
            lines.append(f"Subplot {place or 'with no axes'}")
        lines += [f"- {_trace(trace)}" for trace in own[:MOST_SERIES]]
        if len(own) > MOST_SERIES:
            lines.append(f"- and {len(own) - MOST_SERIES:,} more series")
    if len(plots) > MOST_PLOTS:
        lines.append(f"And {len(plots) - MOST_PLOTS:,} more subplots")
    if len(traces) > 1 and layout.get("barmode") and any(trace.get("type") in ("bar", "histogram") for trace in traces):
        lines.append(f"Bar mode: {layout['barmode']}".replace("relative", "stacked"))
    if scaled := _SCALED.get(layout.get("barnorm", "")):
        lines.append(f"The bars at each place are {scaled}, and their ranges are of the raw values")
    for label, part in (("Legend", layout.get("legend")), ("Colour bar", layout.get("coloraxis", {}).get("colorbar"))):
        if title := _title(part or {}):
            lines.append(named(label, title))
    if notes := [quoted(note["text"]) for note in layout.get("annotations", []) if note.get("text")]:
        lines.append(f"Annotations: {some(notes, MOST_SERIES)}")
    if shapes := layout.get("shapes"):
        lines.append(f"Shapes: {some([_shape(shape) for shape in shapes], MOST_PLOTS, '; ')}")
    if frames := figure.get("frames"):
        lines.append(f"An animation of {len(frames):,} frames, of which this is the first")
    return "\n".join(lines)


def _title(part: dict[str, Any]) -> Any:
    title = part.get("title")
    return title.get("text") if isinstance(title, dict) else title


def _shape(shape: dict[str, Any]) -> str:
    """Only along the axes where it is placed by the data."""
    spans = [
        f"{axis} {' to '.join(dict.fromkeys(number(shape[axis + end]) for end in '01'))}"
        for axis in "xy"
        if {f"{axis}0", f"{axis}1"} <= shape.keys() and not shape.get(f"{axis}ref", "").endswith(("paper", "domain"))
    ]
    return " ".join([shape.get("type", "shape"), *spans])


def _place(trace: dict[str, Any]) -> str:
    if "scene" in trace or trace.get("type", "").endswith(("3d", "surface")):
        return str(trace.get("scene", "scene"))
    if trace.keys() & {"x", "y", "z", "xaxis"} and not _MAP.fullmatch(trace.get("type", "")):
        return f"{trace.get('xaxis', 'x')}/{trace.get('yaxis', 'y')}"
    return str(trace.get("subplot", ""))


def _axes(place: str, layout: dict[str, Any]) -> Iterator[str]:
    names = list("xyz") if place.startswith("scene") else place.split("/") if "/" in place else []
    holder = layout.get(place, {}) if place.startswith("scene") else layout
    for name in names:
        axis = holder.get(f"{name[0]}axis{name[1:]}", {})
        shared = axis.get("matches") or name
        title = _title(axis) or _title(holder.get(f"{shared[0]}axis{shared[1:]}", {}))
        notes = [axis["type"]] if axis.get("type") in ("log", "date", "category") else []
        if isinstance(ends := axis.get("range"), list) and None not in ends:
            ends = [10.0**end for end in ends] if axis.get("type") == "log" else ends
            notes.append(f"shown from {' to '.join(map(number, ends))}")
        if axis.get("overlaying"):
            notes.append(f"over {axis['overlaying']}")
        yield named(f"{name[0]} axis", title) + (f" ({', '.join(notes)})" if notes else "")


def _trace(trace: dict[str, Any]) -> str:
    kind = trace.get("type", "scatter")
    notes = [trace["mode"]] if "mode" in trace else []
    if trace.get("cumulative", {}).get("enabled"):
        notes.append("cumulative")
    if scaled := _SCALED.get(trace.get("groupnorm", "")):
        notes.append(scaled)
    if kind.startswith("histogram"):
        norm = f", as {trace['histnorm']}" if trace.get("histnorm") else ""
        notes.append(f"{trace.get('histfunc', 'count')} per bin{norm}; ranges are of the raw values")
    elif kind in _COMPUTED or trace.get("stackgroup") or (kind == "bar" and _repeats(trace)):
        notes.append(f"{'' if kind in _COMPUTED else 'stacked; '}ranges are of the raw values")
    if kind == "bar" and "base" in trace:
        notes.append("lengths are from the base")
    if trace.get("orientation") == "h":
        notes.append("horizontal")
    if trace.get("visible", True) is not True:
        notes.append("hidden")
    columns = {name: value for name, value in trace.items() if name not in _NOT_DATA and name != "dimensions"}
    for group in ("marker", "link", "node", "header", "cells", "error_x", "error_y"):
        columns |= {f"{group} {name}": value for name, value in trace.get(group, {}).items() if name not in _NOT_DATA}
    columns |= {quoted(item.get("label", "")): item.get("values") for item in trace.get("dimensions", [])}
    facts = [f"{name}: {summary(*column)}" for name, value in columns.items() if (column := _column(value))]
    if "value" in trace and not _column(trace["value"]):
        facts.append(f"value: {brief(number(trace['value']))}")
    head = named(kind + (f" ({', '.join(notes)})" if notes else ""), trace.get("name") or _title(trace))
    return f"{head}: {some(facts, MOST_SERIES, '; ')}" if facts else head


def _repeats(trace: dict[str, Any]) -> bool:
    """Bars at the same place are piled up."""
    column = _column(trace.get("y" if trace.get("orientation") == "h" else "x"))
    return column is not None and len(set(map(str, column[0]))) < len(column[0])


def _column(value: Any) -> tuple[Any, list[int]] | None:
    if isinstance(value, dict) and "bdata" in value:
        shape = [int(length) for length in str(value.get("shape", "")).split(",") if length]
        return unpacked(base64.b64decode(value["bdata"]), _CODES[value["dtype"]]), shape
    return (value, []) if isinstance(value, list) else None
