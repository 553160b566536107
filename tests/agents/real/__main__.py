"""Installs real agents with our own installer, and runs one suite on each against a mock of its model's API.

    python -m tests.agents.real [AGENT ...] [pytest options]

The suite gets an empty environment, a network with only loopback, and its own process ids, so the agents can reach no
account and none of their processes outlives the run. So does the handshake that ends an install.
Exit code 77 means that this machine cannot provide that.
"""

import asyncio
import itertools
import os
import shutil
import subprocess
import sys

from notebook_chat.agents import installs
from notebook_chat.errors import AgentError
from tests.agents.real.installing import install_tested
from tests.agents.real.setups import INSTALLS, ROOT, VERSIONS

SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def isolation():
    """The start of a command that runs the rest in new namespaces."""
    if sys.platform != "linux":
        unavailable(f"{sys.platform} has none")
    if missing := [tool for tool in ("unshare", "ip") if not shutil.which(tool, path=SYSTEM_PATH)]:
        unavailable(f"{missing[0]} is missing (install util-linux and iproute2)")
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    unshare += ["--map-root-user"] if os.getuid() else []
    command = [*unshare, "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    trial = subprocess.run([*command, "true"], env={"PATH": SYSTEM_PATH}, capture_output=True, text=True)
    if trial.returncode:
        unavailable(f"this user may not make them ({trial.stderr.strip()})")
    return command


def unavailable(why):
    print(f"The real agents were NOT tested: that needs Linux network namespaces, and {why}.", file=sys.stderr)
    sys.exit(77)


def main():
    names = list(itertools.takewhile(lambda word: not word.startswith("-"), sys.argv[1:]))
    options = sys.argv[1 + len(names) :]
    if unknown := set(names) - VERSIONS.keys():
        sys.exit(f"There is no agent {unknown.pop()!r} to test. Choose from {', '.join(VERSIONS)}.")
    isolated = isolation()
    os.environ["JUPYTER_DATA_DIR"] = str(INSTALLS)
    env = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "REAL_AGENTS": ",".join(names or VERSIONS)}
    for name in names or VERSIONS:
        if not (found := installs.installed(name)) or found.version != VERSIONS[name]:
            try:
                asyncio.run(install_tested(name, isolated, env))
            except AgentError as error:
                sys.exit(str(error))
    env["PLAYWRIGHT_BROWSERS_PATH"] = os.path.expanduser("~/.cache/ms-playwright")
    env |= {name: os.environ[name] for name in ("CHROMIUM", "PLAYWRIGHT_BROWSERS_PATH") if name in os.environ}
    env |= {name: os.path.abspath(os.environ[name]) for name in ("LLAMA_SERVER", "LLAMA_MODEL") if name in os.environ}
    os.chdir(ROOT)
    sys.stdout.flush()
    # In place of this process, so that to end it is to end every agent.
    os.execvpe(isolated[0], [*isolated, sys.executable, "-m", "pytest", "tests/agents/real", *options], env)


main()
