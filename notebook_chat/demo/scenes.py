"""Picks a scene from the words in a message, and holds those that need no kernel."""

import base64
import json
import re
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from . import data_scenes, samples
from .rpc import Json
from .session import Session

_SCRIPTED = (
    "I am **Demo**, a script and not a model. My tokens and costs are simulated; what I do in your kernel is real."
)


def _tour(session: Session) -> None:
    session.think("There is no scene for these words.", "The list of what I can do should help.", "A table, then.")
    if sent := _attached(session):
        session.say(f"I received {sent}, which only a real agent could make sense of.\n\n")
    rows = "\n".join(f"| `/{name}` | {scene.description} |" for name, scene in _SCENES.items() if name != "help")
    session.say(
        f"I react to a few words, such as “describe”, “plot” and “clean”, and to these commands:\n\n"
        f"| Send | To see |\n|---|---|\n{rows}\n\n"
        "Try the model, effort and mode below as well. For real answers, add Claude, Codex or another agent with **+**."
    )


def _attached(session: Session) -> str:
    counts = {"image": session.images, "file": session.context.count("<file "), "cell": session.context.count("<cell ")}
    return " and ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)


def _maths(session: Session) -> None:
    session.think("A formula, a table and some code.", "Least squares has all three.", "Prices must stay prices.")
    session.say(
        "### Least squares\n\nFor a line $y = a + bx$, the slope that fits best is\n\n"
        "$$b = \\frac{\\sum_i (x_i - \\bar x)(y_i - \\bar y)}{\\sum_i (x_i - \\bar x)^2}$$\n\n"
        "| Items | Price |\n|--:|--:|\n| 1 | $5 |\n| 2 | $8 |\n| 3 | $11 |\n\n"
        "Here each item adds $3 to a base of $2. **Insert below** or **Run** this to check:\n\n"
        "```python\nfrom statistics import linear_regression\n\nlinear_regression([1, 2, 3], [5, 8, 11])\n```"
    )


def _edit(session: Session) -> None:
    session.think("A plain mean is NaN if any value is.", "`nanmean` skips those.", "One line is enough.")
    if session.config["mode"] == "plan":
        session.say("In Plan mode I only say what I would do: replace `np.mean` with `np.nanmean` in `example.py`.")
        return
    before = "import numpy as np\n\n\ndef average(values):\n    return np.mean(values)\n"
    diff = {"path": "example.py", "oldText": before, "newText": before.replace("np.mean", "np.nanmean")}
    session.say("This is how an agent asks before it edits a file.")
    allowed = session.propose("Edit example.py", diff)
    session.say(
        "Allowed. The edit was pretend, so no file was written." if allowed else "Rejected, so nothing changed."
    )


def _form(session: Session) -> None:
    fields = {
        "chart": {"type": "string", "title": "Chart", "enum": ["Bars", "Lines", "Points"]},
        "rows": {"type": "integer", "title": "Rows to show", "minimum": 1, "maximum": 100, "default": 10},
        "title": {"type": "string", "title": "Title"},
        "legend": {"type": "boolean", "title": "With a legend", "default": True},
    }
    answers = session.ask("An agent can ask before it starts. How would you like a report?", fields, ["chart"])
    chosen = "\n".join(f"- {name}: {value}" for name, value in (answers or {}).items())
    session.say("You gave no answer, which is fine." if answers is None else f"You chose:\n\n{chosen}")


def _plan(session: Session) -> None:
    steps = ["Load the data", "Check the types", "Compare monthly totals", "Write up the findings"]
    session.say("A plan stays above the input while I pretend to work. Try **Stop**, or queue another message.\n\n")
    for done in range(len(steps)):
        session.plan(steps, done)
        session.pause(2)
    session.plan(steps, len(steps))
    session.say("All four pretend steps are done.")


def _image(session: Session) -> None:
    session.say("Agents can send images. This one is the Mandelbrot set, drawn just now.")
    picture = base64.b64encode(_mandelbrot(360, 240)).decode()
    session.update("agent_message_chunk", content={"type": "image", "mimeType": "image/png", "data": picture})


def _mandelbrot(width: int, height: int) -> bytes:
    def colour(column: int, row: int) -> bytes:
        point, z = complex(3.3 * column / width - 2.3, 2.2 * row / height - 1.1), 0j
        for step in range(24):
            if abs(z := z * z + point) > 2:
                return bytes((20 + 9 * step, 60 + 8 * step, 140 + 5 * step))
        return bytes((12, 18, 40))

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    rows = b"".join(b"\0" + b"".join(colour(column, row) for column in range(width)) for row in range(height))
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + zlib.compress(rows), b"IEND")))


def _compact(session: Session) -> None:
    compaction = f"compaction-{session.turns}"
    session.update("compaction_update", compactionId=compaction, status="in_progress")
    session.pause(1)
    session.used //= 10
    session.update("compaction_update", compactionId=compaction, status="completed")
    session.say("The simulated context is now a tenth of its size.")


def _typed(session: Session, schema: Json) -> None:
    session.say("I am **Demo**, a script, so this value is simulated: it only has the shape that you asked for.\n\n")
    session.say(f"```json\n{json.dumps(samples.sample(schema), indent=2)}\n```")


@dataclass(frozen=True)
class _Scene:
    play: Callable[[Session], None]
    description: str
    words: str = "(?!)"  # that pick it without the command
    hint: str = ""


_SCENES = {
    "fix": _Scene(data_scenes.fix, "A mistyped name fixed in the cell that failed", "(?:this|last) error"),
    "plot": _Scene(data_scenes.plot, "A plot drawn in your kernel", "plot|chart|graph|histogram|visuali[sz]e", "table"),
    "drop": _Scene(
        data_scenes.drop, "Rows dropped and a file written, to undo", "drop|(?:clean|tidy).*(?:save|in place)", "table"
    ),
    "clean": _Scene(data_scenes.clean, "A plan, a question, and a new cell with Undo", "clean|tidy", "table"),
    "describe": _Scene(
        data_scenes.describe,
        "A look at one of your DataFrames",
        "describe|summar|inspect|look|check|review|why|wrong|data|variable|column|missing",
        "table",
    ),
    "run": _Scene(data_scenes.run, "Your own code run from the chat", hint="Python code"),
    "edit": _Scene(_edit, "An approval with a diff", "edit|diff|approv"),
    "form": _Scene(_form, "A question as a form", "form\\b|question"),
    "plan": _Scene(_plan, "A plan's progress, slow enough to stop", "plan|slow"),
    "maths": _Scene(_maths, "Markdown, maths and code", "math|markdown|formula|code"),
    "image": _Scene(_image, "An image", "(?:draw|show|send)\\b.*(?:image|picture)"),
    "compact": _Scene(_compact, "The context compacted"),
    "help": _Scene(_tour, "What the Demo can do"),
}


def commands() -> list[Json]:
    return [
        {"name": name, "description": scene.description, **({"input": {"hint": scene.hint}} if scene.hint else {})}
        for name, scene in _SCENES.items()
    ]


def play(session: Session) -> None:
    if session.schema is not None:
        _typed(session, session.schema)
        return
    command = re.match(r"/(\w+)\s*", session.message)
    if command and command[1] in _SCENES:
        name, session.message = command[1], session.message[command.end() :]
    else:
        named = (name for name, scene in _SCENES.items() if re.search(rf"\b(?:{scene.words})", session.message, re.I))
        name = next(named, "describe" if "<variable>" in session.context else "help")
    if session.turns == 0 or name == "help":
        session.say(f"{_SCRIPTED}\n\n")
    _SCENES[name].play(session)
