"""Changes to other people's objects that last for one block."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

_INHERITED = object()


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: object) -> Iterator[None]:
    """What the block itself puts there stays."""
    before = vars(owner).get(name, _INHERITED)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if vars(owner).get(name) is value:
            delattr(owner, name) if before is _INHERITED else setattr(owner, name, before)


def wrapped(owner: Any, name: str, around: Callable[..., Any]) -> contextlib.AbstractContextManager[None]:
    """`around` gets the original, and then its arguments. An owner without that method is left alone."""
    if (original := getattr(owner, name, None)) is None or not hasattr(owner, "__dict__"):
        return contextlib.nullcontext()

    @functools.wraps(original)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return around(original, *arguments, **options)

    return replaced(owner, name, wrapper)
