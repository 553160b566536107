"""Keeps the notebook's copy of a chat up to date: through the browser where it can reach the document, or else as
a display update from the kernel."""

import asyncio
import contextlib
import threading
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .. import background
from ..conversation.messages import Message
from ..errors import Refusal
from ..hosts.outputs import Output
from ..storage import pages, results
from ..storage.record import METADATA_PREFIX, MIME, Bundle, Record
from ..wire.browser import Browser
from ..wire.calls import SavePage
from .backups import Backups
from .stores import Stores

_QUIET_SECONDS = 0.25
_VIEW_PATIENCE_SECONDS = 2.0
_SENDING_SECONDS = 0.1
_LATE_SECONDS = 5.0  # that an output waits for the widget to be drawn, by when the old ones have been cleared


class CellOutput:
    def __init__(self, stores: Stores, browsers: Mapping[str, Browser], busy: Callable[[], bool]) -> None:
        self._stores, self._browsers, self._busy = stores, browsers, busy
        self._transcript = stores.store.transcript
        self.output: Output | None = None
        self.untouched: list[Any] | None = None  # pages that could not be read, and are put back as they were
        self.backups = Backups(stores, browsers)
        self._pages: dict[int, Bundle] = {}
        self._starts = [0]  # the position of each page's first message
        self._widgets: list[str] = []  # the models that outputs show it by: its own, or its containers'
        self._head: object = None
        self._has: dict[str, dict[int, Bundle]] = {}  # by browser: the pages it has been given
        self._given_as: dict[str, object] = {}
        self._kernel_has: list[Bundle] = []
        self._held_back_until = 0.0
        self._due: asyncio.TimerHandle | None = None
        self._writing = asyncio.Lock()

    @property
    def anchor(self) -> str | None:
        return self.output.anchor if self.output else None

    def attach(self, output: Output | None, widgets: Sequence[str] = ()) -> None:
        """The chat has been displayed, with `output` after it. An earlier display gives up its copy."""
        if self.output and output:
            self.output.empty()
        self.output, self._kernel_has, self._has = output, [], {}
        self._widgets = [*self._widgets, *widgets] if output else []
        late = output and output.is_late and not any(browser.views for browser in self._browsers.values())
        self._held_back_until = asyncio.get_running_loop().time() + _LATE_SECONDS if late else 0.0
        self.write_soon(_QUIET_SECONDS if self._browsers else _VIEW_PATIENCE_SECONDS)

    def _copy(self, message: Message) -> Message:
        whole = self._stores.full or message.id in self._stores.held_results
        return pages.bounded(message if whole else results.without_results(message))

    def note(self, message: Message) -> None:
        self._pages.pop(bisect_right(self._starts, self._transcript.position(message.id) or 0) - 1, None)

    def note_all(self) -> None:
        self._pages, self._starts = {}, [0]

    def browser_arrived(self, browser: Browser) -> None:
        self._stores.follow_path(browser.notebook)
        self._stores.shown = True
        self._stores.browser_writes |= browser.notebook is not None
        self._has.pop(browser.id, None)
        self._stores.moved()

    def view_appeared(self, browser: Browser) -> None:
        """Its outputs may be old ones, as after a revert or an undo."""
        self._held_back_until = 0.0
        self._has.pop(browser.id, None)
        self.write_soon()

    def write_soon(self, delay: float = _QUIET_SECONDS) -> None:
        if self._stores.mode != "off":
            if self._due:
                self._due.cancel()
            self._due = asyncio.get_running_loop().call_later(delay, lambda: background.spawn(self._write()))

    async def write_now(self) -> None:
        """For when no later chance may come. A browser cannot be waited for, so it writes in its own time."""
        if not self._stores.browser_writes and self.output and self._stores.mode != "off":
            await self._stores.restored()
            self._write_from_kernel(await self._render())

    async def write_last(self) -> None:
        """The notebook may be saved as soon as the chat has closed, so its browsers get a moment to take the pages."""
        await self.write_now()
        if self._stores.browser_writes and self._stores.mode != "off":
            can_hear = threading.main_thread().is_alive()  # a kernel that is ending can still send
            patience = _VIEW_PATIENCE_SECONDS if can_hear else _SENDING_SECONDS
            await asyncio.wait([background.spawn(self._write())], timeout=patience)

    async def _write(self) -> None:
        self._due = None
        async with self._stores.looking:
            await self._stores.restored(hurry=False)
        if self._busy() and self._has:  # the end of the turn saves
            return
        async with self._writing:
            await self.backups.recall()
            if not self.output and not self._browsers:
                return
            bundles = await self._render()
            if not self._stores.browser_writes:
                self._write_from_kernel(bundles)
            browsers = list(self._browsers.values())
            self._has = {browser.id: self._has.get(browser.id, {}) for browser in browsers}
            # Browsers that share one document must not each write it.
            writer = next((browser for browser in reversed(browsers) if browser.shared), None)
            await asyncio.gather(
                *(self._give(browser, bundles) for browser in browsers if not browser.shared or browser is writer)
            )

    async def _render(self) -> list[Bundle]:
        stores, messages = self._stores, self._transcript.messages
        if self.untouched is not None:
            note = pages.bundle(Record(**dict(stores.header())))["text/html"]
            return [{"text/html": note, MIME: record} for record in self.untouched] or [{"text/html": note}]
        if stores.mode == "local":
            return [pages.bundle(stores.record(None))]
        starts = self._starts
        if (head := stores.record([])) != self._head:  # the first page shows the title; the last has the latest config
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
                bundle = self._pages[number] = pages.bundle(stores.record(part, number))
                await asyncio.sleep(0)
                if starts is not self._starts:  # another conversation has taken its place
                    return await self._render()
            bundles.append(bundle)
        return bundles

    def _write_from_kernel(self, bundles: list[Bundle]) -> None:
        if (wait := self._held_back_until - asyncio.get_running_loop().time()) > 0:
            self.write_soon(wait)
        elif self.output and bundles != self._kernel_has:
            self._kernel_has, bundles = bundles, [pages.anchored(bundle, self.output.anchor) for bundle in bundles]
            self.output.update(bundles[0] if len(bundles) == 1 or self.untouched is not None else pages.joined(bundles))

    async def _give(self, browser: Browser, bundles: list[Bundle]) -> None:
        """One page at a time, so that the browser stays responsive."""
        stores, has, anchor, home = (
            self._stores,
            self._has.setdefault(browser.id, {}),
            self.anchor,
            self._stores.place.home,
        )
        header = stores.header().model_dump(mode="json", exclude_none=True) if self.untouched is None else None
        saving = partial(
            SavePage,
            cache=stores.place.name_in_browser,
            keep=stores.mode == "notebook" and self.untouched is None,
            anchor=anchor,
            widgets=self._widgets,
            id=home.id,
            key=home.key,
            mark=home.mark,
            cell=home.cell if header else None,
            order=home.order,
            metadata=header
            and {METADATA_PREFIX + key: None for key in stores.former_keys} | {METADATA_PREFIX + home.key: header},
            count=len(bundles),
        )
        if self._given_as.get(browser.id) != (labels := (stores.place.name_in_browser, home.cell, home.order)):
            self._given_as[browser.id] = labels
            has.clear()
        shrunk = has.keys() - range(len(bundles))
        for number in shrunk:
            del has[number]
        with contextlib.suppress(Refusal):  # it has gone; should it come back, it says hello again
            for number, bundle in enumerate(bundles):
                if has.get(number) != bundle or (shrunk and number == 0):
                    # A browser that only keeps a backup needs no HTML.
                    data = pages.anchored(bundle, anchor) if browser.notebook is not None else {MIME: bundle.get(MIME)}
                    saved = await browser.call(saving(page=number, data=data))
                    has[number] = bundle
                    stores.follow_path(saved.path)
