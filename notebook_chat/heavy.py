"""The libraries that take long to import.

`await heavy.load("acp")` imports one on a thread, without holding up the chats. After that it is `heavy.acp`.
"""

import asyncio
import contextlib
import os
import sys
import threading
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from . import upgrades

if TYPE_CHECKING:
    import acp as acp
    import chardet as chardet
    import genai_prices as genai_prices
    import httpx2 as httpx2
    import jupytext as jupytext
    import mcp as mcp
    import nbformat as nbformat
    import nest_asyncio2 as nest_asyncio2
    import uvicorn as uvicorn

Library = Literal["acp", "genai_prices", "httpx2", "mcp"]

_MODULES = {
    "acp": ("acp.connection",),
    "genai_prices": ("genai_prices",),
    "httpx2": ("httpx2", "httpcore2", "uvicorn"),
    "mcp": ("mcp.server.lowlevel", "mcp.server.streamable_http_manager", "uvicorn"),
}
# The libraries would import these at first use, where a fork does not wait for them. Their names may change.
_LATER = dict.fromkeys(
    ("httpx2", "mcp"), ("anyio._backends._asyncio", "uvicorn.lifespan.off", "uvicorn.protocols.http.auto")
)
_FORK_PATIENCE_SECONDS = 10

_loaded: set[str] = set()
_importing = threading.Lock()


async def load(library: Library) -> None:
    if library not in _loaded:
        try:
            importing = asyncio.get_running_loop().run_in_executor(None, _import, library)
        except RuntimeError:  # the interpreter is shutting down
            _import(library)
        else:
            await importing


@upgrades.explained()
def _import(library: Library) -> None:
    _importing.acquire()
    before = set(sys.modules)
    try:
        for module in _MODULES[library]:
            import_module(module)
        for module in _LATER.get(library, ()):
            with contextlib.suppress(ModuleNotFoundError):
                import_module(module)
        _loaded.add(library)
    except Exception:
        _forget_orphans(set(sys.modules) - before)
        raise
    finally:
        _free_lock()


def _forget_orphans(names: set[str]) -> None:
    """A package that fails to import leaves its modules behind, and would lack them as attributes next time."""
    for name in sorted(names):
        if (package := name.rpartition(".")[0]) and package not in sys.modules:
            sys.modules.pop(name, None)


def _free_lock() -> None:
    with contextlib.suppress(RuntimeError):  # the wait for it ran out
        _importing.release()


def __getattr__(name: str) -> ModuleType:
    if name not in (*_MODULES, "chardet", "jupytext", "nbformat", "nest_asyncio2", "uvicorn"):
        raise AttributeError(name)
    with upgrades.explained():
        return import_module(name)


if sys.platform != "win32":
    # A forked child would wait for ever for the lock of a module that another thread was importing.
    _take_lock = partial(_importing.acquire, timeout=_FORK_PATIENCE_SECONDS)
    os.register_at_fork(before=_take_lock, after_in_parent=_free_lock, after_in_child=_free_lock)
