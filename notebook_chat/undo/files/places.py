"""Which paths are followed, and what they are called."""

import os
import tempfile
from functools import cached_property

from jupyter_core.paths import jupyter_runtime_dir

from ...folders import data_folder, settings_file
from ...storage.place import PLACES
from . import backup_folder

_NEVER = {".git", ".ipynb_checkpoints"}
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "site-packages", "dist-packages"}
_SYSTEM = ("/dev", "/proc", "/sys")
_LIBRARIES_AT_HOME = """.cache .config .local/share/jupyter .local/state .ipython .jupyter .matplotlib .keras .nv
    .triton .cupy .duckdb .conda .bokeh .plotly .astropy scikit_learn_data nltk_data seaborn-data Library/Caches
    AppData/Local/pip AppData/Local/matplotlib"""
_LIBRARY_VARIABLES = """XDG_CACHE_HOME XDG_CONFIG_HOME IPYTHONDIR MPLCONFIGDIR NUMBA_CACHE_DIR HF_HOME TORCH_HOME
    PYTHONPYCACHEPREFIX JUPYTER_CONFIG_DIR JUPYTER_DATA_DIR"""


def resolved(path: str, *, follow: bool = True) -> str:
    """With `follow` off, a link at the end stands for itself."""
    folder, name = os.path.split(path.rstrip(os.sep) or path)
    if follow or name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder or "."), name)


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def open_notebooks() -> set[str]:
    return {os.path.realpath(path) for place in list(PLACES.values()) if (path := place.path)}


def is_in_git(path: str) -> bool:
    return ".git" in path.split(os.sep)


class Places:
    """All paths here are resolved."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)

    def name(self, path: str) -> str:
        inside = is_below(path, self.root)
        name = os.path.relpath(path, self.root).replace(os.sep, "/") if inside else path
        return os.fsencode(name).decode(errors="backslashreplace")  # names that are not UTF-8 must stay distinct

    def is_untouchable(self, path: str) -> bool:
        return (
            not _NEVER.isdisjoint(self._parts(path))
            or path in self._notebooks
            or self._is_in(path, self._ours)
            or (path.startswith(self._temporary) and not self.root.startswith(self._temporary))
        )

    def is_noise(self, path: str) -> bool:
        """What libraries write for themselves."""
        return not _CACHES.isdisjoint(self._parts(path)) or self._is_in(path, self._of_libraries)

    def _parts(self, path: str) -> list[str]:
        return (path[len(self.root) :] if is_below(path, self.root) else path).split(os.sep)

    def _is_in(self, path: str, folders: list[str]) -> bool:
        """The working folder may itself be in one of them, as in /dev/shm."""
        inside = is_below(path, self.root)
        return any(is_below(path, one) and not (inside and is_below(self.root, one)) for one in folders)

    @cached_property
    def _notebooks(self) -> set[str]:
        return open_notebooks()

    @cached_property
    def _ours(self) -> list[str]:
        return [*map(os.path.realpath, map(str, (data_folder(), settings_file(), jupyter_runtime_dir()))), *_SYSTEM]

    @cached_property
    def _temporary(self) -> tuple[str, ...]:
        folders = {tempfile.gettempdir(), backup_folder.parent()}
        return tuple(os.path.join(os.path.realpath(folder), "notebook-chat-") for folder in folders)

    @cached_property
    def _of_libraries(self) -> list[str]:
        at_home = [os.path.expanduser(f"~/{name}") for name in _LIBRARIES_AT_HOME.split()]
        chosen = [folder for name in _LIBRARY_VARIABLES.split() if (folder := os.environ.get(name))]
        return [os.path.realpath(folder) for folder in at_home + chosen]
