"""An agent that is written in JavaScript may end a chunk between the two UTF-16 halves of a character."""

import json
import re
from typing import Any

from ...conversation.texts import encodable
from ...limits import keep_latest
from .. import pick

_ESCAPED_HALF = re.compile(r"\\u[dD][89a-fA-F]")
_STREAMS = 100

type Place = tuple[str, ...]


class Halves:
    """Holds a first half back for the next text in the same place. Alone it could be neither sent on nor saved."""

    def __init__(self) -> None:
        self._held: dict[Place, str] = {}

    def parse(self, line: str) -> Any:
        message = json.loads(line)
        if not _ESCAPED_HALF.search(line):
            return message
        params = pick.dig(message, "params")
        update = (pick.text(params, "update", key) for key in ("sessionUpdate", "toolCallId"))
        return self._whole(message, (pick.text(params, "sessionId"), *update))

    def _whole(self, value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {encodable(key): self._whole(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._whole(item, place) for item in value]
        if not isinstance(value, str) or not value:
            return value
        if (first := self._held.pop(place, "")) and "\udc00" <= value[0] <= "\udfff":
            value = (first + value[0]).encode("utf-16", "surrogatepass").decode("utf-16") + value[1:]
        if "\ud800" <= value[-1] <= "\udbff":
            keep_latest(self._held, place, value[-1], _STREAMS)
            value = value[:-1]
        return encodable(value)
