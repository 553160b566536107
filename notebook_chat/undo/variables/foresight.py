"""What some code may do that Undo cannot take back, as far as can be told before it runs."""

from collections.abc import Iterable

from ...kernel import schema
from ...limits import size_text
from .reach import Reach, is_listed

_NAMES = 3
_SHELL_CALLS = {"system", "getoutput", "popen", "Popen", "subprocess", "check_call", "check_output"}
_SHELL_MAGICS = {"bash", "sh", "script", "sx", "system", "!", "pip", "uv", "conda", "mamba", "micromamba"}


def too_large(reach: Reach, limit: int) -> list[str]:
    if not reach.oversized:
        return []
    names = _some(reach.oversized)
    verb, them = ("is", "it") if len(reach.oversized) == 1 else ("are", "them")
    return [
        f"{names} {verb} too large to copy within {size_text(limit)}, so what this does to {them} cannot be undone."
    ]


def out_of_sight(reach: Reach) -> list[str]:
    graph, uses, types = reach.graph, reach.uses, dict[str, str]()
    for key, (value, kind, state, _) in graph.nodes.items():
        if kind.is_beyond_undo(state):
            for name in graph.above([key]):
                if type(name) is str and name in uses.loaded and is_listed(name):
                    types.setdefault(name, type(value).__name__)
    names = _some(f"{name} ({kind})" for name, kind in types.items() if not _is_replaced(name, reach))
    return [f"What this does to {names} cannot be undone."] if names else []


def _is_replaced(name: str, reach: Reach) -> bool:
    """As in `fig, ax = plt.subplots()`, or as fitting replaces an estimator's insides."""
    return name in reach.uses.stored or schema.family(reach.graph.value_of(name)) == "estimator"


def runs_a_shell(reach: Reach) -> bool:
    uses = reach.uses
    return not (_SHELL_CALLS.isdisjoint(uses.attributes) and _SHELL_MAGICS.isdisjoint(uses.magics))


def _some(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(every[:_NAMES]) + f" and {len(every) - _NAMES:,} more" * (len(every) > _NAMES)
