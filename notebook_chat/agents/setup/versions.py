"""How the installed version of an agent stands to the tested one, and to the newest. Asks no registry."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from ...folders import data_folder
from .. import installs
from ..vendors.base import AgentSpec

PATTERN = r"\d[\w.+-]*"


@dataclass(frozen=True)
class Versions:
    installed: str  # by us; empty if the person's own program is used, or there is none
    tested: str
    newest: str  # when the registry was last asked; empty if it never was

    @property
    def is_outdated(self) -> bool:
        return bool(self.installed) and is_before(self.installed, self.tested)

    @property
    def newer(self) -> str:
        """One that is beyond both the installed and the tested version."""
        known = filter(None, (self.installed, self.tested))
        return self.newest if self.newest and all(is_before(version, self.newest) for version in known) else ""


def of(agent: AgentSpec) -> Versions | None:
    if agent.package is None:
        return None
    ours, newest = installs.installed(agent.name), ""
    with contextlib.suppress(OSError, ValueError):
        newest = _file(agent).read_text(encoding="ascii")
    return Versions(ours.version if ours else "", agent.package.tested, newest if re.fullmatch(PATTERN, newest) else "")


def remember_newest(agent: AgentSpec, version: str) -> None:
    with contextlib.suppress(OSError):  # only a convenience is lost
        _file(agent).parent.mkdir(parents=True, exist_ok=True)
        _file(agent).write_text(version, encoding="ascii", errors="replace")


def is_before(version: str, other: str) -> bool:
    return _order(version) < _order(other)


def _order(version: str) -> tuple[list[int], bool]:
    """Enough for npm's versions and PyPI's alike: 1.2.0-beta and 1.2rc1 come before 1.2."""
    rest = version.lstrip("0123456789.")
    numbers = [int(number) for number in re.findall(r"\d+", version.removesuffix(rest))]
    return numbers + [0] * (4 - len(numbers)), not rest or rest.startswith(("+", "post"))


def _file(agent: AgentSpec) -> Path:
    return data_folder() / "last-seen" / f"{agent.name}.newest"
