"""The files that some code names. Native libraries write without a word to Python, so this is all the warning."""

import ast
import contextlib
import io
import itertools
import os
import re
from dataclasses import dataclass, field
from pathlib import PurePath
from types import FunctionType
from typing import Any

from ..variables.reach import as_python
from . import limits
from .harmless import is_harmless
from .places import resolved

_READS = re.compile(r"(read|scan|load|from|get|is)(_.*)?|loadtxt|imread|getsize|getmtime|exists|isfile|stat|print|len")
_WRITES = re.compile(r"(write|sink|save|export|dump|to_(?!dict|list|numpy|pandas|string|frame|datetime|numeric)).*")
_WRITES_TOO = {"imwrite", "imsave", "tofile", "ParquetWriter", "new_file", "remove", "unlink", "truncate"}
_ON_PATHS = {"write_text", "write_bytes", "unlink"}
_OPENS = {"open", "connect", "File", "Dataset", "HDFStore", "memmap", "OSFile"}
_JOINS = {"Path", "join", "joinpath", "str", "fspath", "expanduser", "resolve", "absolute", "abspath"}
_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+b?")
_SQL_WRITE = re.compile(r"\b(insert|update|delete|drop|create|alter|replace|vacuum|copy)\s", re.IGNORECASE)
_SQL_TARGET = re.compile(r"\bto\s+'([^']+)'", re.IGNORECASE)
_PATH_CHARS = 1024


@dataclass
class Mentions:
    written: set[str] = field(default_factory=set)
    unclear: set[str] = field(default_factory=set)  # named, and not just to be read
    may_write: bool = False
    changes_databases: bool = False
    is_harmless: bool = False


def mentions_in(source: str, namespace: dict[str, Any]) -> Mentions:
    for spell in (str, as_python):
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            return _Reader(ast.parse(spell(source)), namespace).mentions()
    return Mentions()


class _Reader:
    """It runs none of the code, and calls nothing of the person's."""

    def __init__(self, tree: ast.Module, namespace: dict[str, Any]) -> None:
        self._tree, self._namespace = tree, namespace
        self._bound: dict[str, list[str]] = {}
        self._written: list[str] = []
        self._unclear: list[str] = []
        self._may_write = False
        self._changes_databases = any(
            _SQL_WRITE.search(node.value)
            if isinstance(node, ast.Constant) and type(node.value) is str
            else _is_sql(node)
            for node in ast.walk(tree)
        )

    def mentions(self) -> Mentions:
        self._visit(self._tree)
        written, may_write = _paths(self._written), self._may_write or self._changes_databases
        unclear = _paths(self._unclear) - written if may_write else set()
        harmless = not may_write and is_harmless(self._tree, self._namespace)
        return Mentions(written, unclear, may_write, self._changes_databases, harmless)

    def _visit(self, node: ast.AST, into: list[str] | None = None) -> None:
        """What it stands for goes `into` that list, if it is a path."""
        if isinstance(node, ast.expr) and (texts := self._texts(node)):
            (self._unclear if into is None else into).extend(texts)
            return
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.For(ast.Name(name), value) if texts := self._texts(value):
                self._bound[name] = texts
                for statement in getattr(node, "body", ()):
                    self._visit(statement)
            case ast.Call():
                self._call(node)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._visit(child)

    def _call(self, call: ast.Call) -> None:
        name, arguments = _called(call), [*call.args, *(keyword.value for keyword in call.keywords)]
        texts = [text for argument in arguments for text in self._texts(argument)]
        if self._changes_databases:
            self._written += [target for text in texts for target in _SQL_TARGET.findall(text)]
        opens_to_write = name in _OPENS and any(map(_MODE.fullmatch, texts[1:]))
        into: list[str] | None = None
        if _WRITES.fullmatch(name) or name in _WRITES_TOO or opens_to_write:
            into, self._may_write = self._written, True
        elif name == "connect" and self._changes_databases:
            into = self._written
        elif _READS.fullmatch(name):
            into = []
        if type(function := self._namespace.get(name)) is FunctionType and function.__globals__ is self._namespace:
            self._function(function)
        if isinstance(call.func, ast.Attribute):
            self._visit(call.func.value, into if name in _ON_PATHS or _READS.fullmatch(name) else None)
        for argument in arguments:
            self._visit(argument, into)

    def _function(self, function: FunctionType) -> None:
        """One of the person's own may hold the path itself."""
        code = function.__code__
        if any(_WRITES.fullmatch(name) or name in _WRITES_TOO for name in code.co_names):
            self._may_write = True
            held = [*code.co_consts, *(function.__defaults__ or ()), *map(self._namespace.get, code.co_names)]
            self._unclear += [text for value in held for text in _as_texts(value)]

    def _texts(self, node: ast.expr) -> list[str]:
        """Every text that it may stand for."""
        match node:
            case ast.Constant(value):
                return _as_texts(value)
            case ast.Name(name):
                return self._bound.get(name) or _as_texts(self._namespace.get(name))
            case ast.List(items) | ast.Tuple(items):
                each = [self._texts(item) for item in items[: limits.NAMED_FILES]]
                return [text for texts in each for text in texts] if all(each) else []
            case ast.FormattedValue(value, -1, None):
                number = self._namespace.get(value.id) if isinstance(value, ast.Name) else None
                return self._texts(value) or ([str(number)] if type(number) is int else [])
            case ast.JoinedStr(parts):
                return ["".join(texts) for texts in self._combinations(parts)]
            case ast.BinOp(left, ast.Add(), right):
                return ["".join(texts) for texts in self._combinations([left, right])]
            case ast.BinOp(left, ast.Div(), right):
                return [os.path.join(*texts) for texts in self._combinations([left, right])]
            case ast.Call(function, parts) if _called(node) in _JOINS:
                start = [function.value] if isinstance(function, ast.Attribute) and self._texts(function.value) else []
                return [os.path.join(*texts) for texts in self._combinations([*start, *parts]) if texts]
        return []

    def _combinations(self, parts: list[ast.expr]) -> list[tuple[str, ...]]:
        return list(itertools.islice(itertools.product(*map(self._texts, parts)), limits.NAMED_FILES))


def _called(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def _is_sql(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in ("to_sql", "write_database", "commit")


def _as_texts(value: object, *, inner: bool = False) -> list[str]:
    kind = type(value)
    if kind is str or (issubclass(kind, PurePath) and kind.__module__.startswith("pathlib")):
        return [str(value)]
    if kind in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
        with contextlib.suppress(ValueError):
            return _as_texts(getattr(value, "name", None), inner=True)
    if kind in (list, tuple, dict) and not inner and isinstance(value, list | tuple | dict):
        items = itertools.islice(value.values() if isinstance(value, dict) else value, limits.NAMED_FILES)
        return [text for item in items for text in _as_texts(item, inner=True)]
    return []


def _paths(texts: list[str]) -> set[str]:
    fit = [text for text in dict.fromkeys(texts) if 0 < len(text) < _PATH_CHARS and text.isprintable()]
    return {resolved(os.path.expanduser(text)) for text in fit[: limits.NAMED_FILES]}
