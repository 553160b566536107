"""The few operations that matching and counting are made of."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..clock import Clock, TooMuch

# Each is the library's own kind of array.
type Column = Any
type Mask = Any
type Positions = Any
type Keys = Any  # unsigned 64-bit integers

MIXER = 0x9E3779B97F4A7C15  # odd, so multiplying by it loses nothing

_UNPACKED_BYTES = 8 << 20  # they take several times that as Python objects


@dataclass
class Table:
    height: int
    names: Sequence[Any]
    columns: Sequence[Column]
    is_column: bool = False
    index: Any = None  # only pandas has one
    levels: Sequence[Column] = ()
    level_names: Sequence[Any] = ()
    is_numbered: bool = True  # its rows have no labels but their positions
    notes: dict[str, Any] = field(default_factory=dict)  # all else that can differ, by what to call it


class Library(ABC):
    errors: tuple[type[BaseException], ...] = (Exception,)
    most_rows = 4_200_000  # to pair by keys, in both tables together
    piece = 1 << 16  # rows to compare at once, which stay in the processor's cache

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    @abstractmethod
    def table(self, value: Any) -> Table: ...

    @abstractmethod
    def to_arrow(self, column: Column) -> Any: ...

    def dtype(self, column: Column) -> Any:
        return column.dtype

    def size(self, column: Column) -> int:
        """In bytes, if its cells can be large."""
        return 0

    def unpackable(self, column: Column) -> Column:
        """The column, unless it is too large to turn into Python objects."""
        if self.size(column) > _UNPACKED_BYTES:
            raise TooMuch
        return column

    def same_type(self, old: Column, new: Column) -> bool:
        return bool(self.dtype(old) == self.dtype(new))

    def share_values(self, old: Column, new: Column) -> bool:
        """True only if they are known to be the same memory, without reading it."""
        return old is new

    def are_equal(self, old: Column, new: Column) -> bool:
        """True only if nothing differs, where there is a quicker way to tell than by `differences`."""
        return False

    def share_index(self, old: Table, new: Table) -> bool:
        """True only if the rows are known to have stayed in their places."""
        return False

    def locate_labels(self, old: Table, new: Table) -> Positions | None:
        """Where each new row was, if all were there once and there is a quicker way to tell than by keys."""
        return None

    def cut(self, column: Column, start: int, stop: int) -> Column:
        return column[start:stop]

    @abstractmethod
    def take(self, column: Column, positions: Positions | list[int]) -> Column: ...

    @abstractmethod
    def items(self, column: Column) -> list[Any]:
        """For showing."""

    @abstractmethod
    def differences(self, old: Column, new: Column) -> Mask:
        """NaN equals NaN, a missing value equals a missing value, and 1 equals 1.0."""

    @abstractmethod
    def missing(self, column: Column) -> Mask | None:
        """Null or NaN. None may stand for a mask with nothing set."""

    @abstractmethod
    def count(self, mask: Mask) -> int: ...

    def both(self, one: Mask, other: Mask) -> Mask:
        return one & other

    @abstractmethod
    def where(self, mask: Mask) -> Positions: ...

    @abstractmethod
    def integers(self, positions: Positions) -> list[int]: ...

    @abstractmethod
    def others(self, positions: Positions, height: int) -> Positions:
        """The rest of the positions below `height`, in order."""

    @abstractmethod
    def merge(
        self, one: tuple[Positions, Positions], other: tuple[Positions, Positions]
    ) -> tuple[Positions, Positions]:
        """Two sets of pairs as one, in the order of their second halves."""

    @abstractmethod
    def is_rising(self, positions: Positions) -> bool: ...

    @abstractmethod
    def keys(self, old: Column, new: Column) -> tuple[Keys, Keys]:
        """Equal for equal values, and but for rare accidents only for those."""

    @abstractmethod
    def mix(self, one: Keys, other: Keys) -> Keys:
        """A key for each pair of keys."""

    @abstractmethod
    def distinct(self, keys: Keys) -> Keys: ...

    @abstractmethod
    def occurrences(self, keys: Keys) -> Keys:
        """How many times each has come before."""

    @abstractmethod
    def singles(self, keys: Keys) -> Mask:
        """Those that occur once."""

    @abstractmethod
    def find(self, among: Keys, wanted: Keys) -> tuple[Positions, Positions]:
        """The positions in each of those that are in both, in the order of `wanted`. `among` has no repeats."""
