"""The states of PyTorch's tensors on the CPU. Values belong to the storage, so its views go back with it."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import arrays
from .kinds import Kind, all_alike, size_of

_OFF_THE_CPU = "Only memory on the CPU is read."  # what cannot be read counts as sealed


class TensorState(NamedTuple):
    layout: tuple[Any, ...]
    held: tuple[Any, Any, dict[str, Any]]  # its storage, its gradient, and its attributes
    requires_grad: bool
    data: Any  # laid out as it was
    grad_data: Any


class Tensor(Kind):
    def read(self, value: Any) -> TensorState:
        if not value.is_cpu:
            raise TypeError(_OFF_THE_CPU)
        layout = (tuple(value.shape), value.stride(), value.storage_offset(), str(value.dtype))
        grad = value.grad if value.is_leaf else None
        held = (value.untyped_storage(), grad, vars(value))
        return TensorState(layout, held, value.requires_grad, value.data, None if grad is None else grad.data)

    def held(self, state: TensorState) -> Sequence[Any]:
        return state.held

    def same(self, old: TensorState, new: TensorState) -> bool:
        return (old.layout, old.requires_grad) == (new.layout, new.requires_grad) and all_alike(old.held, new.held)

    def mark(self, state: TensorState) -> Any:
        return state.layout, state.requires_grad, state.grad_data is None

    def write(self, value: Any, state: TensorState) -> None:
        if self.same(state, self.read(value)):
            return
        if value.requires_grad and not state.requires_grad:
            value.requires_grad_(False) if value.is_leaf else value.detach_()
        value.data = state.data
        if value.is_leaf:
            if (grad := state.held[1]) is not None:
                grad.data = state.grad_data  # PyTorch takes only one of the same type and shape
            value.requires_grad, value.grad = state.requires_grad, grad

    def size(self, state: TensorState) -> int:
        return 2 * size_of(())


class Storage(arrays.Array):
    def read(self, value: Any) -> arrays.ArrayState:
        return super().read(_as_array(value))

    def write(self, value: Any, state: arrays.ArrayState) -> None:
        super().write(_as_array(value), state)


def _as_array(storage: Any) -> Any:
    """By its address, since `Tensor.numpy()` forbids for good that the storage be resized."""
    if storage.device.type != "cpu" or (storage.nbytes() and not storage.data_ptr()):
        raise TypeError(_OFF_THE_CPU)
    memory = (ctypes.c_uint8 * storage.nbytes()).from_address(storage.data_ptr()) if storage.nbytes() else b""
    return sys.modules["numpy"].frombuffer(memory, "uint8")
