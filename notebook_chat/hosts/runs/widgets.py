"""A widget's output holds only how it began, so a finished progress bar would read 0%. This gives how it stands."""

import html
import re
from typing import Any

import ipywidgets

from ..outputs import every_widget

_VIEW = "application/vnd.jupyter.widget-view+json"


def is_one(output: dict[str, Any]) -> bool:
    return _VIEW in output.get("data", ())


def shows_nothing(output: dict[str, Any]) -> bool:
    """In its last state it is closed, hidden or empty, as a finished inner progress bar is."""
    return is_one(output) and output["data"].get("text/plain") == ""


def with_last_state(output: dict[str, Any]) -> dict[str, Any]:
    if not is_one(output):
        return output
    try:
        text = _text(every_widget().get(output["data"][_VIEW]["model_id"]))
    except Exception:  # its repr is anybody's code
        return output
    return output | {"data": output["data"] | {"text/plain": text}}


def _text(widget: Any) -> str:
    if widget is None or widget.comm is None or getattr(getattr(widget, "layout", None), "display", None) == "none":
        return ""
    if isinstance(widget, ipywidgets.Box):
        gap = " " if isinstance(widget, ipywidgets.HBox) else "\n"
        return gap.join(filter(None, map(_text, widget.children)))
    if isinstance(widget, ipywidgets.HTML):
        return html.unescape(re.sub("<[^>]*>", "", widget.value)).replace("\u2007", " ").strip()
    if isinstance(widget, ipywidgets.FloatProgress | ipywidgets.IntProgress):
        return f"{widget.description} [{widget.value:g} of {widget.max:g}]".strip()
    # A chat is listed as a weak proxy, of which repr() gives only the address.
    return "Password()" if isinstance(widget, ipywidgets.Password) else str(widget.__repr__())
