"""The variables of the user's frames that an error passed through, in brief."""

import ast
import copy
import dis
import linecache
import os
import re
import traceback
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from ..agents.log import SECRET_NAME
from ..limits import shorten
from . import callables, modules, preview, schema, variables
from .brief import Brief
from .cell_names import names_in

_FRAMES, _NAMES, _CHAINED = 6, 20, 3
_TEXT_CHARS, _VALUE_CHARS, _TABLE_CHARS = 200, 1000, 3000
_ALL_CHARS = 10_000  # past it, variables are only named
_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_HARMLESS = re.compile("keys?|tokens|authors?", re.I)  # everyday names in code, unlike `api_key`


def describe(error: BaseException) -> str:
    """Empty if no frame has anything to show."""
    frames = list(_frames(error).items())
    lines: list[str] = []
    for frame, line in frames[: _FRAMES - 1] + frames[_FRAMES - 1 :][-1:]:  # the innermost, and the outermost
        lines += _frame(frame, line, _ALL_CHARS - sum(map(len, lines)))
    if len(frames) > _FRAMES:
        lines.append(f"{len(frames) - _FRAMES:,} more frames are left out.")
    return "\n".join(["Variables where it failed, innermost first, as they are now:", *lines]) if lines else ""


def _frames(error: BaseException) -> dict[FrameType, int]:
    """Innermost first, each with its line. An error that was caught and raised as another began further in."""
    chain = [error]
    while len(chain) < _CHAINED and (cause := _cause(chain[-1])) is not None:
        chain.append(cause)
    found: dict[FrameType, int] = {}
    for each in chain:
        for frame, line in traceback.walk_tb(each.__traceback__):
            if frame.f_globals is variables.namespace() or modules.is_own_file(frame.f_code.co_filename):
                found.setdefault(frame, line)
    return dict(reversed(found.items()))


def _cause(error: BaseException) -> BaseException | None:
    return error.__cause__ if error.__suppress_context__ else error.__context__


def _frame(frame: FrameType, line: int, room: int) -> list[str]:
    held, code, used = frame.f_locals, frame.f_code, _used(frame, line)
    in_cell = frame.f_globals is variables.namespace()
    if held is frame.f_globals:
        names = [name for name in sorted(used) if name in held and not _is_code(held[name])]
        title = f"In {'the cell' if in_cell else code.co_filename}, used by line {line}:"
    else:
        names = sorted(held, key=lambda name: name not in used)
        title = f"In {code.co_qualname}{'' if in_cell else f' ({code.co_filename})'}, at line {line}:"
    lines = []
    for name in names[:_NAMES]:
        text = _variable(name, held[name], name in used) if room > 0 else f"{name}: {schema.headline(held[name])}"
        room -= len(text)
        lines += [f"  {each}" for each in text.split("\n") if each]
    if len(names) > _NAMES:
        lines.append(f"  … and {len(names) - _NAMES:,} more")
    return [title, *lines] if lines else []


def _variable(name: str, value: Any, used: bool) -> str:
    """The person approves before these are picked, so what is hidden or may be a secret stays out."""
    if value is os.environ or (SECRET_NAME.search(name) and not _HARMLESS.fullmatch(name)):
        return f"{name} = <{type(value).__name__}, withheld as it may be a secret>"
    if name.startswith("_"):
        return f"{name} = <private>"
    try:
        if used and schema.family(value) in ("pandas", "polars", "arrow"):
            return shorten(preview.describe(name, value), _TABLE_CHARS)
        return f"{name} = {shorten(Brief(_TEXT_CHARS, _VALUE_CHARS).of(value), 2 * _VALUE_CHARS)}"
    except Exception as error:
        return f"{name} = <could not be read: {type(error).__name__}>"


def _is_code(value: Any) -> bool:
    return issubclass(type(value), ModuleType) or callables.is_one(value)


def _used(frame: FrameType, line: int) -> set[str]:
    """The names that the statement at this line reads."""
    try:
        statements = list(_statements_at(ast.parse("".join(linecache.getlines(frame.f_code.co_filename))), line))
    except (SyntaxError, ValueError, RecursionError):
        statements = []
    if not statements:  # its source is not kept, as under %%time
        steps = dis.get_instructions(frame.f_code)
        return {step.argval for step in steps if step.opname == "LOAD_NAME" and step.line_number == line}
    return {name for statement in statements for name in names_in(ast.unparse(_heading(statement))).reads}


def _statements_at(node: ast.AST, line: int) -> Iterator[ast.stmt]:
    """Those that begin on it or reach over it, but not a block that only holds them."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from () if isinstance(child, ast.expr) else _statements_at(child, line)
        elif child.lineno <= line <= (child.end_lineno or 0):
            inner = list(_statements_at(child, line))
            yield from [child, *inner] if child.lineno == line or not inner else inner


def _heading(statement: ast.stmt) -> ast.stmt:
    """A statement without the blocks under it."""
    if isinstance(statement, ast.Match):
        return ast.Expr(statement.subject)
    bare = copy.copy(statement)
    for block in _BLOCKS:
        if hasattr(bare, block):
            setattr(bare, block, [ast.Pass()] * (block == "body"))
    return bare
