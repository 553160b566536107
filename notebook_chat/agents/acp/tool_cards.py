"""Folds the updates of an agent's tool call into one card."""

import json
from collections.abc import Sequence
from typing import Any

from ...conversation.callers import Call
from ...conversation.parts import Choice, Diff, Image, Output, Text, ToolCall
from ...limits import TOOL_OUTPUT_CHARS, shorten
from .. import pick
from ..catalog import CATALOG
from ..mcp_server import McpServer
from ..pick import Json
from . import command_output
from .command_output import CommandOutput
from .own_tools import as_call, is_call_to

_STATUSES = ("pending", "in_progress", "completed", "failed", "cancelled")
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
        self.has_steps = False
        self.parent: str | None = None
        self.printed = CommandOutput()
        self._exited = False
        self._said: list[str] = []  # by a subagent
        self._passage = ""

    def update(self, update: Json) -> None:
        card = self.card
        update, card.parent = self._read_terminal(update), self.parent
        self.fields |= {key: value for key, value in update.items() if value not in (None, [], {})}
        card.title = shorten(pick.text(self.fields, "title"), 1000) or card.title
        kinds = [spec.tool_kinds.get(spec.tool_name(update)) for spec in CATALOG.values()] + [update.get("kind")]
        card.kind = next((kind for kind in kinds if isinstance(kind, str) and kind not in ("", "other")), card.kind)
        self.delegates |= any(spec.delegates(update) for spec in CATALOG.values())
        if pick.dig(self.fields, "_meta", "claudeCode", "toolResponse", "isAsync") is True:
            card.subagent = "background"
        elif self.delegates or self.has_steps:
            card.subagent = card.subagent or "foreground"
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
        if self.printed and card.status == "pending" and (not card.approval or card.approval.state == "allowed"):
            card.status = "in_progress"  # Claude does not say so
        if self.printed or self._said or update.keys() & {"content", "rawOutput", "rawInput"}:
            card.output = self._output()
        located = [pick.text(location, "path") for location in pick.objects(self.fields, "locations")]
        card.paths = list(dict.fromkeys(filter(None, located + [d.path for d in card.output if isinstance(d, Diff)])))

    def say(self, text: str, passage: str) -> None:
        """A subagent's words are for its parent, so they are its card's output and no part of the answer."""
        self._said += ["\n\n" * bool(self._said and passage != self._passage), text]
        self._passage = passage

    @property
    def may_print_more(self) -> bool:
        return (bool(self.printed) or self.card.kind == "execute") and not self._exited and self.card.exit_code is None

    @property
    def own_call(self) -> Call | None:
        servers = [server for server in self._own_servers if is_call_to(server, self.fields, self._first)]
        return as_call(servers[0], self.fields, self._first) if servers else None

    def _read_terminal(self, update: Json) -> Json:
        """Returns the update without the content that is now part of what the command printed."""
        self.printed.write(command_output.delta(update))
        if whole := pick.text(update, "_meta", "terminal_output", "data"):
            self.printed.merge(whole)
        if (code := command_output.exit_code(update)) is not None:
            self.card.exit_code = code
        if ending := pick.dig(update, "_meta", "terminal_exit"):
            self._exited, self.card.signal = True, pick.text(ending, "signal")[:40] or None
        if not self.printed:
            return update
        content = pick.objects(update, "content")
        texts = list(filter(None, (pick.text(item, "content", "text") for item in content)))
        for sent in filter(None, ["\n".join(texts), *command_output.in_raw_output(update)]):
            self.printed.merge(sent)
        return update | {"content": [item for item in content if not pick.text(item, "content", "text")]}

    def _output(self) -> list[Output]:
        output = [part for item in pick.objects(self.fields, "content") if (part := _content(item))]
        if not any(isinstance(part, Diff) for part in output):
            # Agents replace the content when the edit is done, but what was approved should stay on show.
            kept: list[Output] = [part for part in self.card.output if isinstance(part, Diff)]
            output = (kept or _diff_from_input(self.fields.get("rawInput"))) + output
        if self.printed:
            output.append(Text(text=str(self.printed)))
        if not output and (result := self.fields.get("rawOutput")):
            output.append(Text(text=shorten(_as_text(result), TOOL_OUTPUT_CHARS)))
        return self._report(output) if self.card.subagent else output

    def _report(self, result: list[Output]) -> list[Output]:
        """What a subagent said. Its call's result repeats the end of that, or in the background is for the model."""
        said = "".join(self._said)
        self._said, task = [said] if said else [], pick.text(self.fields, "rawInput", "prompt")
        result = [] if self.card.subagent == "background" and self.card.status != "failed" else result
        news = [
            part for part in result if not (isinstance(part, Text) and (part.text == task or part.text.strip() in said))
        ]
        return [Text(text=shorten(said, TOOL_OUTPUT_CHARS)), *news] if said.strip() else news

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
