"""Whether some code is seen to reach outside the kernel: to a shell, an installer or a connection.

It reads the code and the person's functions that this reaches. That catches what is done openly, and is no sandbox.
"""

import dis
import itertools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from ...hosts import host
from ...kernel import modules, schema
from ...kernel.fields import package_of
from . import catalog, instances, reach
from .graph import Graph, Holder

SHELL, INSTALL, CONNECTION = "runs a shell command", "installs packages", "uses a connection"
HIDDEN, UNCHECKED = "runs other code that cannot be checked", "could not be checked"

# Each is a module with all that is in it, or one name in a module.
_WAYS_OUT = {
    HIDDEN: "runpy builtins.exec builtins.eval IPython.run_cell IPython.ex IPython.ev IPython.safe_execfile",
    INSTALL: "pip ensurepip micropip piplite conda",
    SHELL: """subprocess pty pexpect sh plumbum webbrowser asyncio.subprocess asyncio.create_subprocess_exec
        asyncio.create_subprocess_shell os.system os.popen os.startfile os.kill os.killpg os.posix_spawn os.posix_spawnp
        os.execl os.execle os.execlp os.execv os.execve os.execvp os.spawnl os.spawnlp os.spawnv os.spawnvp
        IPython.system IPython.system_raw IPython.system_piped IPython.getoutput""",
    CONNECTION: """socket socketserver ssl asyncio.open_connection asyncio.open_unix_connection asyncio.StreamWriter
        http.client http.server urllib.request urllib3 requests httpx httpx2 aiohttp pycurl websocket websockets grpc
        zmq xmlrpc ftplib smtplib imaplib poplib paramiko fabric sqlite3 duckdb sqlalchemy psycopg psycopg2 asyncpg
        pymysql MySQLdb mysql pyodbc pymssql oracledb pymongo redis elasticsearch cassandra neo4j clickhouse_connect
        trino snowflake databricks pyspark ibis kafka pika boto3 botocore s3fs gcsfs google.cloud azure gspread
        huggingface_hub openai anthropic""",
}
_WHOLE = {name for names in _WAYS_OUT.values() for name in names.split()}
_ALSO_KNOWN_AS = {"posix": "os", "nt": "os", "_socket": "socket", "_sqlite3": "sqlite3", "ipykernel": "IPython"}
_CONNECTS = re.compile(r"connect|urlopen|create_engine|(read|to|write)_(sql|gbq|database)\w*|fetch_openml")
_TRANSFERS = re.compile(
    r"(read|scan|write|sink|open|load|download)_\w+|to_(csv|parquet|json|excel|feather|pickle|zarr)"
    r"|loadtxt|genfromtxt|imread"
)
_ON_TEXT = re.compile(r"replace|startswith|contains|removeprefix|l?strip|extract|split|(full)?match|sub")
_ADDRESS = re.compile(r"(?!file:|https?://$)[a-z][\w+]{1,30}://")
_CLIENT = re.compile(r"(Connection|Client|Session|Cursor|Engine|Socket)$")
_IMPORTS_BY_NAME = {"__import__", "import_module", "modules"}
_MAGIC_CALLS = ("run_line_magic", "run_cell_magic")
_INSTALLING_MAGICS = {"pip", "uv", "conda", "mamba", "micromamba"}
_MAGICS_AROUND_CODE = {"time", "timeit", "capture", "prun"}
_HARMLESS_MAGICS = re.compile(
    r"matplotlib|config|precision|xmode|pwd|who(s|_ls)?|p(info2?|doc|def|source|search)|(re)?load_ext|autoreload"
    r"|html|markdown|latex|svg|writefile"
)
_FEW = 64


def way_out(source: str, namespace: dict[str, Any]) -> str:
    """How to end the sentence "This code …". Empty if none is seen."""
    try:
        return _Look(namespace).at(source)
    except Exception:  # it is no Python, reaches too many objects, or they changed as they were read
        return UNCHECKED


