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
_WRITES = re.compile(
    r"(write|sink|save|export|dump|to_(?!dict|list|numpy|pandas|string|frame|datetime|numeric)).*"
    r"|imwrite|imsave|tofile|ParquetWriter|new_file|remove|unlink|truncate"
)
_WRITES_NATIVELY = re.compile(r"to_parquet|sink_.+|write_(parquet|csv|ipc|(nd)?json|avro|table|feather|(to_)?dataset)")
_TAKE_CONTENT = {"write", "writelines", "write_text", "write_bytes", "dumps"}  # as their only argument
_ON_PATHS = {"write_text", "write_bytes", "unlink"}
_OPENS = {"open", "connect", "File", "Dataset", "HDFStore", "memmap", "OSFile"}
_JOINS = {"Path", "join", "joinpath", "str", "fspath", "expanduser", "resolve", "absolute", "abspath"}
_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+b?")
_SQL_WRITE = re.compile(r"\b(insert|update|delete|drop|create|alter|replace|vacuum|copy)\s", re.IGNORECASE)
_SQL_TARGET = re.compile(r"\bto\s+'([^']+)'", re.IGNORECASE)
_PATH_CHARS = 1024


@dataclass
class Mentions:
    written: list[str] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)  # named, and not just to be read
    may_write: bool = False
    changes_databases: bool = False
    is_harmless: bool = False
    writes_unnamed: bool = False  # natively, to a path that it works out as it runs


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
        self._collections: set[str] = set()  # among those names
        self._computed: set[str] = set()  # names that it rebinds, so that their present values are only a guess
        self._written: list[str] = []
        self._unclear: list[str] = []
        self._may_write = self._writes_unnamed = False
        self._changes_databases = any(
            _SQL_WRITE.search(node.value)
            if isinstance(node, ast.Constant) and type(node.value) is str
            else _is_sql(node)
            for node in ast.walk(tree)
        )

    def mentions(self) -> Mentions:
        self._visit(self._tree)
        may_write = self._may_write or self._changes_databases
        attributes = (node.attr for node in ast.walk(self._tree) if isinstance(node, ast.Attribute))
        names_a_writer = any(map(_WRITES.fullmatch, attributes))  # as in df.pipe(pd.DataFrame.to_csv, …)
        harmless = not (may_write or names_a_writer) and is_harmless(self._tree, self._namespace)
        return Mentions(
            self._written, self._unclear * may_write, may_write, self._changes_databases, harmless, self._writes_unnamed
        )

    def _visit(self, node: ast.AST, into: list[str] | None = None) -> None:
        """What it stands for goes `into` that list, if it is a path."""
        if isinstance(node, ast.expr) and (texts := self._texts(node)):
            (self._unclear if into is None else into).extend(texts)
            return
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.For(ast.Name(name), value) if texts := self._texts(value):
                self._bound[name] = texts
                if isinstance(node, ast.Assign) and self._is_collection(value):
                    self._collections.add(name)
                for statement in getattr(node, "body", ()):
                    self._visit(statement)
            case ast.Name(name, ast.Store()):
                self._computed.add(name)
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
        if _WRITES_NATIVELY.fullmatch(name):
            places = [*call.args, *(one.value for one in call.keywords if one.arg in ("path", "file", "where"))]
            self._writes_unnamed |= bool(places) and not any(map(self._is_certain, places))
        opens_to_write = name in _OPENS and any(map(_MODE.fullmatch, texts[1:]))
        prints_to_file = name == "to_string" and (call.args or any(one.arg == "buf" for one in call.keywords))
        into: list[str] | None = None
        if _WRITES.fullmatch(name) or opens_to_write or prints_to_file:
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
            is_content = (name in _TAKE_CONTENT and len(arguments) == 1) or self._is_collection(argument)
            self._visit(argument, None if is_content and into is self._written else into)

    def _is_certain(self, node: ast.expr) -> bool:
        names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
        return bool(self._texts(node)) and names.isdisjoint(self._computed)

    def _is_collection(self, node: ast.expr) -> bool:
        """Such as a list of paths that is saved."""
        if isinstance(node, ast.Name):
            return node.id in self._collections or type(self._namespace.get(node.id)) in (list, tuple, dict)
        return isinstance(node, ast.List | ast.Tuple)

    def _function(self, function: FunctionType) -> None:
        """One of the person's own may hold the path itself."""
        code = function.__code__
        if any(_WRITES.fullmatch(name) for name in code.co_names):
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


def paths(texts: list[str], folder: str = ".") -> list[str]:
    fit = [text for text in dict.fromkeys(texts) if 0 < len(text) < _PATH_CHARS and text.isprintable()]
    return sorted({resolved(os.path.join(folder, os.path.expanduser(text))) for text in fit[: limits.NAMED_FILES]})
