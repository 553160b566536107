"""Lets one part announce something without knowing who listens."""

from collections.abc import Callable


class Signal[*Ts]:
    def __init__(self) -> None:
        self.listeners: list[Callable[[*Ts], object]] = []

    def __call__(self, *arguments: *Ts) -> None:
        for listener in self.listeners:
            listener(*arguments)
