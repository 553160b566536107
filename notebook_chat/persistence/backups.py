"""The copies that browsers keep. Running a cell clears its output, which on a remote kernel may be the only other."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping

from ..errors import Refusal
from ..storage import homes
from ..storage.homes import Home
from ..storage.record import Record, parse
from ..wire.browser import Browser
from ..wire.calls import DropBackups, ListBackup, PageStamp, RecallPage
from .stores import Stores, on_disk


class Backups:
    def __init__(self, stores: Stores, browsers: Mapping[str, Browser]) -> None:
        self._stores, self._browsers = stores, browsers
        self.found: Callable[[list[Record]], Awaitable[None]] | None = None  # takes a conversation that we lack
        self._asked = False

    async def recall(self) -> None:
        """Once, before the first save replaces it."""
        if self._asked or (browser := next(iter(self._browsers.values()), None)) is None:
            return
        self._asked, cache = True, self._stores.place.name_in_browser
        records: list[Record] = []
        with contextlib.suppress(Refusal):
            while saved := (await browser.call(RecallPage(cache=cache, page=len(records)))).record:
                records.append(parse(saved))
                if len(records) == 1 and not await self._is_lacking(records[0]):
                    return
        if records and records[0].messages and self.found:
            await self.found(records)

    async def pages_in(self, browser: Browser) -> Mapping[int, PageStamp]:
        """By number, those that it can put into the notebook by itself."""
        return dict((await browser.call(ListBackup(cache=self._stores.place.name_in_browser))).pages)

    async def drop(self, home: Home, conversations: list[str] | None, only: Browser | None = None) -> None:
        """None stands for any conversation."""
        request = DropBackups(id=home.id, mark=home.mark, conversations=conversations)
        browsers = [only] if only else self._browsers.values()
        await asyncio.gather(*(browser.call(request) for browser in browsers), return_exceptions=True)

    async def _is_lacking(self, record: Record) -> bool:
        """Not if another chat on this machine has it, such as that of a notebook which had this one's name."""
        state, own = self._stores.store.state, self._stores.place.home.journal
        if record.conversation is None or record.conversation.id in (state.conversation.id, *state.deleted):
            return False
        return not any(home.id == record.id and home.journal != own for home in await on_disk(homes.every))
