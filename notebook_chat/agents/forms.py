"""Turns an agent's elicitation request into a form."""

from typing import Any

from ..conversation.parts import FieldOption, FormField, Question
from . import raw
from .raw import Json

_BOUNDS = {
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "text": ("minLength", "maxLength"),
    "multiselect": ("minItems", "maxItems"),
}
_FORMATS = ("email", "uri", "date", "date-time")


def question(request: Json) -> Question:
    schema = request.get("requestedSchema")
    properties, required = raw.dig(schema, "properties"), raw.dig(schema, "required")
    fields = [
        _field(name, schema, isinstance(required, list) and name in required)
        for name, schema in (properties.items() if isinstance(properties, dict) else ())
    ]
    said = (raw.text(request, "message"), raw.text(schema, "title"), raw.text(schema, "description"))
    return Question(message="\n".join(dict.fromkeys(filter(None, said))), fields=fields)


def _field(name: str, schema: Any, required: bool) -> FormField:
    kind = raw.text(schema, "type")
    options = _options(raw.dig(schema, "items") if kind == "array" else schema)
    if options:
        kind = "multiselect" if kind == "array" else "select"
    elif kind not in ("number", "integer", "boolean"):
        kind = "text"
    least, most = (raw.dig(schema, key) for key in _BOUNDS.get(kind, ("", "")))
    return FormField.model_validate(
        {
            "name": name,
            "label": raw.text(schema, "title") or name,
            "description": raw.text(schema, "description"),
            "kind": kind,
            "options": options,
            "required": required,
            "default": raw.dig(schema, "default"),
            "minimum": least,
            "maximum": most,
            "format": raw.text(schema, "format") if raw.text(schema, "format") in _FORMATS else None,
            "pattern": raw.text(schema, "pattern") or None,
        }
    )


def _options(schema: Any) -> list[FieldOption]:
    if isinstance(values := raw.dig(schema, "enum"), list):
        return [FieldOption(value=str(value), label=str(value)) for value in values]
    return [
        FieldOption(
            value=raw.text(option, "const"),
            label=raw.text(option, "title") or raw.text(option, "const"),
            description=raw.text(option, "description"),
        )
        for option in raw.objects(schema, "oneOf") + raw.objects(schema, "anyOf")
    ]
