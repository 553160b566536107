"""Turns an agent's elicitation request into a form, or a link to open."""

from typing import Any

from pydantic import AnyHttpUrl, ValidationError

from ...conversation.parts import FieldOption, FormField, Question
from ...limits import shorten
from .. import pick
from ..interface import SignInLink
from ..pick import Json

_BOUNDS = {
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "text": ("minLength", "maxLength"),
    "multiselect": ("minItems", "maxItems"),
}
_FORMATS = ("email", "uri", "date", "date-time")


def question(request: Json) -> Question:
    schema = request.get("requestedSchema")
    properties, required = pick.dig(schema, "properties"), pick.dig(schema, "required")
    fields = [
        _field(name, schema, isinstance(required, list) and name in required)
        for name, schema in (properties.items() if isinstance(properties, dict) else ())
    ]
    said = (pick.text(request, "message"), pick.text(schema, "title"), pick.text(schema, "description"))
    return Question(message="\n".join(dict.fromkeys(filter(None, said))), fields=fields)


def link(request: Json) -> SignInLink | None:
    """None unless it is a web address. That is parsed as a browser would, so the host shown is the host reached."""
    try:
        url = AnyHttpUrl(pick.text(request, "url"))
    except ValidationError:
        return None
    message = shorten(pick.text(request, "message"), 2000)
    return SignInLink(pick.text(request, "elicitationId"), message, str(url), url.host or "")


def _field(name: str, schema: Any, required: bool) -> FormField:
    kind = pick.text(schema, "type")
    options = _options(pick.dig(schema, "items") if kind == "array" else schema)
    if options:
        kind = "multiselect" if kind == "array" else "select"
    elif kind not in ("number", "integer", "boolean"):
        kind = "text"
    least, most = (pick.dig(schema, key) for key in _BOUNDS.get(kind, ("", "")))
    return FormField.model_validate(
        {
            "name": name,
            "label": pick.text(schema, "title") or name,
            "description": pick.text(schema, "description"),
            "kind": kind,
            "options": options,
            "required": required,
            "default": pick.dig(schema, "default"),
            "minimum": least,
            "maximum": most,
            "format": pick.text(schema, "format") if pick.text(schema, "format") in _FORMATS else None,
            "pattern": pick.text(schema, "pattern") or None,
        }
    )


def _options(schema: Any) -> list[FieldOption]:
    if isinstance(values := pick.dig(schema, "enum"), list):
        return [FieldOption(value=str(value), label=str(value)) for value in values]
    return [
        FieldOption(
            value=pick.text(option, "const"),
            label=pick.text(option, "title") or pick.text(option, "const"),
            description=pick.text(option, "description"),
        )
        for option in pick.objects(schema, "oneOf") + pick.objects(schema, "anyOf")
    ]
