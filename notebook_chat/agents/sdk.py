"""The ACP SDK's JSON-RPC connection, without its schema.

`import acp` builds hundreds of models, which takes as long as an agent takes to start. So the SDK's folder is opened
under a second name, which leaves its `__init__` unrun and the user's own `import acp` as it was. The tests check all
that we send against the schema.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["Connection", "RequestError"]

if TYPE_CHECKING:
    from acp import RequestError
    from acp.connection import Connection
else:
    _package = sys.modules[f"{__name__}_folder"] = ModuleType(f"{__name__}_folder")
    _package.__path__ = find_spec("acp").submodule_search_locations
    _connection = import_module(".connection", _package.__name__)
    Connection, RequestError = _connection.Connection, _connection.RequestError
