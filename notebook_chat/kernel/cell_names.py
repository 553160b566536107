"""Which global names a cell's code uses and sets, as far as its text shows."""

import ast
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

_FILE = "notebook-chat-cell"
_CHANGING_METHODS = re.compile("pop|setdefault|fit|fit_transform|partial_fit|set_params|seed")
# Where their result is used they are namesakes that make a copy, such as Polars' `sort` or pandas' `add`.
_CHANGING_STATEMENTS = re.compile("add|append|clear|discard|extend|insert|remove|reverse|sort|update")
_MAGICS_THAT_RUN_CODE = ("time", "capture", "prun")
_LONGEST_SOURCE = 200_000
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass
class Names:
    reads: set[str] = field(default_factory=set)  # before the cell itself binds them
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # in place
    on_call: dict[str, set[str]] = field(default_factory=dict)  # what each function or class of its own reads

    @property
    def writes(self) -> set[str]:
        return self.binds | self.changes


def names_in(source: str) -> Names:
    """Empty for code that cannot be parsed."""
    return _names_in(source) if len(source) <= _LONGEST_SOURCE else Names()


@lru_cache(4096)
def _names_in(source: str) -> Names:
    return names_of(statements_in(source))


def names_of(statements: Iterable[ast.stmt]) -> Names:
    scope = _Scope()
    try:
        scope._each(statements)
    except _UNREADABLE:
        return Names()
    return scope.names


def statements_in(source: str) -> list[ast.stmt]:
    try:
        return _parsed(source).body if len(source) <= _LONGEST_SOURCE else []
    except _UNREADABLE:
        return []


def _parsed(source: str) -> ast.Module:
    warnings.filterwarnings("ignore", module=_FILE)  # a stray backslash would be reported in the person's cell
    try:
        return ast.parse(source, _FILE)
    except SyntaxError:
        return ast.parse(TransformerManager().transform_cell(source), _FILE)


class _Scope(ast.NodeVisitor):
    """Goes through code in the order in which it runs."""

    def __init__(self) -> None:
        self.names = Names()

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Store):
            self._read({node.id})
        if not isinstance(node.ctx, ast.Load):
            self.names.binds.add(node.id)

    def visit_alias(self, node: ast.alias) -> None:
        self.names.binds.add(node.asname or node.name.partition(".")[0])

    def visit_arg(self, node: ast.arg) -> None:
        self.names.binds.add(node.arg)

    def visit_Assign(self, node: ast.Assign) -> None:
        self._each([node.value, *node.targets])

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> None:
        self._each([node.value, node.target] if node.value else [])

    visit_NamedExpr = visit_AnnAssign

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._read(_root(node.target))
        self._each([node.value, node.target])

    def visit_For(self, node: ast.For) -> None:
        self._each([node.iter, node.target, *node.body, *node.orelse])

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.names.changes |= _root(node)
        self.generic_visit(node)

    visit_Subscript = visit_Attribute

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self.names.binds.update(filter(None, [node.name]))
        self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> None:
        self.generic_visit(node)
        match node.value:
            case ast.Call(ast.Attribute(attr=method) as func) if _CHANGING_STATEMENTS.fullmatch(method):
                self.names.changes |= _root(func)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        match node.func, node.args:
            case ast.Attribute(attr="run_cell_magic" | "run_line_magic"), [ast.Constant(magic), *_, ast.Constant(code)]:
                if magic in _MAGICS_THAT_RUN_CODE:
                    self.visit(_parsed(str(code)))
            case ast.Attribute(attr=method), _:
                if _CHANGING_METHODS.fullmatch(method) or any(keyword.arg == "inplace" for keyword in node.keywords):
                    self.names.changes |= _root(node.func)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        given = node.bases if isinstance(node, ast.ClassDef) else node.args.defaults
        self._each([*node.decorator_list, *given])
        self.names.binds.add(node.name)
        self.names.on_call[node.name] = _free_in(
            node.body if isinstance(node, ast.ClassDef) else [node.args, *node.body]
        )

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._read(_free_in([node.args, node.body]))

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        self._read(_free_in([node.generators[0].iter]) | _free_in(ast.iter_child_nodes(node)))

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _each(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)

    def _read(self, names: set[str]) -> None:
        self.names.reads |= names - self.names.binds


def _free_in(nodes: Iterable[ast.AST]) -> set[str]:
    inner = _Scope()
    inner._each(nodes)
    return inner.names.reads.union(*inner.names.on_call.values()) - inner.names.binds


def _root(node: ast.expr) -> set[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
