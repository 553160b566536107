"""Values as they were before a turn, for comparing. Nothing live is touched."""

import sys
from collections.abc import Callable
from typing import Any

from . import arrays, catalog, frames, tensors
from .instances import Instance
from .kinds import Contents


class NotKept(Exception):
    pass


class Past:
    def __init__(self, state_of: Callable[[int], Any]) -> None:
        """`state_of` gives None for an object that the turn left as it was."""
        self._state_of = state_of

    def has_changed(self, value: Any) -> bool:
        """It, or something that it holds."""
        return self._state_of(id(value)) is not None

    def contents(self, value: Any) -> Contents | None:
        kind, state = catalog.kind_of(value), self._state_of(id(value))
        return kind.contents(kind.read(value) if state is None else state) if kind else None

    def former(self, value: Any) -> Any:
        """For a table, an array, or a part of one. A tensor has only its former shape."""
        kind, state = catalog.kind_of(value), self._state_of(id(value))
        if state is None:
            return value
        if isinstance(kind, frames.Frame):
            return frames.former(value, state, self.former)
        if isinstance(kind, frames.Index):
            return value.set_names(list(state[1:]))
        if isinstance(kind, frames.Polars):
            return state
        if isinstance(kind, tensors.Tensor):
            return state.data
        if type(kind) is arrays.Array:
            return self._array(value, state)
        if isinstance(kind, Instance) and isinstance(kind.inner, arrays.Array):
            data, mask = self._array(arrays.plain(value), state[0]), kind.fields(state).get("_mask")
            return (
                data.view(type(value)) if mask is None else sys.modules["numpy"].ma.array(data, mask=self.former(mask))
            )
        if isinstance(kind, Instance) and isinstance(kind.inner, frames.Backed):
            return type(value)._simple_new(self.former(state[0][0]), dtype=state[0][1])
        if isinstance(kind, Instance) and hasattr(type(value), "_from_sequence"):
            twin = object.__new__(type(value))
            vars(twin).update({name: self.former(item) for name, item in kind.fields(state).items()})
            return twin
        raise NotKept

    def _array(self, value: Any, state: arrays.ArrayState) -> Any:
        owner = state if state.owner is None else arrays.state_in(self._state_of(id(state.owner)))
        if owner and arrays.has_former(state.layout, owner):
            return arrays.former(state.layout, owner)
        if owner is None and state.layout == arrays.Layout.of(arrays.plain(value)):
            return value
        raise NotKept
