"""Makes up a value that fits an ordinary JSON Schema. A pattern or a validator is beyond it."""

import math
from typing import Any

from .rpc import Json

_FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "duration": "PT1S",
    "email": "simulated@example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "00:00:00",
    "uri": "https://example.com/simulated",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "uuid4": "00000000-0000-4000-8000-000000000000",
}


def sample(root: Json) -> Any:
    def of(schema: Json, within: tuple[str, ...], nth: int = 0) -> Any:
        """`within` has the definitions that lead here. `nth` keeps the items of a set apart."""
        if name := schema.get("$ref", "").rpartition("/")[2]:
            if name in within:
                raise RecursionError
            return of(root["$defs"][name], (*within, name), nth)
        if choices := [schema["const"]] if "const" in schema else schema.get("enum") or schema.get("examples"):
            return choices[nth % len(choices)]
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            for branch in branches[:-1]:
                for value in unless_endless(branch, within, nth):
                    return value
            return of(branches[-1], within, nth)
        match schema.get("type"):
            case "object":
                return mapping(schema, within, nth)
            case "array":
                return items(schema, within)
            case "integer" | "number":
                return _number(schema, nth)
            case "boolean":
                return nth % 2 == 0
            case "null":
                return None
        return _text(schema, nth)

    def unless_endless(schema: Json, within: tuple[str, ...], nth: int) -> list[Any]:
        try:
            return [of(schema, within, nth)]
        except RecursionError:
            return []

    def mapping(schema: Json, within: tuple[str, ...], nth: int) -> Json:
        if isinstance(values := schema.get("additionalProperties"), dict) and "properties" not in schema:
            key = of(schema.get("propertyNames", {}), within)
            return dict(zip([key], unless_endless(values, within, nth), strict=False))
        return {name: of(schema["properties"][name], within, nth) for name in schema.get("required", [])}

    def items(schema: Json, within: tuple[str, ...]) -> list[Any]:
        if "prefixItems" in schema:
            return [of(item, within) for item in schema["prefixItems"]]
        count = min(max(2, schema.get("minItems", 0)), schema.get("maxItems", math.inf))
        return [value for nth in range(count) for value in unless_endless(schema.get("items", {}), within, nth)]

    return of(root, ())


def _number(schema: Json, nth: int) -> float:
    low = max(schema.get(bound, -math.inf) for bound in ("minimum", "exclusiveMinimum"))
    high = min(schema.get(bound, math.inf) for bound in ("maximum", "exclusiveMaximum"))
    step = schema.get("multipleOf", 1)
    near = round(min(max(0, low), high) / step)
    for steps in (near + 1 + nth, near, near - 1):
        value: float = steps * step
        if low <= value <= high and value not in (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum")):
            return value
    return float(low + high) / 2


def _text(schema: Json, nth: int) -> str:
    text = f"simulated {nth + 1}" if nth else "simulated"
    return (
        _FORMATS.get(schema.get("format", "")) or text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
    )
