"""Keeps a run from taking the person's Matplotlib figures, or from switching off their later ones."""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, Self

from .. import host

_IN_A_NOTEBOOK = re.compile("inline|ipympl|widget|nbagg|notebook", re.IGNORECASE)


class Aside:
    """Figures that are open and not yet shown are neither drawn on nor shown by what runs in the block."""

    def __init__(self) -> None:
        self._open: dict[int, Any] = {}
        self._to_draw: list[Any] = []
        self._draw_called = False

    def __enter__(self) -> Self:
        self.exchange()
        return self

    def __exit__(self, *_: object) -> None:
        if registry := _registry():
            registry.figs.update(self._open)
        if inline := _inline():
            inline.show._to_draw = [*self._to_draw, *inline.show._to_draw]
            inline.show._draw_called |= self._draw_called

    def exchange(self) -> None:
        """Those that are aside come back, and the open ones go aside."""
        inline, registry = _inline(), _registry()
        if registry is None or (host.kernel() and not (inline and inline.InlineBackend.instance().close_figures)):
            return  # where figures stay open from cell to cell, they are everybody's
        back, self._open = self._open, dict(registry.figs)
        registry.figs.clear()
        registry.figs.update(back)
        if inline:
            self._to_draw, inline.show._to_draw = inline.show._to_draw, self._to_draw
            self._draw_called, inline.show._draw_called = inline.show._draw_called, self._draw_called


def show_open(show: Callable[[Any], object]) -> None:
    """And close them, as a notebook does at the end of a cell."""
    if registry := _registry():
        try:
            for manager in registry.get_all_fig_managers():
                show(manager.canvas.figure)
        finally:
            registry.destroy_all()


@contextlib.contextmanager
def kept_on(show: Callable[[Any], object]) -> Iterator[None]:
    """After `matplotlib.use("Agg")` or `plt.ioff()`, the run's figures still show, and so do the person's later."""
    variable, inline = os.environ.get("MPLBACKEND"), _inline()
    backend = _backend() or variable or ""
    interactive = sys.modules["matplotlib"].is_interactive() if inline else True
    try:
        yield
    finally:
        if _IN_A_NOTEBOOK.search(backend):
            if variable and not _IN_A_NOTEBOOK.search(os.environ.get("MPLBACKEND", "")):
                os.environ["MPLBACKEND"] = variable
            if matplotlib := sys.modules.get("matplotlib"):
                _switch_back(matplotlib, backend, interactive, show)


def _switch_back(matplotlib: Any, backend: str, interactive: bool, show: Callable[[Any], object]) -> None:
    if _IN_A_NOTEBOOK.search(_backend()) and not (interactive and _inline() and not matplotlib.is_interactive()):
        return
    try:
        show_open(show)
    finally:
        matplotlib.use(backend)
        if (inline := _inline()) and "inline" in backend:
            shell = host.shell()
            if inline.flush_figures not in shell.events.callbacks["post_execute"]:  # after `%matplotlib agg`
                inline.configure_inline_support(shell, "inline")
        if interactive and (pyplot := sys.modules.get("matplotlib.pyplot")):
            pyplot.ion()


def _backend() -> str:
    """Without making Matplotlib choose one."""
    settings = getattr(sys.modules.get("matplotlib"), "rcParams", None)
    return chosen if settings and isinstance(chosen := dict.get(settings, "backend"), str) else ""


def _inline() -> Any:
    return sys.modules.get("matplotlib_inline.backend_inline")


def _registry() -> Any:
    return getattr(sys.modules.get("matplotlib._pylab_helpers"), "Gcf", None)
