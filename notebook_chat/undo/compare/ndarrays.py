"""Compares NumPy arrays of one shape, element by element. Arrays and pandas' columns both come here."""

import sys
from typing import Any

from . import objects
from .clock import Clock

NUMBERS = "biufc"


def share_values(one: Any, other: Any) -> bool:
    """Whether both view the same memory in the same way."""
    if (one.shape, one.strides, one.dtype) != (other.shape, other.strides, other.dtype):
        return False
    return bool(one.__array_interface__["data"][0] == other.__array_interface__["data"][0])


def missing(array: Any) -> Any:
    """A mask, or None where nothing is missing."""
    numpy, kind = sys.modules["numpy"], array.dtype.kind
    if kind in "fcmM":
        # The maximum of floats is NaN if any is, and is quicker to find than a mask.
        mask = None if kind == "f" and not numpy.isnan(array.max(initial=0)) else numpy.isnan(array)
    elif kind == "O" or hasattr(array.dtype, "na_object"):
        mask = numpy.fromiter(map(objects.is_missing, array.ravel().tolist()), bool, array.size).reshape(array.shape)
    else:
        mask = None
    return mask if mask is not None and mask.any() else None


def differences(old: Any, new: Any, clock: Clock, *, strict: bool = True) -> Any:
    """A mask. NaN equals NaN, and 1 equals 1.0."""
    numpy, kinds = sys.modules["numpy"], {old.dtype.kind, new.dtype.kind}
    if old.dtype.names and old.dtype.names == new.dtype.names:
        mask = numpy.zeros(old.shape, bool)
        for name in old.dtype.names:
            same_shape = old[name].shape == new[name].shape
            field = differences(old[name], new[name], clock) if same_shape else numpy.ones(old.shape, bool)
            mask |= field.any(axis=tuple(range(old.ndim, field.ndim)))
        return mask
    if kinds <= set(NUMBERS) or kinds in ({"m"}, {"M"}):
        return _number_differences(old, new)
    has_gaps = hasattr(old.dtype, "na_object") or hasattr(new.dtype, "na_object")
    if (kinds <= set("UT") and not has_gaps) or kinds == {"S"} or (kinds == {"V"} and old.dtype == new.dtype):
        return old != new
    strict = strict and old.dtype == new.dtype
    these, those = old.astype(object, copy=False).ravel(), new.astype(object, copy=False).ravel()
    mask = numpy.frombuffer(these.tobytes(), numpy.uintp) != numpy.frombuffer(those.tobytes(), numpy.uintp)
    these, those = these[mask], those[mask]  # those that are not the very same object
    if {*map(type, these), *map(type, those)} <= {str}:
        mask[mask] = these != those
    else:
        mask[mask] = objects.differences(these, those, clock, strict=strict)
    return mask.reshape(old.shape)


def _number_differences(old: Any, new: Any) -> Any:
    mask = old != new
    if old.dtype.kind in "fcmM" and mask.any() and (absent := missing(old)) is not None:
        mask &= ~(absent & (new != new))
    for whole, real in ((old, new), (new, old)):
        if whole.dtype.kind in "iu" and whole.itemsize == 8 and real.dtype.kind == "f":
            with sys.modules["numpy"].errstate(invalid="ignore"):
                mask |= real.astype(whole.dtype) != whole  # as floats, large integers look equal to their neighbours
    return mask
