"""Printed text as a terminal would leave it: no colours, and only the last state of each progress bar."""

import re

from ..limits import TOOL_OUTPUT_CHARS

_CONTROL = re.compile(r"([\r\b]|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_UNFINISHED_CODE = re.compile(r"\x1b(\[[0-?]{0,30})?\Z")
_REACHABLE_LINES = 100  # how far up the cursor can go
_BATCH_CHARS = 50_000


class Screen:
    """However much is written, it keeps about `most` characters: the two ends."""

    def __init__(self, most: int = TOOL_OUTPUT_CHARS, advice: str = "Print less, or write to a file") -> None:
        self._most, self._advice = most, advice
        self._head, self._cut, self._above = "", 0, ""  # what the cursor can no longer reach
        self._lines, self._row, self._column = [""], 0, 0
        self._redrawn = False
        self._unread: list[str] = []
        self._unread_chars = 0

    def write(self, text: str) -> None:
        self._unread.append(text)
        self._unread_chars += len(text)
        if self._unread_chars > _BATCH_CHARS:
            self._catch_up()

    @property
    def size(self) -> int:
        return len(self._head) + len(self._above) + sum(map(len, self._lines)) + self._unread_chars

    @property
    def is_redrawing(self) -> bool:
        """Whether a progress bar is still under way."""
        self._catch_up()
        return self._redrawn and any(line.strip() for line in self._lines[self._row :])

    def __str__(self) -> str:
        self._catch_up()
        lines = [line.rstrip() if self._redrawn else line for line in self._lines]
        while self._redrawn and len(lines) > self._row + 1 and not lines[-1]:
            lines.pop()  # where a nested bar was
        reachable = "\n".join(lines)
        head, cut, tail = self._ends(self._above + reachable)
        if len(tail) >= len(reachable):  # the cut then stays put for a while, so that a reader sees only the end grow
            self._head, self._cut, self._above = head, cut, tail[: len(tail) - len(reachable)]
        return f"{head}\n… {cut:,} characters were not kept. {self._advice} …\n{tail}" if cut else tail

    def _ends(self, tail: str) -> tuple[str, int, str]:
        if len(self._head) + len(tail) <= self._most:
            return self._head, self._cut, tail
        whole, kept = self._head + tail, self._most * 9 // 20
        return whole[:kept], self._cut + len(whole) - 2 * kept, whole[-kept:]

    def _catch_up(self) -> None:
        text = "".join(self._unread)
        unfinished = _UNFINISHED_CODE.search(text, max(0, len(text) - 32))
        end = unfinished.start() if unfinished else len(text)
        self._unread, self._unread_chars = [text[end:]], 0
        for index, piece in enumerate(_CONTROL.split(text[:end].replace("\r\n", "\n"))):
            if index % 2:
                self._control(piece)
            elif piece:
                self._put(piece)

    def _put(self, text: str) -> None:
        while self._row < len(self._lines) - 1 and "\n" in text:
            line, _, text = text.partition("\n")
            self._overwrite(line)
            self._row, self._column = self._row + 1, 0
        first, *others = text.split("\n")
        self._overwrite(first)
        if others:
            self._lines += others
            self._row, self._column = len(self._lines) - 1, len(others[-1])
        if (gone := len(self._lines) - _REACHABLE_LINES) > 0 and self._row >= gone:
            self._settle("\n".join(self._lines[:gone]) + "\n")
            del self._lines[:gone]
            self._row -= gone
        if sum(map(len, self._lines)) > self._most:
            self._settle("\n".join(self._lines))
            self._lines, self._row, self._column = [""], 0, 0

    def _settle(self, text: str) -> None:
        self._head, self._cut, self._above = self._ends(self._above + text)

    def _overwrite(self, text: str) -> None:
        if text:
            line, column = self._lines[self._row], self._column
            rest = line[column + len(text) :]
            self._lines[self._row] = line[:column].ljust(column) + text + (rest if rest.strip() else "")
            self._column += len(text)

    def _control(self, code: str) -> None:
        number = int(digits) if (digits := code[2:-1]).isdecimal() and len(digits) < 5 else None
        line = self._lines[self._row]
        match code[-1]:
            case "\r":
                self._column = 0
            case "\b":
                self._column = max(0, self._column - 1)
                self._lines[self._row] = line[:-1] if len(line) == self._column + 1 else line  # as a notebook has it
            case "A" | "F":
                self._row = max(0, self._row - (number or 1))
                self._column *= code[-1] == "A"
            case "B":
                self._row = min(len(self._lines) - 1, self._row + (number or 1))
            case "G":
                self._column = max(0, (number or 1) - 1)
            case "K":
                self._lines[self._row] = "" if number else line[: self._column]
            case _:
                return
        self._redrawn = True
