"""What we last saw of each catalog agent, so that menus need not start it."""

import contextlib
from pathlib import Path

from pydantic import ValidationError

from ...conversation.controls import Option
from ...conversation.shape import Shape
from ...folders import data_folder
from ..catalog import Agent


class LastSeen(Shape):
    options: list[Option] = []  # as a new session has them, before any chat's choices


def recall(agent: Agent) -> LastSeen:
    try:
        return LastSeen.model_validate_json(_file(agent).read_bytes())
    except (OSError, ValidationError):
        return LastSeen()


def remember(agent: Agent, **facts: object) -> None:
    before = recall(agent)
    if agent.name and (after := before.model_copy(update=facts)) != before:
        with contextlib.suppress(OSError):  # only a convenience is lost
            _file(agent).parent.mkdir(parents=True, exist_ok=True)
            _file(agent).write_text(after.model_dump_json(), encoding="utf-8")


def _file(agent: Agent) -> Path:
    return data_folder() / "last-seen" / f"{agent.name}.json"
