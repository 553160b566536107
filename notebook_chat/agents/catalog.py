"""The agents that we know: one for each `AgentSpec` in the vendors folder."""

import pkgutil
from importlib import import_module

from . import vendors
from .vendors.base import AgentSpec

for _module in pkgutil.iter_modules(vendors.__path__):
    import_module(f"{vendors.__name__}.{_module.name}")

UNKNOWN = AgentSpec()
CATALOG = {kind.name: kind() for kind in sorted(AgentSpec.__subclasses__(), key=lambda kind: kind.rank)}


def find(name: str) -> AgentSpec | None:
    """By its name or title, in any letter case."""
    return CATALOG.get(folded(name))


def folded(name: str) -> str:
    """An agent's or a persona's name as it is looked up."""
    return name.strip().casefold().removeprefix("mistral ")
