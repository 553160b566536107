"""Results that a notebook already holds stay in it, and the chat offers once to remove them."""

from ..banners import Banners
from ..errors import Refusal
from ..storage import results
from ..storage.record import Record
from .autosave import Autosave


class OldResults:
    def __init__(self, autosave: Autosave, banners: Banners) -> None:
        self._autosave, self._banners = autosave, banners
        self._stores, self._store = autosave.stores, autosave.stores.store

    def found(self, records: list[Record]) -> None:
        if self._store.state.old_results != "removed":  # the notebook may not have been saved since
            self._stores.held_results = {m.id for page in records for m in page.messages if results.holds_results(m)}
        self.offer_removal()

    def remove(self) -> None:
        if self._stores.held_results:
            self._stores.held_results = set()
            self._store.update(old_results="removed")
            self._autosave.output.paging.note_all()
            self.offer_removal()

    def offer_removal(self) -> None:
        stores = self._stores
        due = stores.held_results and not (stores.full or self._store.state.old_results) and stores.mode == "notebook"
        text = (
            "This notebook holds what tools returned and what attachments held, which may be values from your data. "
            "New ones are kept on this machine only."
        )
        actions = {"Remove from the notebook": self._remove_once_journalled, "Keep": self._keep}
        self._banners.set("results", text if due else None, "info", actions, dismissed=self._keep)

    async def _keep(self) -> None:
        self._store.update(old_results="kept")

    async def _remove_once_journalled(self) -> None:
        await self._autosave.journal.write()
        if not self._autosave.journal.is_current:
            self.offer_removal()
            raise Refusal("They could not be put in the journal first, so they were left. Export the chat.")
        self.remove()
