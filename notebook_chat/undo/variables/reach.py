"""Which variables some code may use or replace, as far as its text and the functions that it reaches show."""

import ast
import contextlib
import dis
import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from ...hosts import host
from .graph import Graph, TooLarge

_AWAIT_ALLOWED = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_WORD = re.compile(r"[^\W\d]\w*")
_IN_QUERY = re.compile(r"@([^\W\d]\w*)")
_MAGIC_CALLS = {"run_line_magic", "run_cell_magic", "run_cell"}
_OPENS_EVERYTHING = {"globals", "exec", "eval"}
_WAYS_AROUND = {"user_ns", "__main__", "f_globals", "__globals__"}
_SWEEPING_MAGICS = {"run", "rerun", "reset", "reset_selective", "xdel", "store"}
_IPYTHON_S_OWN = re.compile(r"_+|_i+|_i?\d+|_[iod]h|_exit_code|In|Out|__\w+__")


@dataclass
class Uses:
    loaded: dict[str, None] = field(default_factory=dict)  # in the order of the code
    stored: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    magics: set[str] = field(default_factory=set)  # and the texts beside them
    everything: bool = False


@dataclass
class Reach:
    graph: Graph
    uses: Uses
    sizes: dict[str, int] = field(default_factory=dict)  # of what each name adds to the graph
    oversized: dict[str, int] = field(default_factory=dict)  # at least


def is_listed(name: Any) -> bool:
    return type(name) is str and not _IPYTHON_S_OWN.fullmatch(name)


def as_python(source: str) -> str:
    return str(shell.transform_cell(source)) if (shell := host.shell()) else source


def compiled(source: str) -> CodeType:
    code: CodeType = compile(as_python(source), "<step>", "exec", _AWAIT_ALLOWED, dont_inherit=True)
    return code


def uses_of(code: CodeType) -> Uses:
    """Without guesses at what the texts of its magics use."""
    _note(uses := Uses(), code, top=code.co_name == "<module>", in_magics=False)
    return uses


def reach_of(source: str, namespace: dict[str, Any], room: int) -> Reach:
    """The states of all that the code may change in place, as far as they fit."""
    reach, values = Reach(Graph(namespace), Uses()), namespace.copy()
    graph, uses, seen = reach.graph, reach.uses, set[str]()
    try:
        _note(uses, compiled(source), top=True)
    except Exception:  # it will not run, unless the person has taught IPython more than we know
        uses.loaded = dict.fromkeys(_WORD.findall(source))
    while True:
        while graph.functions:
            _note(uses, graph.functions.pop().__code__)
        wanted = [*uses.loaded, *(filter(is_listed, values) if uses.everything or graph.holds_namespace else ())]
        if not (names := [name for name in dict.fromkeys(wanted) if name in values and name not in seen]):
            return reach
        seen.update(names)
        for name in names:
            try:
                reach.sizes[name] = graph.add(values[name], name, room)
                room -= reach.sizes[name]
            except TooLarge as large:
                reach.oversized[name] = large.size
                graph.functions += _functions_under(values[name], namespace)


def _functions_under(value: Any, namespace: dict[str, Any]) -> list[Any]:
    graph = Graph(namespace)
    with contextlib.suppress(TooLarge):
        graph.add(value, None)
    return graph.functions


def _note(uses: Uses, code: CodeType, *, top: bool = False, in_magics: bool = True) -> None:
    for part in with_inner(code):
        own = _uses_of(part, in_magics)
        uses.loaded |= own.loaded
        uses.stored |= own.stored
        uses.attributes |= own.attributes
        uses.magics |= own.magics
        uses.everything |= own.everything
    # At the top, and there only, these two give the namespace.
    calls = [(one.argval, other.opname) for one, other in _steps(code)] if top else []
    uses.everything |= ("vars", "CALL") in calls or ("locals", "CALL") in calls


def _steps(code: CodeType) -> Iterator[tuple[dis.Instruction, dis.Instruction]]:
    if {"vars", "locals"} & set(code.co_names):
        steps = [step for step in dis.get_instructions(code) if step.opname != "PUSH_NULL"]
        yield from itertools.pairwise(steps)


def with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from with_inner(constant)


@functools.lru_cache(maxsize=2048)
def _uses_of(code: CodeType, in_magics: bool) -> Uses:
    uses = Uses(attributes=set(code.co_names))
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"):
            uses.loaded[step.argval] = None
        elif step.opname in ("STORE_NAME", "STORE_GLOBAL", "DELETE_NAME", "DELETE_GLOBAL"):
            uses.stored.add(step.argval)
    texts = [constant for constant in code.co_consts if type(constant) is str]
    uses.loaded |= dict.fromkeys(name for text in texts for name in _IN_QUERY.findall(text))
    if in_magics and _MAGIC_CALLS & uses.attributes:  # a magic's code is text
        uses.loaded |= dict.fromkeys(word for text in texts for word in _WORD.findall(text))
        uses.magics = set(texts)
        uses.everything = not _SWEEPING_MAGICS.isdisjoint(texts)
    uses.everything |= bool(_OPENS_EVERYTHING & uses.loaded.keys() or _WAYS_AROUND & {*code.co_names, *texts})
    return uses
