"""Prints the JSON schema of everything on the wire. types.mjs turns it into src/wire.ts."""

import json
from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from notebook_chat.room.handlers import HANDLERS
from notebook_chat.wire.calls import AnyCall
from notebook_chat.wire.envelope import Envelope, Event


class Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def reference(shape: Any) -> dict[str, str]:
    return {"$ref": f"#/$defs/{shape.__name__}"} if shape else {"type": "null"}


def table(title: str, shapes: dict[str, Any]) -> dict[str, Any]:
    properties = {name: reference(shape) for name, shape in shapes.items()}
    return {"title": title, "type": "object", "properties": properties, "required": list(properties)}


commands = {name: shape for name, (shape, _) in HANDLERS.items()}
results = {name: handler.__annotations__["return"] for name, (_, handler) in HANDLERS.items()}
calls = {call.model_fields["type"].default: call for call in get_args(AnyCall)}
answers = {name: call.Result for name, call in calls.items()}
shapes = {Envelope, *get_args(Event), *commands.values(), *filter(None, results.values()), *answers.values()}
ordered = sorted(shapes, key=lambda shape: shape.__name__)
_, schema = models_json_schema([(shape, "serialization") for shape in ordered], schema_generator=Untitled)
schema["$defs"] |= {
    "Commands": table("Commands", commands),
    "Results": table("Results", results),
    "Calls": table("Calls", calls),
    "Answers": table("Answers", answers),
    "KernelEvent": {"title": "KernelEvent", "anyOf": [reference(event) for event in get_args(Event)]},
}
print(json.dumps({"title": "Wire", **schema}))
