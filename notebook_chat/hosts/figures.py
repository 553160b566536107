"""Matplotlib's figures, reached without importing it."""

import io
from typing import Any


def figure_of(value: Any) -> Any:
    """The Matplotlib figure that `value` is or belongs to, if any."""
    packages = {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}
    figure = getattr(value, "figure", None) if packages & {"matplotlib", "seaborn"} else None
    return figure if hasattr(figure, "savefig") else None


def png_of(figure: Any) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight", dpi=min(100, 2000 / max(figure.get_size_inches())))
    return file.getvalue()
