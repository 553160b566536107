"""Describes a user's type to an agent."""

import inspect
from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin

from pydantic import PydanticInvalidForJsonSchema, PydanticSchemaGenerationError, PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import PydanticOmit, core_schema

from .. import upgrades
from ..conversation.json_answer import KINDS, Wanted
from ..errors import Refusal

# Under these, a user's validator may turn JSON into anything. A definition may be used under one.
_CONVERTING = ("function-before", "function-wrap", "function-plain", "definitions")
_KIND_OF = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
_CONVERT = "Say how to make one from JSON, as in Annotated[pd.DataFrame, pydantic.PlainValidator(pd.DataFrame)]."


class _Schema(GenerateJsonSchema):
    _converters = 0

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        converts = schema["type"] in _CONVERTING or schema.get("custom_init", False)
        self._converters += converts
        try:
            return super().generate_inner(schema)
        finally:
            self._converters -= converts

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        if self._converters:
            return {"description": _made_into(schema["cls"])} if "cls" in schema else {}
        raise PydanticInvalidForJsonSchema(name_of(schema["cls"]) if "cls" in schema else f"a {schema['type']}")

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A default is a value from the kernel, and may be a key. The agent needs only to know that there is one."""
        try:
            return self.generate_inner(schema["schema"])
        except PydanticInvalidForJsonSchema:
            raise PydanticOmit from None

    def generator_schema(self, schema: core_schema.GeneratorSchema) -> JsonSchemaValue:
        raise Refusal(
            "returns cannot hold an Iterable or a Generator: pydantic checks their items only as they are read, "
            "too late to send a wrong answer back. Use a list."
        )

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # it would only repeat the field's name


@upgrades.explained()
def describe(returns: Any) -> tuple[TypeAdapter[Any], JsonSchemaValue]:
    """Refuses a type that no answer could fit."""
    # pydantic would take a dict for a schema of its own, and a function for something to call.
    is_type = returns is None or inspect.isclass(returns) or get_origin(returns)
    if not (is_type or type(returns).__module__ in ("typing", "typing_extensions")):
        given = type(returns).__name__
        raise Refusal(f"returns must be a type, such as int, list[str] or a pydantic model, not a {given} object.")
    name = name_of(returns)
    try:
        adapter = _adapter(returns)
        schema = adapter.json_schema(schema_generator=_Schema)
    except PydanticInvalidForJsonSchema as error:
        raise Refusal(f"No answer can fit returns={name}: JSON cannot hold {error.message}. {_CONVERT}") from None
    except PydanticSchemaGenerationError:
        raise Refusal(
            f"pydantic cannot validate returns={name}, as it has no schema for a class in it. {_CONVERT}"
        ) from None
    except PydanticUserError as error:
        raise Refusal(f"pydantic cannot validate returns={name}. {error.message}") from None
    return adapter, schema or {"description": _made_into(returns)}


def _adapter(returns: Any) -> TypeAdapter[Any]:
    try:
        return TypeAdapter(returns)
    except PydanticSchemaGenerationError:
        if inspect.isclass(returns):  # one with fields has its own config
            raise
        return TypeAdapter(returns, config={"arbitrary_types_allowed": True})


def _made_into(returns: Any) -> str:
    return f"JSON from which to make a Python {name_of(returns)}"


def name_of(returns: Any) -> str:
    """Without what `Annotated` adds, whose repr could hold anything."""
    origin, arguments = get_origin(returns), get_args(returns)
    if origin is Annotated:
        return name_of(arguments[0])
    if origin:
        names, outer = map(name_of, arguments), name_of(origin)
        return " | ".join(names) if outer in ("Union", "UnionType") else f"{outer}[{', '.join(names)}]"
    if returns is None or returns is type(None):
        return "None"
    return getattr(returns, "__name__", None) or ("..." if returns is ... else repr(returns))


def wanted_by(schema: JsonSchemaValue) -> Wanted:
    kinds, words = set[str](), set[str]()
    branches = list(_branches(schema, schema.get("$defs", {}), set()))
    for branch in branches:
        if choices := [branch["const"]] if "const" in branch else branch.get("enum"):
            kinds |= {_KIND_OF.get(type(choice), "number") for choice in choices}
            words |= {choice for choice in choices if isinstance(choice, str)}
        else:
            named = branch.get("type", KINDS)
            kinds |= {kind.replace("integer", "number") for kind in ([named] if isinstance(named, str) else named)}
    objects = [branch for branch in branches if branch.get("type", "object") == "object"]
    is_open = any("properties" not in branch or branch.get("additionalProperties") for branch in objects)
    fields = [] if is_open else [name for branch in objects for name in branch["properties"]]
    return Wanted(frozenset(kinds), frozenset(words), frozenset(fields), all("format" in each for each in branches))


def _branches(schema: JsonSchemaValue, definitions: JsonSchemaValue, seen: set[str]) -> Iterator[JsonSchemaValue]:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in seen:
            seen.add(name)
            yield from _branches(definitions.get(name, {}), definitions, seen)
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from _branches(choice, definitions, seen)
    else:
        yield schema
