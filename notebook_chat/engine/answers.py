"""Checks a person's answer against the field of an agent's form."""

import re
from collections.abc import Callable
from datetime import date, datetime

from ..conversation.parts import Answer, FormField
from ..errors import Refusal


def _matching(pattern: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(text)
        return text

    return check


# Each gives the text as the format spells it.
_FORMATS: dict[str, tuple[str, Callable[[str], str]]] = {
    "email": ("an email address", _matching(r"[^@\s]+@[^@\s]+")),
    "uri": ("an address, such as https://example.org", _matching(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")),
    "date": ("a date, such as 2030-01-31", lambda text: date.fromisoformat(text).isoformat()),
    "date-time": ("a date and a time", lambda text: datetime.fromisoformat(text).astimezone().isoformat()),
}


def checked(field: FormField, value: Answer | None) -> Answer | None:
    if value is None or value in ("", []):
        if field.required:
            raise Refusal(f"{field.label} is required.")
        return None
    values = [option.value for option in field.options]
    match field.kind:
        case "number" | "integer":
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise Refusal(f"{field.label} must be a number.")
            if field.kind == "integer" and value != int(value):
                raise Refusal(f"{field.label} must be a whole number.")
            _check_bounds(field, value, "must be {}")
            return int(value) if field.kind == "integer" else value
        case "select" if value in values:
            return value
        case "multiselect" if isinstance(value, list) and set(value) <= set(values):
            _check_bounds(field, len(set(value)), "must have {} chosen")
            return value
        case "boolean" if isinstance(value, bool):
            return value
        case "text" if isinstance(value, str):
            _check_bounds(field, len(value), "must have {} characters")
            return _formatted(field, value)
    raise Refusal(f"{field.label} has a value that the form does not offer.")


def _check_bounds(field: FormField, amount: float, words: str) -> None:
    if field.minimum is not None and amount < field.minimum:
        raise Refusal(f"{field.label} {words.format(f'at least {field.minimum:g}')}.")
    if field.maximum is not None and amount > field.maximum:
        raise Refusal(f"{field.label} {words.format(f'at most {field.maximum:g}')}.")


def _formatted(field: FormField, text: str) -> str:
    if field.format is None:
        return text
    words, spell = _FORMATS[field.format]
    try:
        return spell(text.strip())
    except (ValueError, OverflowError):
        raise Refusal(f"{field.label} must be {words}.") from None
