"""Fetches from PyPI, or the person's mirror of it."""

import os
import re
import sys
import sysconfig
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from .. import locate
from ..failures import AgentFailure
from ..installs import Installed
from . import pip_settings, versions
from .fetching import fetch

PYTHON = "3.14"  # the newest for which all that Vibe needs is built


async def install(name: str, version: str, command: str, folder: Path) -> Installed:
    """In an environment of its own: Vibe pins a version of the ACP library that ours cannot live with."""
    environment, uv = folder / "env", _uv()
    if uv is None:
        await unpack_wheel("uv", folder / "cache" / "uv")
        uv = next((folder / "cache" / "uv").glob("*/uv.exe" if locate.WINDOWS else "bin/uv"))
    options, settings = pip_settings.for_uv(os.environ)
    settings |= {"UV_CACHE_DIR": str(folder / "cache"), "UV_PYTHON_INSTALL_DIR": str(folder / "python")}
    base = sys.executable if sys.version_info < (3, 15) else PYTHON
    await fetch(f"Python {PYTHON}", [uv, "venv", "--no-project", "--python", base, environment], folder, **settings)
    installing: list[str | Path] = [uv, "pip", "install", *options, "--python", environment, f"{name}=={version}"]
    await fetch(f"{name} {version}", installing, folder, **settings)
    packages = list(map(str, environment.glob("Lib/site-packages" if locate.WINDOWS else "lib/*/site-packages")))
    program = environment / (f"Scripts/{command}.exe" if locate.WINDOWS else f"bin/{command}")
    return Installed(program, next(iter(distributions(name=name, path=packages))).version, "")


async def newest(name: str, folder: Path) -> str:
    what = f"{name}'s versions"
    if uv := _uv():
        options, settings = pip_settings.for_uv(os.environ)
        (folder / "wanted.txt").write_text(name, encoding="utf-8")
        options += ["--no-deps", "--no-cache", "--only-binary=:all:", "--python", sys.executable]
        said = await fetch(what, [uv, "pip", "compile", *options, "wanted.txt"], folder, **settings)
    else:
        said = await fetch(what, [*_pip(what), "index", "versions", "--ignore-requires-python", name], folder)
    found = re.search(rf"^{re.escape(name)}(?:==| \()({versions.PATTERN})", said, re.M)
    return found[1] if found else ""


async def unpack_wheel(requirement: str, target: Path) -> None:
    command: list[str | Path]
    if not find_spec("pip") and (uv := _uv()):
        options, settings = pip_settings.for_uv(os.environ)
        command = [uv, "pip", "install", *options, "--no-cache", "--python", sys.executable]
    else:
        command, settings = [*_pip(requirement), "install", "--no-user"], {"PIP_REQUIRE_VIRTUALENV": "0"}
    command += ["--quiet", "--no-deps", "--only-binary=:all:", "--target", target, requirement]
    await fetch(requirement, command, Path.home(), **settings)


def _uv() -> Path | None:
    return locate.executable(Path(sysconfig.get_path("scripts"), "uv"), os.environ) or locate.program("uv", os.environ)


def _pip(wanted: str) -> list[str]:
    if not find_spec("pip"):
        raise AgentFailure(f"Fetching {wanted} needs pip or uv. Run `{sys.executable} -m ensurepip` first.")
    return [sys.executable, "-m", "pip", "--no-input", "--no-cache-dir"]
