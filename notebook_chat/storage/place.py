"""Where one chat of this kernel lives."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..shape import new_id
from . import homes
from .asker import Asker, is_dependable
from .homes import Home
from .identity import Finder, Match
from .notebook import SavedCell, SavedNotebook
from .notebook_file import FileId, NotebookFile, id_of, mentions, whereabouts

PLACES: dict[str, "Place"] = {}  # those that this kernel has opened, by journal


@dataclass(eq=False)
class Place:
    file: NotebookFile = field(default_factory=lambda: NotebookFile(""))
    asker: Asker = field(default_factory=Asker)
    saves: bool = False
    journalled: bool = False
    notebook: SavedNotebook = field(default_factory=lambda: SavedNotebook(None))
    match: Match = field(default_factory=Match)
    home: Home = field(default_factory=Home)
    on_show: Callable[[], bool | None] = lambda: None  # None unless its chat is open
    release: Callable[[], Awaitable[None]] | None = None  # closes its chat
    found_in: FileId | None = None  # the file that was read for `match`
    handed_on_by: Home | None = None  # its notebook may only be out of sight, so this one takes a copy
    _looked_at: object = None

    @property
    def path(self) -> Path | None:
        return self.file.path

    @property
    def notebook_name(self) -> str | None:
        return self.path.name if self.path else None

    @property
    def name_in_browser(self) -> str:
        return f"{self.file.scope}|{self.home.key}"

    def read_notebook(self) -> None:
        """Afresh, and only once something is asked of it."""
        self.file.follow()
        self.notebook, cell = SavedNotebook(self.path if self.saves else None), self.asker.cell_id
        if self.file.doubted and is_dependable(cell) and not any(saved.id == cell for saved in self.notebook.cells):
            self.notebook = SavedNotebook(None)

    def finder(self, live: Sequence[SavedCell] | None = None) -> Finder:
        """Among all chats but this one."""
        ours = {name: place for name, place in list(PLACES.items()) if place.saves == self.saves and place is not self}
        known = {home.journal: home for home in (homes.every() if self.journalled else ())}
        for name, place in ours.items():
            if name not in known or place.on_show() is not None:
                known[name] = place.home.but(notebook=place.file.scope)
        asker = self.asker
        if PLACES.get(self.home.journal) is self:
            known.pop(self.home.journal, None)
            since = [place.home for place in ours.values() if place.home.opened > self.home.opened]
            asker = replace(asker, later=[home.id for home in since if home.cell == asker.cell_id])
        in_kernel = {name: place.on_show() for name, place in ours.items()}
        return Finder(asker, self.file, self.notebook, list(known.values()), in_kernel, live)

    def take(self, finder: Finder, match: Match) -> None:
        """Become the chat that was found."""
        home = match.home if match.home and match.how != "copy" else Home()
        asker, file = self.asker, self.file.id if self.notebook.path else None
        lost = match.how == "moved" and home.notebook != self.file.scope and not Path(home.notebook).exists()
        self.handed_on_by = home if lost and home.file and not whereabouts(Path(home.notebook), home.file) else None
        self.match, self.found_in, self._looked_at = match, file, None
        self.home = home.but(
            journal=new_id() if self.handed_on_by else home.journal,
            id=match.id if match.id and not match.twin else new_id(),
            key=finder.key_for(match),
            notebook=self.file.scope,
            file=file,
            cell=asker.cell_id,
            order=len(asker.earlier),
            lines=asker.lines,
            line=asker.line,
            successor=None,
            seen=home.seen if home.file == file or match.how == "same" else None,
            opened=1 + max((other.opened for other in finder.homes), default=0),
        )

    def go_on_as(self, later: "Place") -> None:
        """Its cell has been run again, or another has asked for it."""
        self.asker, self.file, self.match = later.asker, later.file, later.match
        hints = ("key", "cell", "order", "lines", "line", "opened")
        self.home = self.home.but(**{hint: getattr(later.home, hint) for hint in hints})

    def register(self) -> None:
        for name in [name for name, place in PLACES.items() if place is self]:
            del PLACES[name]
        PLACES[self.home.journal] = self

    def look_at_file(self, *, has_metadata: bool) -> Home:
        """`home`, with what the file now shows."""
        self.file.follow()
        home, path = self.home.but(notebook=self.file.scope), self.path
        if path is None or (file := id_of(path)) is None:
            return home
        if (state := (file, path.stat().st_mtime_ns)) != self._looked_at:
            self._looked_at, level = state, "metadata" if has_metadata or self.asker.held else "output"
            if (home.file, home.seen) != (file, level) and mentions(path, home.id):
                return home.but(file=file, seen="metadata" if home.seen == "metadata" else level)
        return home.but(file=file) if home.file is None and not self.file.doubted else home
