"""Keeps the notebook's copy of a chat up to date: through the browser where it can reach the document, or else as
a display update from the kernel."""

import asyncio
import contextlib
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..conversation.messages import Message
from ..errors import Refusal
from ..hosts import background
from ..hosts.outputs import Output
from ..storage import results
from ..storage.journal import OldResults
from ..storage.notebook import Found
from ..storage.record import METADATA_PREFIX, MIME, Bundle, Record, parse
from ..view.browsers import View

if TYPE_CHECKING:
    from ..room.room import Room

_QUIET_SECONDS = 0.25
_VIEW_PATIENCE_SECONDS = 2.0


class CellOutput:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self.output: Output | None = None
        self.untouched: list[Any] | None = None  # pages that could not be read, and are put back as they were
        self.held_results: set[str] = set()  # messages whose results the notebook already had, and so keeps
        self.old_results: OldResults | None = None
        self._full = False
        self._pages: dict[int, Bundle] = {}
        self._starts = [0]  # the position of each page's first message
        self._widgets: list[str] = []  # the models that outputs show it by: its own, or its containers'
        self._head: object = None
        self._has: dict[str, dict[int, Bundle]] = {}  # by view: the pages it has been given
        self._kernel_has: list[Bundle] = []
        self._browser_writes = False
        self._recalled = False
        self._due: asyncio.TimerHandle | None = None
        self._writing = asyncio.Lock()

    @property
    def anchor(self) -> str | None:
        return self.output.anchor if self.output else None

    def attach(self, output: Output | None, widgets: Sequence[str] = ()) -> None:
        """The chat has been displayed, with `output` after it. An earlier display gives up its copy."""
        if self.output and output:
            self.output.update({"text/html": ""})
        self.output, self._kernel_has, self._has = output, [], {}
        self._widgets = [*self._widgets, *widgets] if output else []
        self._room.changed()
        self.write_soon(_QUIET_SECONDS if self._room.views.all else _VIEW_PATIENCE_SECONDS)

    def leave_untouched(self, found: Found) -> None:
        self.untouched = found.unreadable
        text = f"The chat saved in this notebook was left untouched. {found.problem}"
        self._room.banners.set("record", f"{text} Until then, new messages are kept on this computer only.")

    def keep_results(self, *, full: bool) -> None:
        if full != self._full:
            self._full = full
            self.note_all()
        self._offer_removal()

    @property
    def holds_results(self) -> bool:
        return self._full or bool(self.held_results)

    def found(self, records: list[Record]) -> None:
        if self.old_results != "removed":  # the notebook may not have been saved since
            self.held_results = {m.id for record in records for m in record.messages if results.holds_results(m)}
        self._offer_removal()

    def remove_results(self) -> None:
        if self.held_results:
            self.held_results, self.old_results = set(), "removed"
            self.note_all()
            self._offer_removal()
            self._room.changed(config=True)

    def _offer_removal(self) -> None:
        room = self._room

        async def keep() -> None:
            self.old_results = "kept"
            room.changed(config=True)

        async def remove() -> None:
            await room.saving.write_journal()
            if not room.saving.is_journalled:
                self._offer_removal()
                raise Refusal("They could not be put in the journal first, so they were left. Export the chat.")
            self.remove_results()

        due = self.held_results and not (self._full or self.old_results) and room.saving.mode == "notebook"
        text = (
            "This notebook holds what tools returned and what attachments held, which may be values from your data. "
            "New ones are kept on this machine only."
        )
        actions = {"Remove from the notebook": remove, "Keep": keep}
        room.banners.set("results", text if due else None, "info", actions, dismissed=keep)

    def _copy(self, message: Message) -> Message:
        from ..storage import pages

        whole = self._full or message.id in self.held_results
        return pages.bounded(message if whole else results.without_results(message))

    def note(self, message: Message) -> None:
        self._pages.pop(bisect_right(self._starts, self._room.transcript.position(message.id) or 0) - 1, None)

    def note_all(self) -> None:
        self._pages, self._starts = {}, [0]

    def view_arrived(self, view: View) -> None:
        self._browser_writes = self._browser_writes or view.notebook is not None
        self._has.pop(view.id, None)
        self.write_soon()

    def write_soon(self, delay: float = _QUIET_SECONDS) -> None:
        if self._room.saving.mode != "off":
            if self._due:
                self._due.cancel()
            self._due = asyncio.get_running_loop().call_later(delay, lambda: background.spawn(self._write()))

    async def write_now(self) -> None:
        """For when no later chance may come. A browser cannot be waited for, so it writes in its own time."""
        if not self._browser_writes and self.output and self._room.saving.mode != "off":
            await self._room.saving.restored()
            self._write_from_kernel(await self._render())

    async def _write(self) -> None:
        room = self._room
        self._due = None
        await room.saving.restored(hurry=False)
        if room.turns and self._has:  # the end of the turn saves
            return
        async with self._writing:
            await self._recall()
            if not self.output and not room.views.all:
                return
            bundles = await self._render()
            if not self._browser_writes:
                self._write_from_kernel(bundles)
            views = list(room.views.all.values())
            self._has = {view.id: self._has.get(view.id, {}) for view in views}
            # Browsers that share one document must not each write it.
            writer = next((view for view in reversed(views) if view.shared), None)
            await asyncio.gather(*(self._give(view, bundles) for view in views if not view.shared or view is writer))

    async def _render(self) -> list[Bundle]:
        from ..storage import pages

        saving, messages = self._room.saving, self._room.transcript.messages
        if self.untouched is not None:
            note = pages.bundle(Record(**dict(saving.header())))["text/html"]
            return [{"text/html": note, MIME: record} for record in self.untouched] or [{"text/html": note}]
        if saving.mode == "local":
            return [pages.bundle(Record(**dict(saving.header()), deleted=sorted(saving.deleted)))]
        starts = self._starts
        if (head := saving.record([])) != self._head:  # the first page shows the title; the last has the latest config
            self._head = head
            for number in (0, len(starts) - 1):
                self._pages.pop(number, None)
        bundles = []
        for number, start in enumerate(starts):  # it grows as the last page fills
            if (bundle := self._pages.get(number)) is None:
                if number + 1 < len(starts):
                    part = [self._copy(message) for message in messages[start : starts[number + 1]]]
                elif start + len(part := pages.filled_from(messages, start, self._copy)) < len(messages):
                    starts.append(start + len(part))
                bundle = self._pages[number] = pages.bundle(saving.record(part, number))
                await asyncio.sleep(0)
                if starts is not self._starts:  # another conversation has taken its place
                    return await self._render()
            bundles.append(bundle)
        return bundles

    def _write_from_kernel(self, bundles: list[Bundle]) -> None:
        from ..storage import pages

        if self.output and bundles != self._kernel_has:
            self._kernel_has, bundles = bundles, [pages.anchored(bundle, self.output.anchor) for bundle in bundles]
            self.output.update(bundles[0] if len(bundles) == 1 or self.untouched is not None else pages.joined(bundles))

    async def _give(self, view: View, bundles: list[Bundle]) -> None:
        """One page at a time, so that the browser stays responsive."""
        from ..storage import pages

        saving, has, anchor = self._room.saving, self._has[view.id], self.anchor
        header = saving.header().model_dump(mode="json", exclude_none=True) if self.untouched is None else None
        common = {
            "cache": self.cache_name,
            "keep": saving.mode == "notebook" and self.untouched is None,
            "anchor": anchor,
            "widgets": self._widgets,
            "key": saving.place.key,
            "metadata": header and {METADATA_PREFIX + saving.place.key: header},
            "count": len(bundles),
        }
        shrunk = has.keys() - range(len(bundles))
        for number in shrunk:
            del has[number]
        with contextlib.suppress(Refusal):  # it has gone; should it come back, it says hello again
            for number, bundle in enumerate(bundles):
                if has.get(number) != bundle or (shrunk and number == 0):
                    # A browser that only keeps a spare copy needs no HTML.
                    data = pages.anchored(bundle, anchor) if view.notebook is not None else {MIME: bundle.get(MIME)}
                    path = await self._room.views.call(view, "save", common | {"page": number, "data": data})
                    has[number] = bundle
                    saving.follow_path(path if isinstance(path, str) else None)

    @property
    def cache_name(self) -> str:
        place = self._room.saving.place
        return f"{place.scope}|{place.key}"

    async def _recall(self) -> None:
        """Running a cell clears its output, which on a remote kernel may be the only copy but for the browser's."""
        room, saving = self._room, self._room.saving
        view = next(iter(room.views.all.values()), None)
        if self._recalled or view is None:
            return
        self._recalled = True
        records: list[Record] = []
        with contextlib.suppress(Refusal):
            while saved := await room.views.call(view, "recall", {"cache": self.cache_name, "page": len(records)}):
                records.append(parse(saved))
                if records[0].id == saving.id or getattr(records[0].conversation, "id", None) == saving.conversation.id:
                    return
        conversation = records[0].conversation if records else None
        if conversation and conversation.id not in saving.deleted and records[0].messages:
            await room.history.offer(records)
