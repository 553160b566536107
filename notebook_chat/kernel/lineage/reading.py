"""What the text of a run says that it read and wrote."""

import ast
import re
from dataclasses import dataclass, field
from functools import lru_cache

from ..cell_names import Names, names_of, statements_in

# State that no variable holds goes by a name that no variable can have.
RANDOM, PROCESS, FILE = "<random>", "<process>", "<file>"

_DRAWS = re.compile(r"(\w+\.)?random\.(?!default_rng|[A-Z])\w+|torch\.rand\w*|.*\.(sample|rvs)|.*train_test_split")
_SEEDS = re.compile(r"(\w+\.)?random\.seed|torch\.manual_seed")
_SETS_UP = re.compile(r"sys\.path\.\w+|os\.(chdir|environ\.(update|setdefault))")
_SAVES = re.compile(r"(.*\.)?(to_|save|write|dump|sink_)\w*")
_FILE_NAME = re.compile(r"[^\n]{1,255}\.[A-Za-z]\w{0,7}")
_ALL_OR_NOTHING = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr)  # as far as their text shows
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass
class Reading:
    source: str  # the statements that ran to their end
    names: Names  # theirs
    wanted: set[str]  # what all of it reads, whether or not it got that far
    broken: set[str] = field(default_factory=set)  # what the statement that failed may have left half done
    constants: dict[str, str] = field(default_factory=dict)  # the code of names that are the same at every run
    imports: dict[str, str] = field(default_factory=dict)  # those of them that are imported
    hidden: Names = field(default_factory=Names)  # the state that no variable holds


@lru_cache(4096)
def read(source: str, failed_line: int = 0) -> Reading:
    source = re.sub(r"\A\s*\n", "", source)  # IPython counts lines from the first that is not blank
    every = statements_in(source)
    done = [one for one in every if not failed_line or (one.end_lineno or 0) < failed_line]
    names = names_of(done)
    reading = Reading(source, names, names.reads)
    if failed_line:
        reading.source = "\n".join(source.split("\n")[: done[-1].end_lineno if done else 0])
        begun = [one for one in every[len(done) :] if one.lineno <= failed_line]
        is_clean_break = len(begun) == 1 and isinstance(begun[0], _ALL_OR_NOTHING)
        reading.broken = names_of(begun).writes - (names.writes if is_clean_break else set())
        reading.wanted = names_of(every).reads
    for statement in done:
        _note_constants(reading, statement)
        for node in ast.walk(statement):
            _note_hidden(reading.hidden, node)
    return reading


def _note_constants(reading: Reading, statement: ast.stmt) -> None:
    names, is_import = names_of([statement]), isinstance(statement, ast.Import | ast.ImportFrom)
    is_literal = isinstance(statement, ast.Assign) and not names.reads and not names.changes
    code = ast.unparse(statement) if is_import or is_literal or isinstance(statement, _DEFINITIONS) else ""
    for name in names.writes:
        reading.constants[name] = code
        if is_import:
            reading.imports[name] = code


def _note_hidden(hidden: Names, node: ast.AST) -> None:
    match node:
        case ast.Constant(str(text)) if _FILE_NAME.fullmatch(text):
            hidden.reads.add(FILE + text)
        case ast.Subscript(ast.Attribute(attr="environ"), ctx=ast.Store()) | ast.alias("*"):
            hidden.changes.add(PROCESS)
        case ast.Call(func, args, keywords):
            called = _dotted(func)
            texts = [one.value for one in args if isinstance(one, ast.Constant) and isinstance(one.value, str)]
            if _SEEDS.fullmatch(called):
                hidden.binds.add(RANDOM)
            elif _DRAWS.fullmatch(called) and all(one.arg != "random_state" for one in keywords):
                hidden.changes.add(RANDOM)
            elif _SETS_UP.fullmatch(called) or (called.endswith(".run_line_magic") and texts[:1] in (["cd"], ["env"])):
                hidden.changes.add(PROCESS)
            elif _SAVES.fullmatch(called) or (called == "open" and any(mode[:1] == "w" for mode in texts[1:])):
                hidden.binds |= {FILE + text for text in texts if _FILE_NAME.fullmatch(text)}


def _dotted(node: ast.expr) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def is_hidden(name: str) -> bool:
    return name.startswith("<")
