"""The options that each catalog agent last had in a new session, so that menus need not start it."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ... import private_files
from ...conversation.controls import Option
from ...errors import Refusal
from ...folders import data_folder
from ...shape import Shape
from ..vendors.base import AgentSpec


class LastSeen(Shape):
    options: list[Option] = []


def options(agent: AgentSpec) -> list[Option]:
    if agent.is_local:  # its models are its server's
        return []
    return (private_files.read(_file(agent), LastSeen) or LastSeen()).options


def keep_options(agent: AgentSpec, now: Sequence[Option]) -> None:
    if agent.name and not agent.is_local and list(now) != options(agent):
        with contextlib.suppress(Refusal):  # only a convenience is lost
            private_files.write(_file(agent), LastSeen(options=list(now)))


def _file(agent: AgentSpec) -> Path:
    return data_folder() / "last-seen" / f"{agent.name}.json"
