"""Keeps our use of libraries out of the person's logging, which prints into their cells. Their own use still logs."""

import logging
import sys
from types import FrameType

from .. import background

# The tool server's libraries report a client that hangs up as an error, so nothing of theirs is wanted.
_SERVING = ("mcp", "sse_starlette", "uvicorn")
_CHATTY = ("acp", "asyncio", "chardet", "httpcore2", "httpx2", "jupytext", "markdown_it", "matplotlib", "PIL")
_BETWEEN = frozenset({*_SERVING, *_CHATTY, "anyio", "starlette", *sys.stdlib_module_names}) - {"__main__"}


def keep_quiet() -> None:
    """Call it after an import: a filter holds for one logger, and not for those below it."""
    for name in ["uvicorn.access", "uvicorn.error", *logging.root.manager.loggerDict]:
        if name.partition(".")[0] in (*_SERVING, *_CHATTY):
            logging.getLogger(name).addFilter(_is_wanted)


def _is_wanted(record: logging.LogRecord) -> bool:
    if record.levelno >= logging.WARNING and record.name.partition(".")[0] not in _SERVING:
        return True
    if background.is_current():  # whatever has patched threads or asyncio is on its stack too
        return False
    frame: FrameType | None = sys._getframe(1)
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in _BETWEEN:  # whoever called the library
            return package != "notebook_chat"
        frame = frame.f_back
    return True


keep_quiet()
