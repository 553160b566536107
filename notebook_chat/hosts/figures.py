"""Matplotlib's figures, reached without importing it."""

import contextlib
import io
import sys
from collections.abc import Iterator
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


def registry_if_loaded() -> Any:
    return getattr(sys.modules.get("matplotlib._pylab_helpers"), "Gcf", None)


@contextlib.contextmanager
def set_aside() -> Iterator[None]:
    """Sets aside the figures that a cell has open, so that the code neither draws on them nor takes them."""
    theirs = dict(registry.figs) if (registry := registry_if_loaded()) else {}
    inline = getattr(sys.modules.get("matplotlib_inline.backend_inline"), "show", None)
    pending = {"_to_draw": list(inline._to_draw), "_draw_called": inline._draw_called} if inline else {}
    if registry:
        registry.figs.clear()
    try:
        yield
    finally:
        if registry := registry_if_loaded():
            registry.destroy_all()
            registry.figs.update(theirs)
        if inline:
            vars(inline).update(pending)
