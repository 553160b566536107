"""Bounds the work of one comparison."""

import time

SECONDS = 1.0


class TooMuch(Exception):
    """The work would take too long, or too much memory."""


class Clock:
    """It counts processor time, so a busy machine gets the same facts as an idle one."""

    def __init__(self) -> None:
        self._end = time.process_time() + SECONDS

    def check(self) -> None:
        if time.process_time() >= self._end:
            raise TooMuch

    def allow_a_little(self) -> None:
        """For the cheap facts that stand in for those that took too long."""
        self._end = max(self._end, time.process_time() + SECONDS / 5)
