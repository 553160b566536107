"""The states of objects with attributes: instances, and the person's own classes and functions."""

import contextlib
import functools
import re
import sys
from collections.abc import Sequence
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from ...kernel import modules
from .kinds import PLAIN, Contents, Kind, alike, all_alike, token

# What libraries fill in when an object is merely used.
_LAZY = re.compile(r"_\w*cache\w*|_has_(sorted_indices|canonical_format)|_fill_value|_freq|diagn")
_UNSET = object()


def is_own(module_name: Any) -> bool:
    """Whether the person wrote that module, as opposed to having installed it."""
    if module_name == "__main__" or not isinstance(module_name, str):
        return True
    module = sys.modules.get(module_name)
    return module is None or modules.is_own_file(vars(module).get("__file__") or "")


class Instance(Kind):
    """Its state is `inner`'s, its class, the names of its attributes, and their values."""

    def __init__(self, kind: type, inner: Kind | None) -> None:
        members = [(name, member) for owner in kind.__mro__ for name, member in vars(owner).items()]
        self.inner, self.is_own = inner or Kind(), is_own(kind.__module__)
        self.order, self.is_costly, self.word = self.inner.order, self.inner.is_costly, self.inner.word
        descriptors = (GetSetDescriptorType, MemberDescriptorType)
        self._dict = next((m for name, m in members if name == "__dict__" and type(m) in descriptors), None)
        self._slots = {
            name: member
            for name, member in reversed(members)
            if type(member) is MemberDescriptorType and "__slots__" in vars(member.__objclass__)
        }
        self._cached = {  # and whether the person wrote it
            name: is_own(owner.__module__)
            for owner in reversed(kind.__mro__)
            for name, member in vars(owner).items()
            if issubclass(type(member), functools.cached_property)
        }
        self._is_lazy = functools.cache(self._decide_lazy)

    def _decide_lazy(self, name: Any) -> bool:
        if name in self._cached:
            return not self._cached[name]
        return not self.is_own and type(name) is str and bool(_LAZY.fullmatch(name))

    def read(self, value: Any) -> Any:
        fields = self._dict.__get__(value) if self._dict else {}
        if self._slots:
            fields = dict(fields)
            for name, slot in self._slots.items():
                with contextlib.suppress(AttributeError):  # never set
                    fields[name] = slot.__get__(value)
        return (self.inner.read(value), type(value), *dict.keys(fields), *dict.values(fields))

    def secure(self, value: Any, state: Any, copy: bool) -> None:
        self.inner.secure(value, state[0], copy)

    def drop_copy(self, state: Any) -> None:
        self.inner.drop_copy(state[0])

    def copy_size(self, state: Any) -> int:
        return self.inner.copy_size(state[0])

    def fields(self, state: Any, *, lazy: bool = False) -> dict[Any, Any]:
        middle = len(state) // 2 + 1
        pairs = zip(state[2:middle], state[middle:], strict=True)
        if lazy or (self.is_own and not self._cached):
            return dict(pairs)
        return {name: item for name, item in pairs if not self._is_lazy(name)}

    def held(self, state: Any) -> Sequence[Any]:
        inside = self.inner.held(state[0])
        return (*inside, *self.fields(state).values())

    def same(self, old: Any, new: Any) -> bool:
        if not self.inner.same(old[0], new[0]):
            return False
        if all_alike(old[1:], new[1:]):
            return True
        these, those = self.fields(old), self.fields(new)
        return old[1] is new[1] and all(
            self._is_as_good(name, these.get(name, _UNSET), those.get(name, _UNSET)) for name in these | those
        )

    def _is_as_good(self, name: Any, old: Any, new: Any) -> bool:
        """A library may note a private figure, or begin a private container, when it is first asked for."""
        if old is _UNSET and name in self._cached:
            return True
        is_noted = old is _UNSET and type(new) in PLAIN
        is_begun = old is None and type(new) in (dict, list) and not new
        return alike(old, new) or ((is_noted or is_begun) and not self.is_own and str(name).startswith("_"))

    def mark(self, state: Any) -> Any:
        return self.inner.mark(state[0]), [(token(name), token(item)) for name, item in self.fields(state).items()]

    def write(self, value: Any, state: Any) -> None:
        if type(value) is not state[1]:
            object.__setattr__(value, "__class__", state[1])
        self.inner.write(value, state[0])
        fields = self.fields(state, lazy=True)
        for name, slot in self._slots.items():
            if name in fields:
                slot.__set__(value, fields.pop(name))
            else:
                with contextlib.suppress(AttributeError):
                    slot.__delete__(value)
        if self._dict and (own := self._dict.__get__(value)) is not value:  # some dictionaries are their own
            dict.clear(own)
            dict.update(own, fields)

    def size(self, state: Any) -> int:
        return self.inner.size(state[0]) + 16 * len(state)

    def obstacle(self, old: Any, new: Any) -> str:
        return self.inner.obstacle(old[0], new[0])

    def is_unsure(self, state: Any) -> bool:
        return self.inner.is_unsure(state[0])

    def is_beyond_undo(self, state: Any) -> bool:
        return self.inner.is_beyond_undo(state[0])

    def contents(self, state: Any) -> Contents:
        fields = self.fields(state)
        return self.inner.contents(state[0]) or Contents("fields", [*fields.values()], [*fields])


class Class(Kind):
    """Its state is its bases, the names of its attributes, and their values. A library's has none."""

    def read(self, value: Any) -> Any:
        if not is_own(type.__getattribute__(value, "__module__")):
            return ()
        members = {name: item for name, item in vars(value).items() if _is_chosen(name, item)}
        return (value.__bases__, *members, *members.values())

    def write(self, value: Any, state: Any) -> None:
        now, wanted = (dict(zip(c.keys, c.values, strict=True)) for c in map(self.contents, (self.read(value), state)))
        for name in now.keys() - wanted.keys():
            type.__delattr__(value, name)
        for name, item in wanted.items():
            if name not in now or now[name] is not item:
                type.__setattr__(value, name, item)

    def contents(self, state: Any) -> Contents:
        middle = len(state) // 2 + 1
        return Contents("fields", state[middle:], state[1:middle])


def _is_chosen(name: str, item: Any) -> bool:
    """Python and libraries note things on a class as they use it."""
    is_method = type(item) is FunctionType and not name.startswith("__annotate")
    return is_method or not name.startswith(("__", "_abc_"))


class Function(Kind):
    def read(self, value: Any) -> Any:
        if not is_own(value.__globals__.get("__name__")):
            return (vars(value).get("__wrapped__"),)
        return (value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), *(value.__closure__ or ()))

    def write(self, value: Any, state: Any) -> None:
        if len(state) > 1:
            value.__code__, value.__defaults__, value.__kwdefaults__, value.__dict__ = state[:4]


class ClosureCell(Kind):
    def read(self, value: Any) -> Any:
        try:
            return (value.cell_contents,)
        except ValueError:  # empty
            return ()

    def write(self, value: Any, state: Any) -> None:
        if state:
            value.cell_contents = state[0]
        elif self.read(value):
            del value.cell_contents
