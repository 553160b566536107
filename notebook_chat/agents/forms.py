"""Turns an agent's elicitation request into a form."""

from typing import Any

from ..conversation.parts import FieldOption, FormField, Question
from . import raw
from .raw import Json


def question(request: Json) -> Question:
    properties = raw.dig(request, "requestedSchema", "properties")
    required = raw.dig(request, "requestedSchema", "required")
    fields = [
        _field(name, schema, isinstance(required, list) and name in required)
        for name, schema in (properties.items() if isinstance(properties, dict) else ())
    ]
    return Question(message=raw.text(request, "message"), fields=fields)


def _field(name: str, schema: Any, required: bool) -> FormField:
    kind = raw.text(schema, "type")
    options = _options(raw.dig(schema, "items") if kind == "array" else schema)
    if options:
        kind = "multiselect" if kind == "array" else "select"
    elif kind not in ("number", "integer", "boolean"):
        kind = "text"
    return FormField.model_validate(
        {
            "name": name,
            "label": raw.text(schema, "title") or name,
            "description": raw.text(schema, "description"),
            "kind": kind,
            "options": options,
            "required": required,
            **{key: raw.dig(schema, key) for key in ("default", "minimum", "maximum")},
        }
    )


def _options(schema: Any) -> list[FieldOption]:
    if isinstance(values := raw.dig(schema, "enum"), list):
        return [FieldOption(value=str(value), label=str(value)) for value in values]
    return [
        FieldOption(value=raw.text(option, "const"), label=raw.text(option, "title") or raw.text(option, "const"))
        for option in raw.objects(schema, "oneOf") + raw.objects(schema, "anyOf")
    ]
