"""What each command from a view does. A function here handles the command that its `command` parameter takes."""

from inspect import getmembers, iscoroutinefunction

from pydantic.alias_generators import to_snake

from . import approving, consent, kernel, local, reproducing, sessions, settings, setup, talking, undo, viewing

HANDLERS = {
    to_snake(shape.__name__): (shape, handler)
    for module in (approving, consent, kernel, local, reproducing, sessions, settings, setup, talking, undo, viewing)
    for _, handler in getmembers(module, iscoroutinefunction)
    if (shape := handler.__annotations__.get("command"))
}
