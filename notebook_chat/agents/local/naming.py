"""Names a persona after its model."""

import itertools
import re
from collections.abc import Iterable


def free_name(model: str, taken: Iterable[str]) -> str:
    """One word, so that it is easy to mention."""
    stem = re.sub(r"[^\w.-]+", "-", model.rpartition("/")[2])[:36].strip(".-") or "Local"
    folded = {name.casefold() for name in taken}
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in folded)
