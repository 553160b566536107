"""Chooses what a bundle shows, much as JupyterLab would, and says whatever is left out."""

import hashlib
import json
import marshal
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from turbohtml import parse

from ... import background
from ...conversation.parts import IMAGE_TYPES, Html, Image, Output, Text
from ...conversation.texts import encodable, fenced
from ...limits import TOOL_OUTPUT_CHARS
from . import bokeh_charts, html, plotly_charts, vega_charts
from .drawing import Drawing
from .texts import brief, joined, plain

_QUICK_SPEC_CHARS = 50_000  # a running card is sent again and again, so larger charts wait for its end
_REMEMBERED = 256

_ONLY_A_NAME = re.compile(r"<[\w.<>]+( object)? at 0x[0-9a-fA-F]+>|<[\w.]+ object>")
_BETTER_PLAIN = re.compile(r"""class=["'](sk-top-container|xr-wrap)""")  # scikit-learn's diagram, xarray's folds
_BOKEH_FRAME = re.compile(r"""class="bk-notebook-logo"|\A\s*<div [^>]*data-root-id=[^>]*></div>\s*\Z""")
_BOKEH_MODEL = re.compile(r"""<b title="bokeh\.""")
_FORMULA = re.compile(r"\$\$?([^$]+)\$\$?|(\\begin\{.*\})", re.S)
_EMBEDDED_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")
_WIDGET = "application/vnd.jupyter.widget-view+json"
_ONLY_IN_A_CELL = {
    "application/vnd.bokehjs_load.v0+json": "(Bokeh is ready to show charts.)",
    "application/javascript": "(JavaScript, which runs only in a cell.)",
    "text/javascript": "(JavaScript, which runs only in a cell.)",
    "application/pdf": "(A PDF, which shows only in a cell.)",
}

Bundle = dict[str, Any]

_known: dict[bytes, list[Output]] = {}


def quick_parts(data: Bundle) -> list[Output]:
    """A run's outputs are read again at every report of its progress."""
    try:
        key = hashlib.sha256(marshal.dumps(data, 2)).digest()
    except ValueError:  # it holds more than JSON
        return _quick_parts(data)
    if (parts := _known.get(key)) is None:
        parts = _quick_parts(data)
        if not any(isinstance(part, Image) for part in parts):  # which are quick to read, and large to keep
            if len(_known) >= _REMEMBERED:
                _known.clear()
            _known[key] = parts
    return [part.model_copy() for part in parts]


def _quick_parts(data: Bundle) -> list[Output]:
    shown = read(data)
    if isinstance(shown, Drawing):
        return shown.parts(shown.packed() if len(shown.source) <= _QUICK_SPEC_CHARS else "")
    return shown


def read(data: Bundle) -> Drawing | list[Output]:
    readers: list[Callable[[Bundle], Drawing | list[Output] | None]]
    readers = [plotly_charts.find, vega_charts.find, bokeh_charts.find, _html, _markdown, _latex, _image, _svg, _json]
    for reader in readers:
        try:
            if (shown := reader(data)) is not None:
                return replace(shown, picture=_picture(data)) if isinstance(shown, Drawing) else shown
        except Exception:  # a bundle may hold anything
            background.log.debug("An output could not be read", exc_info=True)
            return _said(_own_words(data), f"(An output of type {_types(data)}, which could not be read.)")
    if _WIDGET in data:
        return _said(_own_words(data) or "(A widget, which shows only in a cell.)")
    note = next((note for mime, note in _ONLY_IN_A_CELL.items() if mime in data), None)
    if not note and not any(value for mime, value in data.items() if mime != "text/plain"):
        return _said(_own_words(data) or "(An empty output.)")
    return _said(_own_words(data), note or f"(An output of type {_types(data)}, which cannot be shown here.)")


def _types(data: Bundle) -> str:
    return brief(", ".join(str(mime) for mime in data if mime != "text/plain"), 200)


def _own_words(data: Bundle) -> str:
    """Its plain text, unless that only names its class."""
    text = joined(data.get("text/plain"))
    return "" if _ONLY_A_NAME.fullmatch(text.strip()) else text


def _said(*lines: str) -> list[Output]:
    return [Text(text=plain("\n".join(filter(None, lines))))]


def _html(data: Bundle) -> list[Output] | None:
    if not (source := encodable(joined(data.get("text/html")))).strip():
        return None
    words = _own_words(data)
    if _BOKEH_FRAME.search(source):
        return []  # the next output has the chart, or the loader
    if _BOKEH_MODEL.search(source):
        return _said(words, "(Bokeh draws nothing for a bare object. Call output_notebook(), then show(it).)")
    if _WIDGET in data or (words and _BETTER_PLAIN.search(source)):
        return _said(words) if words else None
    page = html.read(source)
    if not page.has_table and _image(data):
        return None
    if not page.text:
        if "window.PlotlyConfig" in source:
            return _said("(Plotly is ready to show charts.)")
        if not page.scripted and data.keys() - {"text/html", "text/plain"}:
            return None
        return _said(words, "(HTML with a script, which runs only in a cell.)" if page.scripted else "(Blank HTML.)")
    script = "(Its script runs only in a cell, and may show more.)" if page.scripted else ""
    colours = "(The table's colours are left out of this text.)" if page.coloured else ""
    text = plain("\n\n".join(filter(None, [page.text, script, colours])))
    markup = page.markup + (script and f"<p><small>{script}</small></p>")
    return [Html(html=markup, text=text) if len(markup) <= TOOL_OUTPUT_CHARS else Text(text=text), *page.images]


def _formatted(markdown: str, text: str) -> list[Output]:
    return [Html(html="", markdown=plain(markdown), text=plain(text))]


def _markdown(data: Bundle) -> list[Output] | None:
    source = joined(data.get("text/markdown"))
    return _formatted(source, _EMBEDDED_DATA.sub("…", source)) if source.strip() else None


def _latex(data: Bundle) -> list[Output] | None:
    if not (source := joined(data.get("text/latex")).strip()):
        return None
    formula, words = _FORMULA.fullmatch(source), _own_words(data)
    lines = (formula[1] or formula[2]).split("\n") if formula else []
    markdown = "\n".join(["$$", *filter(str.strip, lines), "$$"]) if formula else source
    # SymPy's plain form is shorter and is valid code, unless it is drawn over several lines.
    return _formatted(markdown, words if words and "\n" not in words else source)


def _image(data: Bundle) -> list[Output] | None:
    return [picture] if (picture := _picture(data)) else None


def _picture(data: Bundle) -> Image | None:
    for mime in IMAGE_TYPES:
        if encoded := "".join(joined(data.get(mime)).split()):
            return Image(mime=mime, data=encodable(encoded))
    return None


def _svg(data: Bundle) -> Drawing | None:
    if not (source := encodable(joined(data.get("image/svg+xml")))).strip():
        return None
    if "http://www.w3.org/2000/svg" not in source:  # a page does without it, but an image does not
        source = source.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
    return Drawing("svg", source, html.words_of_drawing(parse(source)))


def _json(data: Bundle) -> list[Output] | None:
    mime = next((mime for mime in ("application/json", "application/geo+json") if mime in data), None)
    if mime is None:
        return None
    text = json.dumps(data[mime], ensure_ascii=False)
    indented = json.dumps(data[mime], ensure_ascii=False, indent=2) if len(text) < TOOL_OUTPUT_CHARS else text
    return _formatted(fenced(indented, "json"), text)
