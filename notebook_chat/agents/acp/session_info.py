"""Reads what an agent says about its session, apart from its replies and its options."""

import re

from ...conversation.controls import ContextUse, PlanStep, Quota, SlashCommand
from .. import pick
from ..interface import SessionInfo
from ..pick import Json
from ..vendors.base import Extras

_FORKED = re.compile(r"( \(fork\))+$")  # to the person it is still the same chat


def read(info: SessionInfo, kind: str, said: Json, extras: Extras) -> None:
    """`kind` is an update's, or the method of another notification."""
    if extras.context_percent is not None:
        info.context = ContextUse(fraction=min(1.0, extras.context_percent / 100))
    if extras.commands is not None:
        info.commands = [_command(entry) for entry in extras.commands]
    match kind:
        case "available_commands_update":
            info.commands = [_command(entry) for entry in pick.objects(said, "availableCommands")]
        case "plan":
            info.plan = [_step(entry) for entry in pick.objects(said, "entries")]
        case "session_info_update":
            info.title = _FORKED.sub("", pick.text(said, "title")) or info.title
        case "usage_update":
            used, size = pick.count(said, "used"), pick.count(said, "size")
            if used and size:  # some report zero after a cancel
                info.context = ContextUse(fraction=min(1.0, used / size), used=used, size=size)
        case "quota/status_update":
            pools = pick.objects(said, "pools")
            info.quota = [_quota(pool, meter) for pool in pools for meter in pick.objects(pool, "meters")]


def _command(entry: Json) -> SlashCommand:
    name, description = pick.text(entry, "name").removeprefix("/"), pick.text(entry, "description")
    return SlashCommand(name=name, description=description[:300], hint=pick.text(entry, "input", "hint"))


def _step(entry: Json) -> PlanStep:
    status = entry.get("status")
    return PlanStep(
        text=pick.text(entry, "content"), status=status if status in ("in_progress", "completed") else "pending"
    )


def _quota(pool: Json, meter: Json) -> Quota:
    percent, left = pick.number(meter, "usedPercent"), pick.number(meter, "remaining")
    resets = pick.text(meter, "resetsAt")
    details = [f"{left:g} {pick.text(meter, 'unit')} left" if left is not None else "", resets and f"resets {resets}"]
    return Quota(
        label=pick.text(meter, "label") or pick.text(pool, "label") or "Quota",
        fraction=None if percent is None else percent / 100,
        detail=", ".join(filter(None, details)),
    )