class _Look:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace, self._graph = namespace, Graph(namespace)
        self._code: list[tuple[CodeType, dict[str, Any]]] = []  # yet to be read, with its globals
        self._seen: dict[int, Any] = {}
        self._dotted: set[str] = set()  # the modules, classes and functions that are in play
        self._own_modules: list[ModuleType] = []
        self._words: set[str] = set()  # names and attributes
        self._texts: set[str] = set()
        self._magics: set[str] = set()
        self._met = 0  # of the graph's objects
        self._settings: set[Holder] = {None}  # small objects that a name leads to through small ones, unlike data
        self._files: set[str] = set()

    def at(self, source: str) -> str:
        self._code.append((reach.compiled(source), self._namespace))
        while self._code:
            self._read(*self._code.pop())
            for module in self._own_modules:
                self._follow(vars(module), self._words)
                if "reload" in self._words:
                    self._add_file(vars(module).get("__file__") or "")
        for magic in sorted(self._magics):
            if magic not in _MAGICS_AROUND_CODE and not _HARMLESS_MAGICS.fullmatch(magic):
                return INSTALL if magic in _INSTALLING_MAGICS else f"runs the magic %{magic[:40]}" if magic else HIDDEN
        for way, names in _WAYS_OUT.items():
            if any(map(self._is_in_play, names.split())):
                return way
        fetches = any(map(_TRANSFERS.fullmatch, self._words)) and any(map(_ADDRESS.match, self._texts))
        return CONNECTION if fetches or any(map(_CONNECTS.fullmatch, self._words)) else ""

    def _is_in_play(self, dotted: str) -> bool:
        module, _, name = dotted.rpartition(".")
        is_named = name in self._words or (name in self._texts and "getattr" in self._words)
        return dotted in self._dotted or (module in self._dotted and is_named)

    def _read(self, code: CodeType, scope: dict[str, Any]) -> None:
        uses = reach.uses_of(code)
        self._words |= uses.attributes
        self._dotted |= {f"builtins.{name}" for name in uses.loaded if name not in scope}
        for part in reach.with_inner(code):
            texts = _texts_in(part.co_consts)
            steps = list(dis.get_instructions(part))
            self._texts |= set(texts) - _patterns(steps)
            imported = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
            for name in imported + (texts if _IMPORTS_BY_NAME & uses.attributes else []):
                self._name(name)
                self._meet(sys.modules.get(name))
            self._add_unimported(steps, os.path.dirname(part.co_filename))
            for index, step in enumerate(steps):
                if step.opname == "LOAD_ATTR" and step.argval in _MAGIC_CALLS:
                    self._magic(steps[index + 1 :], scope)
        if "get_ipython" in uses.attributes:
            self._name("IPython")
        self._follow(scope, uses.loaded)
        if uses.everything:
            self._follow(scope, filter(reach.is_listed, scope.copy()))

    def _add_unimported(self, steps: list[dis.Instruction], beside: str) -> None:
        """The person's modules that these steps would load. A relative import starts in the folder `beside`."""
        package: list[str] = []
        for step in steps:
            if step.opname == "IMPORT_NAME":
                package = step.argval.split(".")
            elif step.opname != "IMPORT_FROM":
                continue
            for path in itertools.accumulate([*package, *[step.argval] * (step.opname == "IMPORT_FROM")], os.path.join):
                if path.replace(os.sep, ".") not in sys.modules:
                    for folder, ending in itertools.product([beside, *sys.path], [".py", f"{os.sep}__init__.py"]):
                        self._add_file(os.path.abspath(os.path.join(folder, path) + ending))

    def _add_file(self, path: str) -> None:
        """All of it counts, since nothing shows yet which of its functions a name will stand for."""
        if path not in self._files and modules.is_own_file(path) and os.path.isfile(path):
            self._files.add(path)
            self._code.append((compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), {}))

    def _magic(self, steps: list[dis.Instruction], scope: dict[str, Any]) -> None:
        """`steps` load its name, its line and its cell."""
        texts = []
        for step in (step for step in steps if step.opname not in ("EXTENDED_ARG", "PUSH_NULL")):
            if step.opname not in ("LOAD_CONST", "LOAD_COMMON_CONSTANT"):
                break
            texts.append(step.argval)
        name, line, *cell = texts if len(texts) > 1 and step.opname == "CALL" else ["", ""]
        self._magics.add(name)
        if name in _MAGICS_AROUND_CODE:
            line = "" if name == "capture" else re.sub(r"^(\s*(-[nrpl]\s*\d+|-s\s+\w+|--?[a-z-]+))*\s*", "", line)
            self._code += [(reach.compiled(source), scope) for source in (line, *cell)]

    def _follow(self, scope: dict[str, Any], names: Iterable[str]) -> None:
        for value in [scope[name] for name in names if name in scope]:
            if id(value) not in self._seen:
                self._graph.add(value, None)
                self._meet(value)
        if len(self._graph.nodes) > self._met:
            nodes, self._met = list(self._graph.nodes.values())[self._met :], len(self._graph.nodes)
            for value, kind, state, holder in nodes:
                if type(value) not in (list, tuple, dict, set):
                    self._meet(value)
                if len(held := kind.held(state)) <= _FEW:  # the graph leaves out what cannot change
                    if is_setting := holder in self._settings and not schema.family_of(type(value)):
                        self._settings.add(id(value))
                    for item in held:
                        if type(item) is ModuleType or (type(item) is str and is_setting):
                            self._meet(item)

    def _meet(self, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)], kind = value, type(value)
        if kind is str:
            self._texts.add(value[:100])
        elif issubclass(kind, ModuleType):
            self._name(vars(value).get("__name__"))
            file = vars(value).get("__file__")  # a folder with no __init__.py has none
            if modules.is_own_file(file) if file else "__path__" in vars(value):
                self._own_modules.append(value)
        elif kind is FunctionType and instances.is_own(value.__globals__.get("__name__")):
            self._code.append((value.__code__, value.__globals__))
        elif kind is FunctionType or kind is BuiltinFunctionType:
            self._name(value.__module__, value.__name__)
            self._words.add(value.__name__)
        elif value is host.shell():
            self._name("IPython")
        elif (cls := value if issubclass(kind, type) else kind) is value or id(cls) not in self._seen:
            self._seen[id(cls)] = cls
            self._meet_class(cls, is_open=cls is kind and catalog.kind_of(value) is catalog.RESOURCE)

    def _meet_class(self, cls: type, *, is_open: bool) -> None:
        if cls.__name__.endswith("Response"):  # what was fetched is data
            return
        for owner in cls.__mro__:
            if package_of(owner) != "IPython":
                self._name(owner.__module__, owner.__name__)
        if is_open and _CLIENT.search(cls.__name__):
            self._words.add("connect")

    def _name(self, module: object, member: str = "") -> None:
        if type(module) is str:
            package, *inner = module.split(".")
            path = [_ALSO_KNOWN_AS.get(package, package), *inner]
            names = [".".join(path[:length]) for length in range(1, len(path) + 1)]
            # One member does not bring the rest of its module within reach, unless all of that is a way out.
            self._dotted.update([f"{name}.{member}" for name in names] if member else names)
            self._dotted.update(_WHOLE.intersection(names))


def _texts_in(constant: object) -> list[str]:
    if isinstance(constant, tuple | frozenset):
        return [text for each in constant for text in _texts_in(each)]
    return [constant] if isinstance(constant, str) else []


def _patterns(steps: list[dis.Instruction]) -> set[str]:
    """Texts that are only looked for in others, as when addresses are cleaned."""
    return {
        text
        for method, given in itertools.pairwise(steps)
        if method.opname == "LOAD_ATTR" and given.opname == "LOAD_CONST" and _ON_TEXT.fullmatch(method.argval)
        for text in _texts_in(given.argval)
    }
