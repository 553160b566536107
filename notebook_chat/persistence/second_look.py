"""Once a browser shows a new chat, the notebook's real path and its unsaved cells may tell which chat was meant."""

import contextlib
from collections.abc import Callable

from ..banners import Banners
from ..errors import Refusal
from ..storage import homes
from ..storage.homes import Home
from ..storage.identity import Finder, Match
from ..storage.journal import JournalError, Summary
from ..storage.place import PLACES
from .restore import Restore
from .stores import Stores, on_disk


class SecondLook:
    def __init__(self, stores: Stores, restore: Restore, banners: Banners) -> None:
        self._stores, self._place, self._restore, self._banners = stores, stores.place, restore, banners
        self._looked_for: object = None  # once for each run of the cell
        self.reopened: Callable[[], None] = lambda: None

    async def take(self) -> None:
        """Go on with the chat that is sure now, or else offer the likely one."""
        stores, place = self._stores, self._place
        if self._looked_for is place.asker or not place.journalled:
            return
        if not self._is_untouched or (place.match.how in ("same", "moved") and self._has_words):
            return
        self._looked_for = place.asker
        async with stores.looking:
            live = await stores.live_cells()  # the chat stays usable while the browser answers
            async with stores.switching:
                finder, first = await stores.finder_with(live), place.match
                match = await on_disk(finder.match) if first.how not in ("same", "moved") else first
                if self._is_news(match) and self._is_untouched:
                    await self._become(finder, match)
                elif not self._has_words and (likely := await on_disk(lambda: self._likely(finder))):
                    self._offer(*likely)

    def withdraw_offer(self) -> None:
        self._banners.set("likely", None)

    def _is_news(self, match: Match) -> bool:
        place, first = self._place, self._place.match
        if match.how == "new" or match is first or (first.how == "new" and match.id == place.home.id):
            return False
        return (match.how, match.id) != (first.how, first.id) or place.found_in != place.file.id

    @property
    def _has_words(self) -> bool:
        return any(message.role != "system" for message in self._stores.store.transcript.messages)

    @property
    def _is_untouched(self) -> bool:
        return not self._stores.store.state.queue and self._restore.opened_with == self._stores.last_words

    def _likely(self, finder: Finder) -> tuple[Home, Summary] | None:
        with contextlib.suppress(JournalError):
            if self._stores.journal and any(summary.count for summary in self._stores.journal.conversations()):
                return None  # the person has asked for a new conversation
        for home in finder.likely():
            with contextlib.suppress(JournalError):
                entry = home.file_of_journal.chat()
                if entry and (summary := home.file_of_journal.conversation(entry.conversation)) and summary.count:
                    return home, summary
        return None

    def _offer(self, home: Home, summary: Summary) -> None:
        async def go_on() -> None:
            async with self._stores.switching:
                finder = await self._stores.finder()
                now = next((other for other in finder.likely() if other.journal == home.journal), None)
                if now is None or not self._is_untouched:
                    raise Refusal("That chat has been opened elsewhere since. Look in History.")
                # A chat that the file carries keeps its id, so that version control sees no change.
                kept = self._place.home.id if self._place.home.id in finder.saved.keys else None
                await self._become(finder, Match("same" if now in finder.unclaimed() else "moved", kept or now.id, now))

        title = summary.entry.conversation.title or summary.opening
        text = f"Looking for “{title}”? It has {summary.count:,} message{'s' * (summary.count != 1)}."
        self._banners.set("likely", text, "info", {"Continue it here": go_on})

    async def _become(self, finder: Finder, match: Match) -> None:
        place, stores = self._place, self._stores
        other = PLACES.get(match.home.journal) if match.home and match.how != "copy" else None
        if other and other.release and other.on_show() is not None:
            await other.release()
        left, shown = place.home, len(stores.store.transcript.messages)
        await self._restore.leave()
        place.take(finder, match)
        place.register()
        stores.former_keys.add(left.key)
        await on_disk(lambda: _discard(left, shown))
        await self._restore.run(at_once=True)
        self.reopened()


def _discard(home: Home, shown: int) -> None:
    """Unless it holds more than the messages that were shown, which are a copy's or mere notices."""
    with contextlib.suppress(Refusal):
        if sum(summary.count for summary in home.file_of_journal.conversations()) <= shown:
            homes.remove(home)
