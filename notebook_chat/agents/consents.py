"""What the person has agreed to on this machine: folders that agents may trust, and variables passed to them.

Each answer is a small file of its own, so that two kernels never overwrite each other's.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

from .. import private_files
from ..shape import Shape
from .vendors.base import AgentSpec


class FolderAnswer(Shape):
    folder: str
    agent: str
    digest: str  # of the files that were shown
    trusted: bool


class PassedVariables(Shape):
    names: list[str]


def folder_answer(agent: AgentSpec, folder: Path) -> FolderAnswer | None:
    return private_files.read(_folder_file(agent, folder), FolderAnswer)


def keep_folder_answer(agent: AgentSpec, folder: Path, digest: str, *, trusted: bool) -> None:
    answer = FolderAnswer(folder=str(folder), agent=agent.name, digest=digest, trusted=trusted)
    private_files.write(_folder_file(agent, folder), answer)


def revoke_folder_answer(agent: AgentSpec, folder: Path) -> None:
    """An answer that fits no files, and not none at all, or trust from the agent's own program would take its place."""
    keep_folder_answer(agent, folder, "", trusted=False)


def passed_variables(agent: AgentSpec, command: Sequence[str]) -> set[str]:
    kept = private_files.read(_variables_file(agent, command), PassedVariables)
    return set(kept.names if kept else ())


def keep_passed_variables(agent: AgentSpec, command: Sequence[str], names: Collection[str]) -> None:
    private_files.write(_variables_file(agent, command), PassedVariables(names=sorted(names)))


def _folder_file(agent: AgentSpec, folder: Path) -> Path:
    return private_files.path("trusted-folders", agent.name, str(folder))


def _variables_file(agent: AgentSpec, command: Sequence[str]) -> Path:
    return private_files.path("passed-variables", agent.name, *command)
