"""Keeps the notebook's copy of a chat up to date: through the browser where it can reach the document, or else as
a display update from the kernel."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from .. import background
from ..errors import Refusal
from ..hosts.outputs import Output
from ..storage import pages
from ..storage.record import METADATA_PREFIX, MIME
from ..wire.browser import Browser
from ..wire.calls import PageStamp, SavePage
from .backups import Backups
from .paging import Page, Paging
from .stores import Stores

_QUIET_SECONDS = 0.25
_VIEW_PATIENCE_SECONDS = 2.0
_SENDING_SECONDS = 0.1
_LATE_SECONDS = 5.0  # that an output waits for the widget to be drawn, by when the old ones have been cleared


class CellOutput:
    def __init__(self, stores: Stores, browsers: Mapping[str, Browser], busy: Callable[[], bool]) -> None:
        self._stores, self._browsers, self._busy = stores, browsers, busy
        self.output: Output | None = None
        self.backups, self.paging = Backups(stores, browsers), Paging(stores)
        self._widgets: list[str] = []  # the models that outputs show it by: its own, or its containers'
        self._has: dict[str, dict[int, str]] = {}  # by browser: the stamp of each page that it has been given
        self._given_as: dict[str, object] = {}
        self._kernel_has: dict[int, list[str]] = {}  # by slot of the output: the stamps of its pages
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
        self.output, self._kernel_has, self._has = output, {}, {}
        self._widgets = [*self._widgets, *widgets] if output else []
        late = output and output.is_late and not any(browser.views for browser in self._browsers.values())
        self._held_back_until = asyncio.get_running_loop().time() + _LATE_SECONDS if late else 0.0
        self.write_soon(_QUIET_SECONDS if self._browsers else _VIEW_PATIENCE_SECONDS)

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
            self._write_from_kernel(await self.paging.current({}, drawn=True))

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
        takes_out = self._stores.mode == "local" or not self.paging.pages
        all_have_it = self._has and self._browsers.keys() <= self._has.keys()
        if self._busy() and all_have_it and not takes_out:  # the end of the turn saves
            return
        async with self._writing:
            await self.backups.recall()
            if not self.output and not self._browsers:
                return
            current = await self.paging.current(await self._last_cut(), drawn=not self._stores.browser_writes)
            if not self._stores.browser_writes:
                self._write_from_kernel(current)
            browsers = list(self._browsers.values())
            self._has = {browser.id: self._has.get(browser.id, {}) for browser in browsers}
            # Browsers that share one document must not each write it, so the one last heard from does.
            idle = [browser for browser in browsers if browser.shared][:-1]
            for browser in idle:
                self._pass_over(browser, current)
            await asyncio.gather(*(self._give(browser, current) for browser in browsers if browser not in idle))

    def _pass_over(self, browser: Browser, current: list[Page]) -> None:
        """Another writes over the pages that it once wrote, but not over its backup of them."""
        has, stores = self._has[browser.id], self._stores
        self._has[browser.id] = {at: page.stamp for at, page in enumerate(current) if has.get(at) == page.stamp}
        if (unwanted := None if stores.mode == "local" else sorted(stores.store.state.deleted)) != []:
            background.spawn(self.backups.drop(stores.place.home, unwanted, browser))

    async def _last_cut(self) -> Mapping[int, PageStamp]:
        """How an earlier kernel cut the chat into pages, if this one has yet to and a browser knows."""
        if self._stores.browser_writes and self._stores.mode == "notebook" and self._browsers and not self.paging.pages:
            with contextlib.suppress(Refusal):
                return await self.backups.pages_in(list(self._browsers.values())[-1])
        return {}

    def _write_from_kernel(self, current: list[Page]) -> None:
        if (wait := self._held_back_until - asyncio.get_running_loop().time()) > 0:
            self.write_soon(wait)
        elif output := self.output:
            if self.paging.untouched is None:
                groups = pages.grouped(current, output.slots)
            else:  # what cannot be read cannot be joined
                groups = [current[slot : slot + 1] for slot in range(max(output.slots, len(current)))]
            for slot, group in enumerate(groups):
                if self._kernel_has.get(slot) != (stamps := [page.stamp for page in group]):
                    self._kernel_has[slot] = stamps
                    output.update(slot, pages.joined([pages.anchored(page.bundle, output.anchor) for page in group]))

    async def _give(self, browser: Browser, current: list[Page]) -> None:
        """One page at a time, so that the browser stays responsive. One that it has a backup of is not sent again."""
        stores, has, anchor, home = (
            self._stores,
            self._has.setdefault(browser.id, {}),
            self.anchor,
            self._stores.place.home,
        )
        header = stores.header().model_dump(mode="json", exclude_none=True) if self.paging.untouched is None else None
        saving = partial(
            SavePage,
            cache=stores.place.name_in_browser,
            keep=stores.mode == "notebook" and self.paging.untouched is None,
            anchor=anchor,
            widgets=self._widgets,
            id=home.id,
            key=home.key,
            mark=home.mark,
            cell=home.cell if header else None,
            order=home.order,
            metadata=header
            and {METADATA_PREFIX + key: None for key in stores.former_keys} | {METADATA_PREFIX + home.key: header},
            count=len(current),
        )
        if self._given_as.get(browser.id) != (labels := (stores.place.name_in_browser, home.cell, home.order)):
            self._given_as[browser.id] = labels
            has.clear()
        shrunk = has.keys() - range(len(current))
        for number in shrunk:
            del has[number]
        with contextlib.suppress(Refusal):  # it has gone; should it come back, it says hello again
            backed_up = {} if has else await self.backups.pages_in(browser)
            for number, page in enumerate(current):
                if has.get(number) == page.stamp and not (shrunk and number == 0):
                    continue
                stamp = PageStamp(stamp=page.stamp, count=page.count)
                save = partial(saving, page=number, stamp=stamp)
                saved = await browser.call(save(data=None)) if backed_up.get(number) == stamp else None
                if saved is None or saved.lacking:
                    # A browser that only keeps a backup needs no HTML.
                    data = page.bundle if browser.notebook is not None else {MIME: page.bundle.get(MIME)}
                    saved = await browser.call(save(data=data))
                has[number] = page.stamp
                stores.follow_path(saved.path)
