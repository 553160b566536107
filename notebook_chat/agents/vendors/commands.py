"""Keeps variables from the commands of an agent that runs them in bash and has no setting for that."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from .base import Start
from .settings import scratch_folder


def hide_from_commands(start: Start, names: Iterable[str], marker: str) -> None:
    """`marker` is a variable that the agent sets for its commands. A script that launches the agent still gets all."""
    theirs = start.env.get("BASH_ENV")
    script = Path(scratch_folder(start), "before-commands.sh")
    script.write_text(
        (f". {shlex.quote(theirs)}\n" if theirs else "")
        + f'if [ -n "${{BASH_EXECUTION_STRING-}}" ] && [ -n "${{{marker}-}}" ]; then\n'
        + f"  unset BASH_ENV {shlex.join(sorted(set(names)))} 2>/dev/null\nfi\n",
        encoding="utf-8",
    )
    start.env["BASH_ENV"] = str(script)
