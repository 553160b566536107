"""The JavaScript of the chart libraries that are installed in the kernel, so that no CDN is needed."""

from importlib.util import find_spec
from pathlib import Path

from ..errors import Refusal

FILES = {
    "plotly": ["package_data/plotly.min.js"],
    "bokeh": [f"server/static/js/bokeh{part}.min.js" for part in ("", "-widgets", "-tables")],
}


def read(library: str) -> str:
    try:
        spec = find_spec(library)
        if spec and spec.origin:
            return "\n;".join((Path(spec.origin).parent / name).read_text("utf-8") for name in FILES[library])
    except (OSError, ValueError):
        pass
    raise Refusal(f"{library} is not installed in this kernel.")
