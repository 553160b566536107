"""Checks the installation and each agent, and names the fix for each problem."""

import asyncio
import json
import os
import platform
import re
import subprocess
import sys
from argparse import Namespace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from ..agents import locate
from ..agents.catalog import CATALOG
from ..agents.failures import AgentFailure
from ..agents.local import servers
from ..agents.persona import Persona
from ..agents.process import launch
from ..agents.setup import npm, status
from ..agents.setup.probe import probe
from ..errors import Refusal
from ..folders import settings_file
from ..storage.settings import read_defaults
from .agents import advice

_PACKAGES = ("notebook-chat", "anywidget", "ipywidgets", "ipykernel", "jupyterlab", "notebook", "agent-client-protocol")

Finding = tuple[str, str]  # "ok", "note" or "PROBLEM", and the words


def run(options: Namespace) -> int:
    print(f"Python {platform.python_version()} on {platform.platform()} ({sys.executable})")
    print(", ".join(f"{package} {found}" for package in _PACKAGES if (found := _version(package))))
    defaults = read_defaults()
    print("\nSet-up")
    findings = [_report(finding) for finding in _front_end()]
    findings += [_report(("PROBLEM", f"{settings_file()}: {problem}")) for problem in defaults.problems]
    node = asyncio.run(npm.recent_node())
    absent = f"No Node.js {npm.NODE_MAJOR} or later. An install brings a private one."
    _report(("ok", f"Node.js {node.version} ({node.program})") if node else ("note", absent))
    print("\nAgents")
    personas = [persona for persona in defaults.personas.values() if not persona.agent_spec.simulated]
    findings += [_report(asyncio.run(_agent(persona))) for persona in personas]
    findings += [_report(("note", words)) for agent in CATALOG.values() if (words := advice(agent))]
    problems = sum(level == "PROBLEM" for level, _ in findings)
    print(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'}.")
    return 1 if problems else 0


def _report(finding: Finding) -> Finding:
    level, words = finding
    print(f"  {level:8}" + re.sub(r"\n+", "\n" + " " * 10, words), flush=True)
    return finding


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _front_end() -> list[Finding]:
    """The page gets anywidget from the server's environment, which may not be the kernel's."""
    ours, folders = _version("anywidget") or "", _server_data_folders()
    if not folders:
        return [("note", "No Jupyter server was found to check. VS Code and Colab need none.")]
    fix = f"Where Jupyter is installed, run `pip install anywidget=={ours}`, then restart it."
    served = _extension_version(folders, "anywidget")
    findings: list[Finding] = []
    if served is None:
        findings.append(("PROBLEM", f"The Jupyter server has no anywidget, so it cannot show a chat. {fix}"))
    elif served.split(".")[:2] != ours.split(".")[:2]:
        findings.append(("PROBLEM", f"The kernel has anywidget {ours} and the Jupyter server has {served}. {fix}"))
    if _extension_version(folders, "@jupyter-widgets/jupyterlab-manager") is None:
        fix = "Where Jupyter is installed, run `pip install jupyterlab_widgets`, then restart it."
        findings.append(("PROBLEM", f"The Jupyter server cannot show widgets. {fix}"))
    return findings or [("ok", f"The kernel and the Jupyter server agree on anywidget ({served}).")]


def _server_data_folders() -> list[Path]:
    server = (
        _running_server() or locate.program("jupyter-lab", os.environ) or locate.program("jupyter-notebook", os.environ)
    )
    jupyter = locate.executable(server.with_name("jupyter"), os.environ) if server else None
    if jupyter is None and not (_version("jupyterlab") or _version("notebook")):
        return []
    command = [str(jupyter)] if jupyter else [sys.executable, "-m", "jupyter_core"]
    try:
        paths = subprocess.run([*command, "--paths", "--json"], capture_output=True, check=True, timeout=60).stdout
        return [Path(folder) for folder in json.loads(paths)["data"]]
    except (OSError, ValueError, subprocess.SubprocessError):
        return []


def _running_server() -> Path | None:
    """The program of the server above us, when this runs in a cell or in one of Jupyter's terminals."""
    for parent in psutil.Process().parents():
        try:
            words = parent.cmdline()[:3]
        except psutil.Error:
            continue
        for word in words:
            if re.fullmatch(r"jupyter(-lab|-notebook|-server|hub-singleuser|-labhub)", Path(word).stem):
                return Path(word)
        if words[1:] in (["-m", "jupyterlab"], ["-m", "notebook"]):
            return Path(words[0])
    return None


def _extension_version(folders: list[Path], name: str) -> str | None:
    manifests = (folder / "labextensions" / name / "package.json" for folder in folders)
    return next((json.loads(manifest.read_bytes())["version"] for manifest in manifests if manifest.is_file()), None)


async def _local_model(persona: Persona, address: str) -> Finding:
    try:
        server = await servers.describe(address)
    except Refusal as error:
        return "PROBLEM", f"{persona.name}: {error}"
    if persona.model and not server.model(persona.model):
        return "PROBLEM", f"{persona.name}: {server.title} has no model {persona.model}. Choose another in Settings."
    return "ok", f"{persona.name}: {server.title} answers."


async def _agent(persona: Persona) -> Finding:
    agent = persona.agent_spec
    if not persona.command and status.of(agent, {**os.environ, **persona.env}) == "not_installed":
        return "note", f"{persona.name} is not installed: {agent.how_to_install}"
    if persona.server:
        return await _local_model(persona, persona.server)
    try:
        how = launch.plan(persona, os.getcwd()).launch_for_account(for_login=False)
        found = await probe(persona.name, agent, how)
    except AgentFailure as error:
        return "PROBLEM", f"{persona.name}: {error}"
    title = f"{persona.name} {found.version}".strip()
    if found.failure is None:
        passed = [name for name in agent.key_variables if how.env.get(name)]
        pays = found.account or (passed and f"it gets {', '.join(passed)}")
        return "ok", f"{title}: handshake done, signed in{f' ({pays})' if pays else ''}."
    if found.failure.kind == "sign_in":
        return "PROBLEM", f"{title} is not signed in. Run `notebook-chat login {persona.name.lower()}`."
    fix = f"Run `notebook-chat install {agent.name}` for a fresh copy." if agent.package else "Check its command."
    said = found.failure
    words = said.message.removesuffix(" The next message starts it again.")
    return "PROBLEM", f"{words} ({how.program[-1]}) {fix}\n{said.detail}".strip()
