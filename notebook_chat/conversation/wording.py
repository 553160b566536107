"""The wording that every static rendering shares."""

import json
import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from .changes import Change
from .cost import as_shown
from .messages import Charge, Message
from .parts import Question, Thinking, ToolCall

SHARED = json.loads(Path(__file__).with_suffix(".json").read_bytes())  # with the view
LEFT_OUT = "The rest is kept only on the machine where this happened."


def dollars(amount: float) -> str:
    if amount and not as_shown(amount):
        return "<$0.0001"
    return f"${as_shown(amount):,.4f}".removesuffix("0").removesuffix("0")


def duration(seconds: float) -> str:
    if seconds < 0.95:
        return f"{max(1, math.floor(max(0, seconds) * 10 + 0.5)) / 10} s"
    whole = math.floor(seconds + 0.5)  # as the view rounds
    return f"{whole} s" if whole < 60 else f"{whole // 60} min {whole % 60} s"


def charged(charge: Charge) -> str:
    return f"{f'{charge.amount:,.4f}'.rstrip('0').removesuffix('.')} {charge.unit}"


def when(message: Message) -> str:
    """In the zone of the browser that saw it, or else in this machine's."""
    zone = None if message.utc_offset is None else timezone(timedelta(minutes=message.utc_offset))
    try:
        moment = datetime.fromtimestamp(message.created, UTC).astimezone(zone)
    except (OverflowError, OSError, ValueError):
        return ""
    text = moment.isoformat(" ", "minutes")
    return f"{text[:16]} UTC{text[16:].removeprefix('+00:00')}"


def thought(thinking: Thinking) -> str:
    return "Thought" if thinking.seconds is None else f"Thought for {duration(thinking.seconds)}"


def footer(message: Message) -> str:
    m = message
    reason = "" if m.failure else m.stop_reason
    facts = [
        reason and SHARED["stops"].get(reason, f"Stopped: {reason.replace('_', ' ')}"),
        m.model_name or m.model,
        m.effort,
        m.tokens and f"{'≥ ' if m.tokens_at_least else ''}{m.tokens:,} token{'s' * (m.tokens != 1)}",
        m.cost is not None and SHARED["costs"][m.cost_basis].format(dollars(m.cost)),
        m.charge and charged(m.charge),
        m.seconds is not None and not (m.failure and not m.parts) and duration(m.seconds),
    ]
    return " · ".join(str(fact) for fact in facts if fact)


def tool_line(call: ToolCall, steps: int = 0) -> str:
    facts = [call.title.replace("`", ""), "" if call.status == "completed" else call.status.replace("_", " ")]
    facts += [f"{steps:,} step{'s' * (steps != 1)}" if steps else ""]
    facts += [f"ended by {call.signal}" if call.signal else f"exit code {call.exit_code}" if call.exit_code else ""]
    if approval := call.approval:
        for_turn = any(choice.for_turn and choice.id == approval.chosen for choice in approval.choices)
        verdict = SHARED["for_turn"].lower() if for_turn else approval.state
        facts += [SHARED["edited"].lower() * approval.edited, f"{verdict} by {approval.by}" if approval.by else verdict]
        facts += [approval.reason]
    facts += [SHARED["for_turn"].lower() * call.allowed_for_turn]
    return " · ".join(dict.fromkeys(filter(None, facts)))


def changes_title(changes: Sequence[Change]) -> str:
    words: dict[str, str] = SHARED["changes"]
    title = words["scanned" if all(change.scanned for change in changes) else "title"]
    if not any(change.undone for change in changes):
        return title
    whole = all(change.undone or change.scanned for change in changes)
    return f"{title} · {words['undone' if whole else 'partly_undone']}"


def change_line(change: Change) -> str:
    """It is silent on what can be undone, which holds only for as long as the kernel."""
    return f"{change.name}: {change.summary}".removesuffix(": ") + " · undone" * change.undone


def answers(question: Question) -> str:
    labels = {field.name: field.label for field in question.fields}
    return "\n".join(f"{labels.get(name, name)}: {value}" for name, value in question.answers.items()) or question.state
