"""The base of everything that is sent to the view or saved."""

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

    @classmethod
    def blank(cls) -> Self:
        """With its defaults. A process's first validation has pydantic search every package for plug-ins."""
        return cls.model_construct()


def new_id() -> str:
    return uuid4().hex[:16]
