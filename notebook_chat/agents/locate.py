"""Finds programs, also where the user's shell would and a kernel's PATH does not."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import installs

WINDOWS = sys.platform == "win32"

Environment = Mapping[str, str]

_IN_HOME = (".local/bin", ".npm-global/bin", ".volta/bin", ".bun/bin", ".opencode/bin", "AppData/Roaming/npm")


def agent_program(name: str, command: str, env: Environment) -> Path | None:
    """Our install wins over the user's own, since it was asked for."""
    ours = installs.installed(name)
    return ours.program if ours else program(command, env)


def program(name: str, env: Environment, cwd: str = ".") -> Path | None:
    return next(programs(name, env, cwd), None)


def programs(name: str, env: Environment, cwd: str = ".") -> Iterator[Path]:
    if os.path.dirname(name):
        places = [Path(cwd, os.path.expanduser(name)).absolute()]
    else:
        places = [folder / name for folder in _folders(env)]
    return filter(None, (executable(place, env) for place in places))


def executable(path: Path, env: Environment) -> Path | None:
    """On Windows, npm puts a shell script beside each `.cmd` shim, and only the shim can be started."""
    if not WINDOWS:
        return path if os.path.isfile(path) and os.access(path, os.X_OK) else None
    endings = env.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    spellings = [path] if path.suffix.lower() in endings else [Path(f"{path}{ending}") for ending in endings if ending]
    return next((spelling for spelling in spellings if os.path.isfile(spelling)), None)


def nodes(env: Environment) -> Iterator[Path]:
    """The user's own first, and then our private one."""
    yield from programs("node", env)
    if private := installs.installed("node"):
        yield private.program


def is_node_script(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return re.match(rb"#! ?/usr/bin/env +(-S +)?node\b", file.readline(200)) is not None
    except OSError:
        return False


def home(env: Environment) -> Path:
    return Path(env.get("USERPROFILE" if WINDOWS else "HOME") or Path.home())


def _folders(env: Environment) -> list[Path]:
    own = home(env)
    managed = [
        *Path(env.get("NVM_DIR") or own / ".nvm").glob("versions/node/*/bin"),
        *own.glob(".local/share/fnm/node-versions/*/installation/bin"),
    ]
    managed.sort(key=lambda folder: [int(n) for n in re.findall(r"/v(\d+)\.(\d+)", folder.as_posix() + "/v0.0")[0]])
    brewed = [Path(env.get("HOMEBREW_PREFIX", "/opt/homebrew"), "bin")] if sys.platform == "darwin" else []
    on_path = [folder for folder in env.get("PATH", "").split(os.pathsep) if os.path.isabs(folder)]
    return [*map(Path, on_path), *reversed(managed), *(own / folder for folder in _IN_HOME), *brewed]
