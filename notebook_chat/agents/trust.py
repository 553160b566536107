"""The settings in a folder that an agent would load, and whether the person has agreed to them."""

import contextlib
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from . import consents
from .vendors.base import AgentSpec, SettingsFile


@dataclass(frozen=True)
class FolderSettings:
    agent: AgentSpec = field(compare=False)
    folder: Path
    files: Sequence[SettingsFile] = field(compare=False)
    digest: str
    trusted_in_agent: bool = field(compare=False)

    @property
    def unavoidable(self) -> bool:
        return any(file.unavoidable for file in self.files)

    @property
    def binding(self) -> Literal["unavoidable", "endpoint"] | None:
        """Why they cannot simply be left out. Without their endpoint, a message could go where nobody meant it to."""
        chooses_endpoint = any(effect.kind == "endpoint" for file in self.files for effect in file.effects)
        return "unavoidable" if self.unavoidable else "endpoint" if chooses_endpoint else None

    def name_of(self, file: SettingsFile) -> str:
        return str(file.path.relative_to(self.folder) if file.path.is_relative_to(self.folder) else file.path)

    @property
    def names(self) -> str:
        names = [self.name_of(file) for file in self.files]
        return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")

    def keep_answer(self, *, trusted: bool) -> None:
        consents.keep_folder_answer(self.agent, self.folder, self.digest, trusted=trusted)

    def kept_answer(self) -> bool | None:
        """An answer given here holds for the files that were shown, and outranks the agent's own program."""
        if answer := consents.folder_answer(self.agent, self.folder):
            return answer.trusted if answer.digest == self.digest else None
        return True if self.trusted_in_agent else None


def examine(agent: AgentSpec, cwd: str, env: Mapping[str, str]) -> FolderSettings:
    folder = Path(cwd)
    files = sorted(agent.folder_settings(folder, env), key=lambda file: file.path)
    digest = hashlib.sha256()
    for file in files:
        digest.update(repr(file).encode(errors="replace"))
        with contextlib.suppress(OSError):  # the agent cannot read it either
            digest.update(file.path.read_bytes() if file.path.is_file() else b"")
    return FolderSettings(agent, folder, files, digest.hexdigest(), bool(files) and agent.trusts(folder, env))
