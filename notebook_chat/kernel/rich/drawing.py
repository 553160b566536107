"""A chart, or an SVG, that was found in a bundle."""

import base64
import gzip
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from ...conversation.parts import Chart, Html, Image, Output
from ...limits import shorten
from .texts import plain

MOST_SERIES = 20  # that are described, in one plot
MOST_PLOTS = 12
_DESCRIPTION_CHARS = 6_000


@dataclass
class Drawing:
    library: Literal["plotly", "vega", "bokeh", "svg"]
    source: str  # the spec as JSON, or the SVG; empty if it cannot be drawn here
    description: str
    picture: Image | None = None  # that came in its bundle

    def packed(self) -> str:
        if self.library == "svg" or not self.source:
            return ""
        return base64.b64encode(gzip.compress(self.source.encode(), compresslevel=4, mtime=0)).decode()

    def parts(self, spec: str = "", picture: Image | None = None, *notes: str) -> list[Output]:
        picture = picture or self.picture
        if self.library == "svg" and not picture:
            picture = Image(mime="image/svg+xml", data=base64.b64encode(self.source.encode()).decode())
        text = plain("\n".join(filter(None, [shorten(self.description, _DESCRIPTION_CHARS), *notes])))
        described = Html(html="", text=text, chart=Chart(library=self.library, spec=spec, pictured=bool(picture)))
        return [described, picture] if picture else [described]


def json_after(pattern: str, script: str, count: int = 1) -> list[Any]:
    """The JSON values, separated by commas, that a library wrote into its script."""
    values: list[Any] = []
    match = re.search(pattern, script)
    while match and len(values) < count:
        value, end = json.JSONDecoder().raw_decode(script, match.end())
        values.append(value)
        match = re.compile(r"\s*,\s*").match(script, end)
    return values


def as_json(spec: Any) -> str:
    return json.dumps(spec, separators=(",", ":"))
