"""A run's outputs, built from the kernel's messages as a notebook builds a cell's. Its size is bounded."""

import threading
from typing import Any

from ...conversation.screen import Screen
from . import widgets

Json = dict[str, Any]

_MOST_CHARS = 5_000_000


class OutputList:
    """For any thread."""

    def __init__(self, most: int) -> None:
        self._changes = 0
        self._most, self._left_out = most, 0
        self._gap = most  # where outputs were left out
        self._outputs: list[Json] = []  # in the notebook's format, but with a stream's text as a Screen
        self._screens: dict[str, Screen] = {}  # the newest of each stream
        self._last_written: Screen | None = None
        self._clear_next = False
        self._lock = threading.RLock()

    @property
    def version(self) -> object:
        """Differs when `as_json()` may."""
        with self._lock:
            shown = [widgets.with_last_state(output) for output in self._outputs if widgets.is_one(output)]
            return self._changes, shown

    @property
    def ends_in_error(self) -> bool:
        return any(output["output_type"] == "error" for output in self._outputs[-1:])

    def as_json(self) -> list[Json]:
        with self._lock:
            outputs = [
                output | {"text": str(output["text"])} if "text" in output else widgets.with_last_state(output)
                for output in self._outputs
            ]
            if self._left_out:
                note = f"… {self._left_out:,} outputs were not kept. Show fewer at a time …\n"
                outputs.insert(self._gap, {"output_type": "stream", "name": "stdout", "text": note})
        shown = [output for output in outputs if not widgets.shows_nothing(output)]
        return [{key: value for key, value in output.items() if key != "transient"} for output in shown]

    def take(self, kind: str, content: Json) -> None:
        """One message, of any type."""
        with self._lock:
            if kind == "stream":
                self.write(content["name"], content["text"])
            elif kind == "clear_output":
                self._clear_next = True
                if not content.get("wait"):
                    self._clear_if_due()
            elif kind in ("display_data", "execute_result", "error"):
                self._update(content)
                self._clear_if_due()
                self._add({"output_type": kind, **content})
            elif kind == "update_display_data":
                self._update(content)

    def write(self, name: str, text: str) -> None:
        if not text:
            return
        with self._lock:
            self._clear_if_due()
            if (screen := self._screens.get(name)) is None or not self._goes_on(screen):
                screen = self._screens[name] = Screen()
                self._add({"output_type": "stream", "name": name, "text": screen})
            screen.write(text)
            self._last_written = screen
            self._changes += 1

    def _update(self, content: Json) -> None:
        """Every output with the same display id takes the new content."""
        wanted = (content.get("transient") or {}).get("display_id")
        for output in self._outputs if wanted else ():
            if (output.get("transient") or {}).get("display_id") == wanted:
                output.update(data=content["data"], metadata=content["metadata"])
                self._changes += 1

    def _size(self) -> int:
        """Of the text that the card is sent. It has a limit of its own for images."""
        texts = (text for output in self._outputs for mime, text in output.get("data", {}).items() if "text/" in mime)
        return sum(len(str(text)) for text in texts) + sum(out["text"].size for out in self._outputs if "text" in out)

    def _goes_on(self, screen: Screen) -> bool:
        if screen is self._last_written or self._outputs[-1].get("text") is screen:
            return True
        # Where printing and logging take turns for long, their order is given up before any line is.
        crowded = len(self._outputs) > self._most // 2 and all("text" in output for output in self._outputs[-2:])
        return crowded or screen.is_redrawing

    def _add(self, output: Json) -> None:
        self._outputs.append(output)
        self._last_written = None
        while len(self._outputs) > 2 and (len(self._outputs) > self._most or self._size() > _MOST_CHARS):
            self._gap = min(self._gap, len(self._outputs) // 2)
            gone = self._outputs.pop(self._gap)
            self._screens = {name: screen for name, screen in self._screens.items() if screen is not gone.get("text")}
            self._left_out += 1
        self._changes += 1

    def _clear_if_due(self) -> None:
        if self._clear_next:
            self._outputs, self._screens, self._clear_next = [], {}, False
            self._left_out, self._gap = 0, self._most
            self._changes += 1
