"""Pieces a command's output together from all the ways in which agents send it."""

import re
from collections import Counter

from ...conversation.screen import Screen
from ...conversation.texts import shared_start
from ...limits import TOOL_OUTPUT_CHARS
from .. import pick
from ..pick import Json

_GAP = "… the agent sent only parts of this output …"
_LIMIT = f"A card holds {TOOL_OUTPUT_CHARS:,}: the start and the end"
_MARKS = re.compile(rf"^(?:{_GAP}|… .* {_LIMIT} …)$", re.MULTILINE)
_JOINT_CHARS = 200  # this much in common shows where one piece goes on from another
_RAW_OUTPUTS = ("aggregated_output", "formatted_output", "output", "stdout", "stderr")


def delta(update: Json) -> str:
    """What the update adds to the end."""
    live = pick.dig(update, "_meta", "toolNotification", "params")  # Goose
    pieces = [pick.text(chunk, "output") for chunk in pick.objects(live, "chunks")]
    return pick.text(update, "_meta", "terminal_output_delta", "data") + "".join(pieces)


def exit_code(update: Json) -> int | None:
    places = (("_meta", "terminal_exit", "exit_code"), ("rawOutput", "exit_code"), ("rawOutput", "metadata", "exit"))
    codes = (pick.dig(update, *place) for place in places)
    return next((code for code in codes if type(code) is int and abs(code) < 2**32), None)


def in_raw_output(update: Json) -> list[str]:
    texts = [pick.text(update, "rawOutput"), *(pick.text(update, "rawOutput", key) for key in _RAW_OUTPUTS)]
    return list(filter(None, texts))


class CommandOutput:
    def __init__(self) -> None:
        self._screen = Screen(advice=_LIMIT)
        self._count, self._end = 0, ""  # of all that was written

    def __bool__(self) -> bool:
        return self._count > 0

    def __str__(self) -> str:
        return str(self._screen)

    def write(self, text: str) -> None:
        self._screen.write(text)
        self._count, self._end = self._count + len(text), (self._end + text[-_JOINT_CHARS:])[-_JOINT_CHARS:]

    def merge(self, sent: str) -> None:
        """Take what the agent calls the whole output. It may be only one end, so nothing is given up for it."""
        if sent.endswith(self._end, 0, self._count) and len(sent) >= self._count:
            self.write(sent[self._count :])
            return
        other = CommandOutput()
        other.write(sent)
        old, new = str(self), str(other)
        if _holds(new, old) or _holds(sent, old):
            self._screen, self._count, self._end = other._screen, other._count, other._end
        elif not _holds(old, new):
            self.write(_sequel(old, new))


def _holds(whole: str, part: str) -> bool:
    """Its lines may be in another order, as when errors are listed apart."""
    pieces = [piece.strip() for piece in _MARKS.split(part)]
    lines = Counter(line for piece in pieces for line in piece.splitlines() if line)
    return all(piece in whole for piece in pieces) or lines <= Counter(whole.splitlines())


def _sequel(old: str, new: str) -> str:
    """What to write after `old`, so that it has all of `new`."""
    start = old.rfind(new[:_JOINT_CHARS])
    if start >= 0 and new.startswith(old[start:]):
        return new[len(old) - start :]
    repeated = new.rfind("\n", 0, shared_start(old, new)) + 1
    return "\n" * (not old.endswith("\n")) + f"{_GAP}\n{new[repeated:]}"
