"""Reads the cards of an agent's own tools."""

import contextlib
import os
import re
import shlex
from itertools import pairwise

from ...conversation.parts import Diff, ToolCall
from ...engine.member import Member
from .places import resolved

_ASKING_MODES = ("ask", "default", "plan")
_DESTROYS = {"rm", "mv", "truncate", "tee", "unlink", "shred", "gzip"}


def is_shell(call: ToolCall) -> bool:
    return call.kind == "execute" and (
        call.language == "bash" or (call.language == "json" and '"command"' in call.input)
    )


def is_edit(call: ToolCall) -> bool:
    return bool(call.paths) and (call.kind in ("edit", "delete", "move") or bool(diffs(call)))


def diffs(call: ToolCall) -> list[Diff]:
    return [part for part in call.output if isinstance(part, Diff)]


def was_turned_down(call: ToolCall) -> bool:
    return call.approval is not None and call.approval.state != "allowed"


def is_in_a_mode_that_does_not_ask(member: Member) -> bool:
    mode = member.session.info.option("mode") if member.session else None
    spec = member.persona.agent_spec if member.persona else None
    return mode is not None and mode.value not in (*_ASKING_MODES, spec.asking_mode if spec else None)


def endangered_by(command: str, folder: str) -> set[str]:
    """The files that a command plainly removes or writes over."""
    names = []
    for part in re.split(r"[;&|\n]", command):
        with contextlib.suppress(ValueError):
            reader = shlex.shlex(part, posix=True, punctuation_chars=True)
            reader.whitespace_split = True
            words = [word.removeprefix("!") for word in reader]
            targets = [word for previous, word in pairwise(words) if previous in (">", ">>")]
            destroys = not _DESTROYS.isdisjoint(words) or {"sed", "-i"} <= set(words)
            names += words if destroys else targets
    return {resolved(os.path.join(folder, name), follow=False) for name in names if name.isprintable()}
