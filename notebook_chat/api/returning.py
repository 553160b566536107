"""Checks answers against a user's `returns` type. Its validators are the user's code."""

import json
import textwrap
import traceback
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from ..conversation import json_answer
from ..conversation.messages import Message
from ..conversation.texts import encodable
from ..hosts import callbacks
from ..limits import shorten
from ..room.typed_answers import AnswerType, Fit, Misfit
from .answer_schema import describe, name_of, wanted_by

_LISTED_ERRORS = 20
_ERROR_CHARS = 1000
_NAME_CHARS = 100

if TYPE_CHECKING:

    class Typed[T](Message):
        """For type checkers alone: the reply is a plain Message."""

        @property
        def value(self) -> T: ...


class _Unset:
    def __repr__(self) -> str:
        return "..."


UNSET: Any = _Unset()  # None is a type


def answer_type(returns: object, caller: callbacks.Place) -> AnswerType | None:
    if returns is UNSET:
        return None
    adapter, schema = describe(returns)
    shown = encodable(json.dumps(schema, ensure_ascii=False))
    name = textwrap.shorten(name_of(returns), _NAME_CHARS, placeholder=" …")  # a Literal may list hundreds
    check = partial(_check, adapter, shown, wanted_by(schema))
    return AnswerType(name, shown, lambda said: caller.run(lambda: check(said)))


def _check(adapter: TypeAdapter[Any], schema: str, wanted: json_answer.Wanted, said: json_answer.Said) -> Fit | Misfit:
    try:
        answer = json_answer.find(said, wanted)
        with callbacks.no_asking("a validator"):
            value = adapter.validate_json(answer)
        json_answer.check_fields(answer, wanted)
        return Fit(value)
    except json_answer.NoAnswer as error:
        return Misfit(str(error))
    except ValidationError as error:
        errors = error.errors(include_url=False, include_input=False)
        lines = [_line(each, known=answer + schema) for each in errors[:_LISTED_ERRORS]]
        more = [f"… and {len(errors) - len(lines):,} more"] if len(errors) > len(lines) else []
        return Misfit(encodable("\n".join(lines + more)))
    except Exception as error:  # often from an answer of the wrong shape. Its text was not written for the agent
        trace = "".join(traceback.format_exception(error)).rstrip()
        return Misfit(f"A validator could not use the value, and raised {type(error).__name__}.", trace)


def _line(error: ErrorDetails, known: str) -> str:
    """A validator may have put the kernel's data in the answer's place, so only `known` names are repeated."""
    path = ".".join(str(step) if isinstance(step, int) or step in known else "…" for step in error["loc"])
    message = error["msg"]
    if error["type"] == "union_tag_invalid" and (tag := error["ctx"]["tag"]) not in known:
        message = message.replace(tag, "…")
    return shorten(f"{path}: {message}" if path else message, _ERROR_CHARS)
