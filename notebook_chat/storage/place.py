"""Where a chat lives."""

from dataclasses import dataclass, field
from pathlib import Path

from .notebook import SavedNotebook

RENAMED: dict[Path, Path] = {}  # where notebooks have moved since this kernel started
OPEN_KEYS: set[str] = set()  # of the chats in this kernel


@dataclass
class Place:
    scope: str = ""  # the notebook's path, or failing that the kernel's folder
    key: str = ""
    notebook: SavedNotebook = field(default_factory=lambda: SavedNotebook(None))
    cell_id: str | None = None
    journalled: bool = False
    _root: str | None = None

    @property
    def notebook_name(self) -> str | None:
        return self.notebook.path.name if self.notebook.path else None

    @property
    def name_in_browser(self) -> str:
        return f"{self.scope}|{self.key}"

    def follow(self, shown: str | None) -> bool:
        """The kernel is not told when its notebook is renamed, but a browser is. Returns whether it was."""
        if not shown or (path := self.notebook.path) is None:
            return False
        shown = shown.rpartition(":")[2]  # collaboration adds a drive
        if path.as_posix().endswith(f"/{shown}"):
            self._root = path.as_posix().removesuffix(shown)
            return False
        moved = Path(self._root, shown) if self._root else path.with_name(Path(shown).name)
        if path.exists() or not moved.exists():
            return False
        RENAMED[path], self.scope, self.notebook = moved, str(moved), SavedNotebook(moved)
        return True
