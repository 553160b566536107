"""The HTTP server through which agents reach something in the kernel."""

from collections.abc import Awaitable, Callable
from typing import Any

from .. import heavy

_IDLE_SECONDS = 24 * 3600  # a client may reuse a connection just as we close it, so it closes first


def server_for(app: Callable[[Any, Any, Any], Awaitable[None]]) -> "heavy.uvicorn.Server":
    waits: dict[str, Any] = {"timeout_keep_alive": _IDLE_SECONDS, "timeout_graceful_shutdown": 0}
    config = heavy.uvicorn.Config(app, interface="asgi3", ws="none", lifespan="off", log_config=None, **waits)
    config.load()  # its imports may fail, and the task that serves would keep that to itself
    return heavy.uvicorn.Server(config)
