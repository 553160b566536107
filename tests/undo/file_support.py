"""An agent with edit tools and a shell, and a look at a folder that owes nothing to the code under test."""

import os
import sys
from pathlib import Path
from uuid import uuid4

from notebook_chat import Persona
from tests.support.scripted import update

AGENT = str(Path(__file__).with_name("file_agent.py"))


def file_bot(name="Bot"):
    return Persona(name, command=[sys.executable, "-S", AGENT, "--name", name])


def own_tool(command, *, asks=True, late=False, **fields):
    """The steps of one call. If it is `late`, the client hears of it only once the work is done."""
    call = {"toolCallId": uuid4().hex}
    begin = update("tool_call", **call, title="Work", status="pending", **fields)
    work = {"run": command, "if_allowed": call if asks and not late else None}
    return [*([work, begin] if late else [begin, work]), update("tool_call_update", **call, status="completed")]


def shell(command, **how):
    return own_tool(command, kind="execute", rawInput={"command": command}, **how)


def edit(path, old, new, command, **how):
    return own_tool(
        command, kind="edit", content=[{"type": "diff", "path": path, "oldText": old, "newText": new}], **how
    )


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def tree():
    found = {}
    for folder, folders, files in os.walk("."):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(folder, name) for name in folders + files):
            content = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
            found[str(path)] = content, path.lstat().st_mode
    return found


def listed(reply):
    return {change.name: change.summary for change in reply.changes if change.kind == "file"}


def obstacles(reply):
    return {change.name: change.obstacle for change in reply.changes if change.kind == "file" and change.obstacle}


def notes(reply):
    return " ".join(map(str, reply.change_notes))
