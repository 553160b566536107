"""Words what differs between two moments of the kernel and its notebook: in a few lines, and with no value."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..conversation.messages import SituationNote
from ..hosts import host
from .cell_order import kernel_past
from .chat_cells import chat_cells
from .outline import Sketch, digest_of
from .run_log import Run, run_log
from .shapes import Shape

_CELLS, _VARIABLES, _NAME_CHARS = 10, 20, 60
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)  # as nbformat has it. VS Code sends an address, which no tool takes
_NO_CELL = Sketch(0, 0, False)
_FROM = "From the chat, not from the user."


@dataclass
class Moment:
    variables: dict[str, Shape]
    cells: Mapping[str, Sketch] | None  # None where no browser tells
    runs: int  # the length of the run log


def note_between(before: Moment, now: Moment, *, with_cells: bool) -> SituationNote | None:
    note = _Note(now)
    if with_cells:
        runs = run_log().runs[before.runs : now.runs]
        note.add_runs(before.runs)
        if before.cells is not None and now.cells is not None and before.cells is not now.cells:
            note.add_edits(before.cells, now.cells, runs)
    if (old := before.variables) != (new := now.variables):
        changed = [name for name, shape in new.items() if old.get(name, shape) != shape]
        note.add_variables("New variables", [name for name in new if name not in old], lambda name: _shape(new[name]))
        note.add_variables(
            "Changed type or shape", changed, lambda name: f"{_shape(new[name])}, was {_shape(old[name])}"
        )
        note.add_variables("Variables gone", [name for name in old if name not in new], lambda _: "")
    return note.finished("Since your last turn:")


def first_note(now: Moment, *, with_cells: bool, restarted: bool) -> SituationNote | None:
    """For a session that has heard nothing of this kernel."""
    note = _Note(now)
    if restarted:
        what = "The kernel was restarted" if host.kernel() else "Python was started again"
        note.lines.append(f"{what}. Earlier variables and imports are gone, unless they have been made again.")
        if with_cells and host.kernel():
            note.lines.append("Cells may have been edited too, so read one before you rely on it.")
    if with_cells:
        note.add_runs(0, only_failed=not restarted)
    note.add_variables("Variables now", list(now.variables), lambda name: _shape(now.variables[name]))
    return note.finished("Since your last turn:" if restarted else "As you begin:", ["a restart"] * restarted)


class _Note:
    def __init__(self, now: Moment) -> None:
        self.lines: list[str] = []
        self._now = now
        self._cells: set[str] = set()  # all that it speaks of, by name or in a count
        self._variables = 0

    def add_runs(self, start: int, *, only_failed: bool = False) -> None:
        last = self._last_runs(start)
        failed = [key for key, run in last.items() if run.error]
        if not only_failed:
            self._add_cells("The user ran", [key for key, run in last.items() if not run.error], lambda _: "")
        self._add_cells("Failed when the user ran them", failed, lambda key: _name(last[key].error))

    def add_edits(self, old: Mapping[str, Sketch], new: Mapping[str, Sketch], runs: Sequence[Run]) -> None:
        asking = chat_cells()
        last = {run.cell_id: run for run in runs}

        def has_run(key: str) -> bool:
            return key in last and digest_of(last[key].source) == new[key].digest

        def only_asked(key: str) -> bool:
            return bool(asking.running and asking.running.id == key) or (last.get(key) in asking.runs and has_run(key))

        def state(key: str) -> str:
            if key == kernel_past().running:
                return "running now"
            if not (new[key].is_code and new[key].digest) or has_run(key):
                return ""
            is_kept = digest_of(kernel_past().kept.get(key, "")) == new[key].digest
            return "kept from steps that already ran in the chat" if is_kept else "not run since"

        differing = [key for key, cell in new.items() if cell.digest != old.get(key, _NO_CELL).digest]
        differing = [key for key in differing if not only_asked(key)]
        # An empty cell is no news: Shift+Enter makes one. It counts as added once something is written in it.
        self._add_cells("Edited", [key for key in differing if old.get(key, _NO_CELL).digest], state)
        added = {key: new[key].digest for key in differing if not old.get(key, _NO_CELL).digest}
        gone = {key: cell.digest for key, cell in old.items() if cell.digest and key not in new}
        self._add_cells("Added", _unmatched(added, gone), state)
        self._add_cells("Deleted", _unmatched(gone, added), lambda key: f"was cell {old[key].number}")

    def add_variables(self, title: str, names: Sequence[str], detail: Callable[[str], str]) -> None:
        """The newest are named."""
        self._variables += len(names)
        if names:
            shown = [_with(_name(name), detail(name)) for name in names[-_VARIABLES:]]
            more = [f"and {len(names) - len(shown):,} more"] * (len(names) > len(shown))
            self.lines.append(f"{title}: {', '.join([*shown, *more])}")

    def finished(self, opening: str, subjects: Iterable[str] = ()) -> SituationNote | None:
        if not self.lines:
            return None
        counts = {"cell": len(self._cells), "variable": self._variables}
        summary = ", ".join([*subjects, *(_counted(count, noun) for noun, count in counts.items() if count)])
        lines = "".join(f"- {line}\n" for line in self.lines)
        return SituationNote(summary=summary, text=f"<situation>\n{_FROM} {opening}\n{lines}</situation>\n")

    def _last_runs(self, start: int) -> dict[str, Run]:
        """The person's last run of each cell, oldest first, by the cell's id or else by a key that is no id."""
        runs, asking = run_log().runs, chat_cells().runs
        has_ids = any(runs[at].cell_id for at in range(start))
        by_digest: dict[int, str] | None = None
        last: dict[str, Run] = {}
        for run in runs[start : self._now.runs]:
            if key := run.cell_id:
                has_ids = True
            elif has_ids or run.reply:  # where cells have ids, this is no cell: an extension's code, or the chat's
                continue
            else:  # perhaps from before the first chat
                by_digest = _unique_digests(self._now.cells or {}) if by_digest is None else by_digest
                key = by_digest.get(digest := digest_of(run.source)) or f":{digest}"
            if run.reply is None:
                last.pop(key, None)
                if run.error or run not in asking:
                    last[key] = run
            elif key in last and not run.failed_line:  # an agent has fixed it
                last[key] = run
        return last

    def _add_cells(self, title: str, keys: Collection[str], detail: Callable[[str], str]) -> None:
        """The last ones are named, as far as they can be."""
        self._cells.update(keys)
        cells, shown = self._now.cells or {}, list[str]()
        for key in list(keys)[-_CELLS:]:
            known_id = f"id {key}" if _ID.fullmatch(key) and not host.is_colab() else ""
            if key in cells:
                shown.append(_with(f"cell {cells[key].number}", known_id, detail(key)))
            elif known_id or detail(key):
                shown.append(_with("a cell", known_id, detail(key)))
        if rest := len(keys) - len(shown):
            shown.append(f"and {rest:,} more" if shown else _counted(rest, "cell"))
        if shown:
            self.lines.append(f"{title}: {', '.join(shown)}")


def _unmatched(digests: Mapping[str, int], others: Mapping[str, int]) -> list[str]:
    """The rest only got another id, as all do when a notebook from before nbformat 4.5 is opened again."""
    left, keys = Counter(others.values()), []
    for key, digest in digests.items():
        left[digest] -= 1
        keys += [key] * (left[digest] < 0)
    return keys


def _unique_digests(cells: Mapping[str, Sketch]) -> dict[int, str]:
    """Empty text where several cells are alike."""
    found: dict[int, str] = {}
    for key, cell in cells.items():
        found[cell.digest] = "" if cell.digest in found else key
    return found


def _shape(shape: Shape) -> str:
    kind, size = shape
    if isinstance(size, int):
        return f"{_name(kind)} of {size:,}"
    return f"{_name(kind)} {' × '.join(f'{n:,}' if type(n) is int else '?' for n in (size or ())[:8])}".strip()


def _name(name: str) -> str:
    """A class can be given any text as its name."""
    return (name if len(name) <= _NAME_CHARS else f"{name[:_NAME_CHARS]}…") if name.isidentifier() else "unnamed"


def _with(subject: str, *details: str) -> str:
    return f"{subject} ({', '.join(filter(None, details))})" if any(details) else subject


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
