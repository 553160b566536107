"""Finds a recent Node, and fetches with its npm, under the person's own npm settings."""

import contextlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .. import locate, pick
from ..failures import AgentFailure
from ..installs import Installed
from ..process import child
from . import versions
from .fetching import fetch

NODE_MAJOR = 22


@dataclass(frozen=True)
class Node:
    program: Path
    version: str
    npm: Path


async def recent_node() -> Node | None:
    for candidate in locate.nodes(os.environ):
        with contextlib.suppress(AgentFailure):
            if node := await inspect_node(candidate):
                return node
    return None


async def inspect_node(candidate: Path) -> Node | None:
    """Node is asked where it is, since what PATH holds may be a version manager's shim."""
    _, said = await child.output_of([candidate, "-p", "process.version + process.execPath"], os.environ, Path.home())
    found = re.search(r"^v((\d+)\.\d+\.\d+)(.+?)\r?$", said, re.M)
    if not found or int(found[2]) < NODE_MAJOR:
        return None
    program = Path(found[3])
    roots = (program.parent.parent / "lib", program.parent, program.parent / "lib")
    scripts = [root / "node_modules/npm/bin/npm-cli.js" for root in roots] + [candidate.with_name("npm").resolve()]
    return next((Node(program, found[1], npm) for npm in scripts if npm.suffix == ".js" and npm.is_file()), None)


async def install(
    node: Node, name: str, version: str, command: str, folder: Path, *, allow_scripts: bool
) -> list[Installed]:
    """The programs that may be the agent, the likeliest first."""
    (folder / "package.json").write_text('{"private": true}', encoding="utf-8")
    options = ["--no-audit", "--no-fund", "--include=optional", *(["--ignore-scripts=false"] if allow_scripts else [])]
    await _npm(node, f"{name} {version}", folder, "install", *options, f"{name}@{version}")
    modules = folder / "node_modules"
    manifest = json.loads((modules / name / "package.json").read_bytes())
    programs = [modules / name / (pick.text(manifest, "bin") or pick.text(manifest, "bin", command))]
    if pick.text(manifest, "scripts", "postinstall"):
        # Such a script copies the program out of this platform's package. Where npm may run none, it is used in place.
        platforms = sorted(manifest.get("optionalDependencies", ()), key=len)
        programs += filter(None, (locate.executable(modules / one / "bin" / command, os.environ) for one in platforms))
    return [Installed(program, manifest["version"], str(node.program)) for program in programs]


async def skipped_scripts(node: Node, folder: Path) -> bool:
    """Whether something in `folder` has an install script that `ignore-scripts` kept from running."""
    with contextlib.suppress(OSError, AgentFailure):
        if b'"hasInstallScript"' in (folder / "node_modules/.package-lock.json").read_bytes():
            return "true" in (await _npm(node, "npm's settings", folder, "config", "get", "ignore-scripts")).split()
    return False


async def newest(node: Node, name: str, folder: Path) -> str:
    said = await _npm(node, f"{name}'s versions", folder, "view", "--fetch-retries=0", f"{name}@latest", "version")
    found = re.search(rf'^\s*"?({versions.PATTERN})"?\s*$', said, re.M)
    return found[1] if found else ""


async def _npm(node: Node, what: str, folder: Path, *arguments: str) -> str:
    options: list[str | Path] = ["--no-update-notifier", "--loglevel=error", "--prefix", folder]
    path = os.pathsep.join([str(node.program.parent), os.environ.get("PATH", "")])  # for the package's own scripts
    command = [node.program, node.npm, *arguments, *options, "--cache", folder / "cache"]
    return await fetch(what, command, folder, PATH=path)
