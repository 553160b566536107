"""How two NumPy arrays differ."""

from typing import Any

from ...conversation.changes import Fact
from .comparison import Comparison


def compare(old: Any, new: Any) -> Comparison:
    same = (old.shape, old.dtype, old.tobytes()) == (new.shape, new.dtype, new.tobytes())
    return Comparison([] if same else [Fact(text="values changed")])
