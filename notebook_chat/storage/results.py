"""Leaves out of a message what a notebook's reader would not see: what tools returned, and what attachments held."""

from ..conversation.messages import Message, Shared, SituationNote
from ..conversation.parts import Attachment, Chart, Diff, Html, Image, Notice, Output, Part, ToolCall


def without_results(message: Message) -> Message:
    shared = message.shared and Shared(count=message.shared.count, text="")
    situation = message.situation and SituationNote(summary=message.situation.summary, text="")
    parts = [_part(part) for part in message.parts]
    return message.model_copy(update={"parts": parts, "shared": shared, "situation": situation})


def holds_results(message: Message) -> bool:
    told = (message.shared, message.situation)
    return any(each and each.text for each in told) or any(_part(part) != part for part in message.parts)


def _part(part: Part) -> Part:
    match part:
        case Attachment(pointer=False):
            return Attachment(
                kind=part.kind, label=part.label, summary=part.caption, cell_id=part.cell_id, left_out=True
            )
        case Notice(compaction=True):  # a summary of all that the agent has read
            return part.model_copy(update={"detail": ""})
        case ToolCall():
            return _call(part)
    return part


def _call(call: ToolCall) -> ToolCall:
    """The code that ran stays, with its plots."""
    kept = call.model_copy(update={"input": "", "arguments": {}, "output": [], "cell_change": None})
    if call.kind == "execute":
        cell = next((output.new for output in call.output if isinstance(output, Diff)), "")
        kept.input, kept.language = (call.input, call.language) if call.input or not cell else (cell, "python")
        kept.arguments, kept.output = call.arguments, [plot for output in call.output if (plot := _plot(output))]
    kept.left_out = call.left_out or (kept.input, kept.output) != (call.input, call.output)
    return kept


def _plot(output: Output) -> Output | None:
    """A chart's spec and description hold values, so one with no picture leaves only a line in its place."""
    if isinstance(output, Html) and output.chart and not output.chart.pictured:
        library = output.chart.library
        text = f"A {library.capitalize()} chart is left out here. The notebook keeps only pictures, and it has none."
        return Html(html="", text=text, chart=Chart(library=library))
    return output if isinstance(output, Image) else None
