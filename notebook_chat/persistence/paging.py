"""Cuts the conversation into the pages that a notebook holds, and draws a page only once something needs it."""

import asyncio
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, Self

from ..conversation.messages import Message
from ..storage import pages, results
from ..storage.homes import digest
from ..storage.record import MIME, Bundle, Record
from ..wire.calls import PageStamp
from .stores import Stores


@dataclass
class Page:
    stamp: str  # the same for as long as the page would be, in this kernel or a later one
    draw: Callable[[], Bundle]
    start: int = 0  # the position of its first message
    count: int = 0

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        return cls(digest(repr(bundle.get(MIME))), lambda: bundle)

    @cached_property
    def bundle(self) -> Bundle:
        return self.draw()


class Paging:
    def __init__(self, stores: Stores) -> None:
        self._stores, self._transcript = stores, stores.store.transcript
        self.untouched: list[Any] | None = None  # pages that could not be read, and are put back as they were
        self.pages: list[Page] = []
        self._checked: set[int] = set()  # the pages whose messages have not changed since
        self._head: Record | None = None

    def note(self, message: Message) -> None:
        position = self._transcript.position(message.id) or 0
        self._checked.discard(bisect_right(self.pages, position, key=lambda page: page.start) - 1)

    def note_all(self) -> None:
        self.pages, self._checked = [], set()

    async def current(self, backed_up: Mapping[int, PageStamp], *, drawn: bool) -> list[Page]:
        """The pages in `backed_up` that still hold are cut as they were, without a look inside their messages."""
        stores, cut, messages = self._stores, self.pages, self._transcript.messages
        if self.untouched is not None:
            note = {"text/html": pages.bundle(Record(**dict(stores.header())))["text/html"]}
            return [Page.of(note | {MIME: record}) for record in self.untouched] or [Page.of(note)]
        if stores.mode == "local":
            return [Page.of(pages.bundle(stores.record(None)))]
        if (head := stores.record([])) != self._head:
            is_ours = self._head and _whose(self._head) == _whose(head)
            self._head, self._checked = head, self._checked - {0, len(cut) - 1} if is_ours else set()
        number = start = 0
        while start < len(messages) or not number:  # an empty chat has a page too
            if number not in self._checked:
                self._recut(head, number, start, backed_up.get(number))
                if drawn:
                    cut[number].bundle  # noqa: B018 (here, where other work gets its turn between pages)
                await asyncio.sleep(0)
                if cut is not self.pages:  # another conversation has taken its place
                    return await self.current(backed_up, drawn=drawn)
            if not cut[number].count:
                break
            number, start = number + 1, start + cut[number].count
        return list(cut)

    def _recut(self, head: Record, number: int, start: int, backed_up: PageStamp | None) -> None:
        """Only the last page changes its length, so that a change to another leaves those after it alone."""
        cut, messages = self.pages, self._transcript.messages
        if number < len(cut) - 1:
            page = self._page(head, number, start, cut[number].count)
        elif not backed_up or (page := self._page(head, number, start, backed_up.count)).stamp != backed_up.stamp:
            filled = pages.filled_from(messages, start, lambda message: _copy(message, self._is_whole(message)))
            page = self._page(head, number, start, len(filled))
        if number == len(cut) or cut[number].stamp != page.stamp:
            cut[number : number + 1] = [page]
        self._checked.add(number)

    def _page(self, head: Record, number: int, start: int, count: int) -> Page:
        every = self._transcript.messages
        held = [(message, self._is_whole(message)) for message in every[start : start + count]]
        heading = _heading(head, is_first=number == 0, is_last=start + count >= len(every))
        contents = [(message.id, message.rank, message.streaming, whole) for message, whole in held]

        def draw() -> Bundle:
            copies = [_copy(message, whole) for message, whole in held]
            return pages.bundle(head.model_copy(update={"page": number, "messages": copies}))

        return Page(digest(repr([_release(), heading, number, contents])), draw, start, len(held))

    def _is_whole(self, message: Message) -> bool:
        return self._stores.full or message.id in self._stores.held_results


def _heading(head: Record, *, is_first: bool, is_last: bool) -> Sequence[object]:
    """Every page carries the whole head, but the title is read from the first, and the config from the last."""
    return [*_whose(head), is_first and (head.conversation, head.deleted), is_last and head.model_dump_json()]


def _whose(head: Record) -> Sequence[object]:
    return [head.id, head.key, head.mark, head.conversation and head.conversation.id]


def _copy(message: Message, whole: bool) -> Message:
    return pages.bounded(message if whole else results.without_results(message))


@cache
def _release() -> str:
    """Another may draw a page otherwise."""
    return version("notebook-chat")
