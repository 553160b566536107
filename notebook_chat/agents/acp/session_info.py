"""What an agent has told us about its session, apart from its replies."""

from dataclasses import dataclass, field

from ...conversation.controls import ContextUse, PlanStep, Quota, SlashCommand
from .. import kiro, pick
from ..pick import Json
from .options import Options


@dataclass
class Facts:
    options: Options = field(default_factory=Options)
    commands: list[SlashCommand] = field(default_factory=list)
    plan: list[PlanStep] = field(default_factory=list)
    context: ContextUse | None = None
    title: str = ""
    account: str | None = None
    signed_out: bool = False  # by its own word; only some agents say
    turn_failed: bool = False  # Codex ends a failed turn as usual, and says so only here
    quota: list[Quota] = field(default_factory=list)

    def read_update(self, kind: str, update: Json) -> None:
        match kind:
            case "config_option_update":
                self.options.read(update)
            case "current_mode_update" if mode := pick.text(update, "currentModeId"):
                self.options.show("mode", mode)
            case "available_commands_update":
                self.commands = [_command(entry) for entry in pick.objects(update, "availableCommands")]
            case "plan":
                self.plan = [_step(entry) for entry in pick.objects(update, "entries")]
            case "session_info_update":
                self.title = pick.text(update, "title") or self.title
                self.turn_failed |= pick.text(update, "_meta", "codex", "threadStatus", "type") == "systemError"
            case "usage_update":
                used, size = pick.count(update, "used"), pick.count(update, "size")
                if used and size:  # some report zero after a cancel
                    self.context = ContextUse(fraction=min(1.0, used / size), used=used, size=size)

    def read_notification(self, method: str, params: Json) -> None:
        match method:
            case kiro.COMMANDS:
                self.commands = [_command(entry) for entry in pick.objects(params, "commands")]
            case "auth/status_update":
                self.signed_out = params.get("state") == "unauthenticated"
                accounts = [account for account in pick.objects(params, "accounts") if account.get("active", True)]
                words = [pick.text(accounts[0], key) for key in ("label", "email", "description")] if accounts else []
                self.account = " · ".join(filter(None, words)) or None
            case "quota/status_update":
                pools = pick.objects(params, "pools")
                self.quota = [_quota(pool, meter) for pool in pools for meter in pick.objects(pool, "meters")]


def _command(entry: Json) -> SlashCommand:
    name, description = pick.text(entry, "name").removeprefix("/"), pick.text(entry, "description")
    return SlashCommand(name=name, description=description[:300], hint=pick.text(entry, "input", "hint"))


def _step(entry: Json) -> PlanStep:
    status = entry.get("status")
    return PlanStep(
        text=pick.text(entry, "content"), status=status if status in ("in_progress", "completed") else "pending"
    )


def _quota(pool: Json, meter: Json) -> Quota:
    percent, left, resets = (
        pick.number(meter, "usedPercent"),
        pick.number(meter, "remaining"),
        pick.text(meter, "resetsAt"),
    )
    details = [f"{left:g} {pick.text(meter, 'unit')} left" if left is not None else "", resets and f"resets {resets}"]
    return Quota(
        label=pick.text(meter, "label") or pick.text(pool, "label") or "Quota",
        fraction=None if percent is None else percent / 100,
        detail=", ".join(filter(None, details)),
    )
