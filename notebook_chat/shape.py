"""The base of everything that is sent to the view or saved."""

import math
import time
from typing import Self
from uuid import uuid4

from pydantic import BaseModel, ConfigDict


class Shape(BaseModel):
    model_config = ConfigDict(
        defer_build=True,  # keeps the import quick
        allow_inf_nan=False,
        protected_namespaces=(),
        json_schema_serialization_defaults_required=True,
    )


class Frozen(Shape):
    """A value: a change makes a new one."""

    model_config = ConfigDict(frozen=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def later_than(moment: float) -> float:
    """The time now, unless the clock is behind `moment`. Stamps that are made so keep their order."""
    return max(time.time(), math.nextafter(moment + 1e-6, math.inf))


def new_id() -> str:
    return uuid4().hex[:16]
