"""Folds the updates of an agent's tool call into one card."""

import json
from collections.abc import Sequence
from typing import Any

from ...conversation.parts import Choice, Diff, Image, Output, Text, ToolCall
from ...limits import TOOL_OUTPUT_CHARS, shorten
from .. import pick
from ..catalog import CATALOG
from ..mcp_server import McpServer
from ..pick import Json
from .own_tools import is_call_to

_STATUSES = ("pending", "in_progress", "completed", "failed")
_CHOICE_KINDS = ("allow_once", "allow_always", "reject_once", "reject_always")
_QUESTIONS = {"execute": "Run this command?", "edit": "Make this edit?", "delete": "Delete this?"}


class ToolRecord:
    def __init__(self, call_id: str, own_servers: Sequence[McpServer]) -> None:
        self._own_servers = own_servers
        self.is_ours = False
        self._first: Json = {}
        self.card = ToolCall(id=call_id, title="Tool call")
        self.fields: Json = {}  # every update so far, merged
        self.delegates = False  # to a subagent
        self._shell_output = ""

    def update(self, update: Json) -> None:
        card = self.card
        self.fields |= {key: value for key, value in update.items() if value not in (None, [], {})}
        card.title = shorten(pick.text(self.fields, "title"), 1000) or card.title
        kinds = [spec.tool_kinds.get(spec.tool_name(update)) for spec in CATALOG.values()] + [update.get("kind")]
        card.kind = next((kind for kind in kinds if isinstance(kind, str) and kind not in ("", "other")), card.kind)
        self.delegates |= any(spec.delegates(update) for spec in CATALOG.values())
        self._first = self._first or dict(self.fields)
        self.is_ours = any(is_call_to(server, self.fields, self._first) for server in self._own_servers)
        if (status := update.get("status")) in _STATUSES and card.status != "cancelled":
            card.status = status
        if update.get("rawInput"):
            card.input, card.language, arguments = _describe_input(update["rawInput"])
            # A permission request may repeat only some of the call's arguments.
            known = card.arguments | arguments if card.language == "bash" else {}
            card.arguments = {name: value for name, value in known.items() if value != card.title}
        elif card.kind == "execute" and "rawInput" not in self.fields:  # Gemini gives the command only as the title
            card.input, card.language = pick.text(self.fields, "title"), "bash"
        if delta := pick.text(update, "_meta", "terminal_output_delta", "data"):
            self._shell_output = shorten(self._shell_output + delta, TOOL_OUTPUT_CHARS)
        if delta or update.keys() & {"content", "rawOutput", "rawInput"}:
            card.output = self._output()
        located = [pick.text(location, "path") for location in pick.objects(self.fields, "locations")]
        card.paths = list(dict.fromkeys(filter(None, located + [d.path for d in card.output if isinstance(d, Diff)])))

    def _output(self) -> list[Output]:
        output = [part for item in pick.objects(self.fields, "content") if (part := _content(item))]
        if not any(isinstance(part, Diff) for part in output):
            # Agents replace the content when the edit is done, but what was approved should stay on show.
            kept: list[Output] = [part for part in self.card.output if isinstance(part, Diff)]
            output = (kept or _diff_from_input(self.fields.get("rawInput"))) + output
        if self._shell_output:
            output.append(Text(text=self._shell_output))
        if not output and (result := self.fields.get("rawOutput")):
            output.append(Text(text=shorten(_as_text(result), TOOL_OUTPUT_CHARS)))
        return output

    @property
    def question(self) -> str:
        return _QUESTIONS.get(self.card.kind, "Allow this?")


def choices(request: Json) -> list[Choice]:
    """The agent's own choices, with the plain yes first wherever the agent put it."""
    found = [
        Choice(id=pick.text(option, "optionId"), label=_label(option), kind=option["kind"])
        for option in pick.objects(request, "options")
        if option.get("kind") in _CHOICE_KINDS
    ]
    return sorted(found, key=lambda choice: _CHOICE_KINDS.index(choice.kind))


def _label(option: Json) -> str:
    name = pick.text(option, "name") or option["kind"]
    return name.replace("_", " ").capitalize() if name in _CHOICE_KINDS else name


def block(content: Any) -> Text | Image | None:
    """An ACP content block as a part."""
    match pick.text(content, "type"):
        case "text":
            return Text(text=pick.text(content, "text"))
        case "image":
            return Image(mime=pick.text(content, "mimeType"), data=pick.text(content, "data"))
        case "resource":
            return Text(text=pick.text(content, "resource", "text") or pick.text(content, "resource", "uri"))
        case "resource_link":
            return Text(text=f"[{pick.text(content, 'name')}]({pick.text(content, 'uri')})")
        case "audio":
            return Text(text="(audio, which this chat cannot play)")
    return None


def _content(item: Json) -> Output | None:
    if item.get("type") == "diff":
        return Diff(path=pick.text(item, "path"), old=pick.text(item, "oldText"), new=pick.text(item, "newText"))
    part = block(item.get("content"))
    if isinstance(part, Text):
        return Text(text=shorten(part.text, TOOL_OUTPUT_CHARS)) if part.text else None
    return part


def _diff_from_input(given: Any) -> list[Output]:
    if pick.text(given, "path") and isinstance(pick.dig(given, "after"), str):
        return [Diff(path=given["path"], old=pick.text(given, "before"), new=given["after"])]
    return []


def _describe_input(given: Any) -> tuple[str, str, dict[str, str]]:
    """The input, its language, and a command's other arguments. Never shortened: an approval must show it all."""
    if command := pick.text(given, "command") or pick.text(given, "cmd"):
        others = {name: value for name, value in given.items() if value not in (None, "", [], {}, command, [command])}
        return command, "bash", {name: _as_text(value) for name, value in others.items()}
    return _as_text(given), "" if isinstance(given, str) else "json", {}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
