"""Notices when an imported module's file changes, since the kernel goes on with the old code."""

import os
import struct
import sys
import sysconfig
import threading
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

from ..hosts import host


@dataclass(frozen=True)
class _Import:
    spec: ModuleSpec  # a reload makes a new one
    stamp: tuple[int, int] | None


_seen: set[str] = set()
_own: dict[str, _Import] = {}  # the person's modules, as opposed to installed ones
_noted: tuple[int, str, ModuleSpec | None] = (0, "", None)  # how many modules there were, and the last of them
_noting = threading.Lock()


def note_imports() -> None:
    """Call soon after anything may have been imported. It costs next to nothing when nothing was."""
    global _noted
    with _noting:
        try:
            last = next(reversed(sys.modules))  # an import or a reload puts its module there
        except RuntimeError:  # another thread is importing
            last = ""
        count, spec = len(sys.modules), _spec(last)
        if last and (count, last) == _noted[:2] and spec is _noted[2]:
            return
        _noted, now = (count, last, spec), set(sys.modules.copy())
        new = now - _seen
        _seen.clear()
        _seen.update(now)
        for name in [*_own, *new]:
            spec = _spec(name)
            if spec and name in _own and _own[name].spec is spec:
                continue
            if spec and is_own_file(path := spec.origin or ""):
                _own[name] = _Import(spec, None if _changed_since_compiled(spec) else _stamp(path))
            else:
                _own.pop(name, None)


def is_own_file(path: str) -> bool:
    return path.endswith(".py") and not path.startswith(_installed())


def warning() -> str:
    """Empty unless a module is stale."""
    note_imports()
    with _noting:
        stale = sorted(name for name, was in _own.items() if _stamp(was.spec.origin or "") not in (was.stamp, None))
    if not stale or _reloads_by_itself():
        return ""
    return (
        f"Stale import: the source of {', '.join(stale[:10])}{', …' * (len(stale) > 10)} has changed, but the kernel "
        f"still has the old code. Run importlib.reload(sys.modules[{stale[0]!r}]), and import its names again."
    )


def _spec(name: str) -> ModuleSpec | None:
    """Without waking a lazy module."""
    module = sys.modules.get(name)
    if name == "__main__" or not issubclass(type(module), ModuleType):
        return None
    spec = object.__getattribute__(module, "__dict__").get("__spec__")
    return spec if isinstance(spec, ModuleSpec) else None


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size


def _changed_since_compiled(spec: ModuleSpec) -> bool:
    """It may have changed before we first looked. An import leaves the source's time and size in the bytecode."""
    if sys.dont_write_bytecode or type(spec.loader) is not SourceFileLoader or not spec.cached:
        return False
    try:
        with open(spec.cached, "rb") as file:
            by_hash, *compiled = struct.unpack("<4x3I", file.read(16))
        source = os.stat(spec.origin or "")
    except (OSError, struct.error):
        return False
    kept_current = not by_hash and os.access(os.path.dirname(spec.cached), os.W_OK)
    return kept_current and compiled != [int(source.st_mtime) % 2**32, source.st_size]


@cache
def _installed() -> tuple[str, ...]:
    packages = [folder for folder in sys.path if str(folder).endswith(("site-packages", "dist-packages"))]
    ours = os.path.dirname(os.path.dirname(__file__))
    return tuple(os.path.join(folder, "") for folder in (sysconfig.get_path("stdlib"), ours, *packages))


def _reloads_by_itself() -> bool:
    shell = host.shell()
    reloader = getattr(shell.magics_manager.registry.get("AutoreloadMagics"), "_reloader", None) if shell else None
    return bool(reloader and reloader.enabled and reloader.check_all)
