"""Carries out source text. IPython does it, except in a script, which has no shell."""

import ast
import inspect
import itertools
import linecache
import sys
import traceback
from collections.abc import Callable
from types import CodeType
from typing import Any

from IPython.display import display

from .. import figures, host
from ..run_scope import Scope
from . import plots
from .capture import Capture, is_quiet

_numbers = itertools.count(1)


class ByShell:
    def __init__(self, source: str, capture: Capture, scope: Scope) -> None:
        self.result: Any = None  # IPython's account of it
        self._source, self._capture, self._scope, self._shell = source, capture, scope, host.shell()
        self._prepared = prepared(source)
        self.awaits: bool = self._shell.should_run_async(source, **self._prepared)

    async def evaluate(self, before_figures: Callable[[], None]) -> bool:
        """Whether it went well."""
        shell, outer_result = self._shell, self._shell.displayhook.exec_result

        def label(cache: Any, code: str, _count: int, **options: Any) -> Any:
            """Tracebacks would give it the number of the person's next cell."""
            return cache(code, "chat", **options)

        with (
            self._capture.displays(shell, self._prepared["transformed_cell"]),
            self._scope.wrapped(shell.compile, "cache", label),
            plots.kept_on(self._show_figure),
        ):
            try:
                self.result = await shell.run_cell_async(self._source, store_history=False, **self._prepared)
            finally:
                shell.displayhook.exec_result = outer_result
                before_figures()
                shell.events.trigger("post_execute")
                shell.events.trigger("post_run_cell", self.result)
            if not host.kernel():
                plots.show_open(self._show_figure)
        return bool(self.result.success)

    def _show_figure(self, figure: Any) -> None:
        self._capture.display(_picture(figure))


class InScript:
    result = None

    def __init__(self, source: str, capture: Capture, namespace: dict[str, Any]) -> None:
        self._capture, self._namespace = capture, namespace
        self._steps = _compiled(source)
        self.awaits = any(step.co_flags & inspect.CO_COROUTINE for step in self._steps)

    async def evaluate(self, before_figures: Callable[[], None]) -> bool:
        value = None
        try:
            for step in self._steps:
                value = eval(step, self._namespace)
                value = await value if step.co_flags & inspect.CO_COROUTINE else value
            if value is not None and figures.figure_of(value) is not value:
                self._capture.result({"text/plain": repr(value)})
            elif value is not None and value.canvas.manager is None:
                self._capture.result(_picture(value))
        finally:
            before_figures()
            plots.show_open(lambda figure: self._capture.display(_picture(figure)))
        return True


def prepared(source: str) -> dict[str, Any]:
    """What IPython wants beside a cell's source."""
    try:
        return {"transformed_cell": host.shell().transform_cell(source), "preprocessing_exc_tuple": None}
    except Exception:
        return {"transformed_cell": source, "preprocessing_exc_tuple": sys.exc_info()}


def show_in_cell(figure: Any) -> None:
    display(_picture(figure), raw=True)


def traceback_of(error: BaseException) -> list[str]:
    """Without our own frames."""
    summary = traceback.TracebackException.from_exception(error)
    ours = (__file__.removesuffix("evaluation.py"), ast.__file__)
    summary.stack[:] = [frame for frame in summary.stack if not frame.filename.startswith(ours)]
    return "".join(summary.format()).splitlines()


def _picture(figure: Any) -> dict[str, Any]:
    return {"image/png": figures.png_of(figure), "text/plain": repr(figure)}


def _compiled(source: str) -> list[CodeType]:
    """The last expression stands apart, to give its value."""
    filename, flags = f"<chat-{next(_numbers)}>", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = ast.parse(source, filename)
    last = tree.body[-1] if tree.body and not is_quiet(source) else None
    if not isinstance(last, ast.Expr):
        return [compile(tree, filename, "exec", flags, dont_inherit=True)]
    del tree.body[-1]
    return [
        compile(tree, filename, "exec", flags, dont_inherit=True),
        compile(ast.Expression(last.value), filename, "eval", flags, dont_inherit=True),
    ]
