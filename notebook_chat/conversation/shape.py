"""The base of everything that is sent to the view or saved."""

from uuid import uuid4

from pydantic import BaseModel, ConfigDict


class Shape(BaseModel):
    model_config = ConfigDict(
        defer_build=True,  # keeps the import quick
        allow_inf_nan=False,
        protected_namespaces=(),
        json_schema_serialization_defaults_required=True,
    )


def new_id() -> str:
    return uuid4().hex[:16]
