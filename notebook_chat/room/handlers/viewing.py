"""Connecting a browser, and reading the transcript."""

import asyncio
import base64
import re

from ... import background, heavy, limits
from ...conversation.messages import Message
from ...conversation.parts import Diff, Html, Notice, Text, Thinking, ToolCall
from ...errors import Refusal
from ...hosts.widget import asset
from ...kernel import chart_scripts
from ...kernel.outline import Outline
from ...limits import PAGE_MESSAGES
from ...storage import folder_files
from ...upgrades import RestartNeeded
from ...wire import viewing as wire
from ...wire.browser import Browser
from ...wire.envelope import Page, Snapshot
from ..room import Room

_MOST_HITS = 50
_PRELOAD_SECONDS = 0.2


async def hello(room: Room, browser: Browser, command: wire.Hello) -> Snapshot:
    browser.notebook, browser.shared, browser.greeted = command.notebook, command.shared, True
    browser.utc_offset = command.utc_offset
    room.store.transcript.seen_from(command.utc_offset)
    room.autosave.output.browser_arrived(browser)
    background.spawn(room.second_look.take())
    room.engine.changed()
    background.spawn(_preload(room))
    return room.publisher.snapshot()


async def _preload(room: Room) -> None:
    """Someone is looking, so a message is likely."""
    await asyncio.sleep(_PRELOAD_SECONDS)
    try:
        await heavy.load("acp")
        if room.engine.chat.access != "off":
            await heavy.load("mcp")
    except RestartNeeded as error:
        room.banners.set("restart", str(error), "error")


async def showing(room: Room, browser: Browser, command: wire.Showing) -> None:
    more, browser.views = command.views > (browser.views or 0), command.views
    if more:
        room.autosave.output.view_appeared(browser)
    room.engine.changed()
    if not room.browsers.on_show:
        background.spawn(_rest_if_unseen(room, browser))


async def _rest_if_unseen(room: Room, browser: Browser) -> None:
    """Its cell has been deleted or cleared, or its notebook closed, unless the cell is being run again."""
    await asyncio.sleep(limits.UNSEEN_SECONDS)
    if room.browsers.all.get(browser.id) is browser and not room.browsers.on_show and not room.closed:
        await room.rest()


async def notebook_changed(room: Room, browser: Browser, command: wire.NotebookChanged) -> None:
    browser.notebook = command.notebook
    room.stores.follow_path(command.notebook)
    await room.stores.restored(hurry=False)
    await room.autosave.journal.write()


async def cells_changed(room: Room, browser: Browser, command: wire.CellsChanged) -> None:
    if command.base not in (0, browser.outline.version):
        raise Refusal("An earlier report is missing. Report the whole notebook.")
    before = browser.outline if command.base else Outline()
    browser.outline = before.spliced(command.version, command.start, command.removed, command.added)
    room.situation.outline_changed()
    room.reproducing.cells_changed()


async def ping(room: Room, browser: Browser, command: wire.Ping) -> wire.Position:
    return wire.Position(seq=room.publisher.seq, known=browser.greeted)


async def bye(room: Room, browser: Browser, command: wire.Bye) -> None:
    room.browsers.left(browser)


async def answer_call(room: Room, browser: Browser, command: wire.AnswerCall) -> None:
    browser.answer(command.call, command.result, command.error)


async def load_script(room: Room, browser: Browser, command: wire.LoadScript) -> wire.Source:
    if command.name in chart_scripts.FILES:
        return wire.Source(text=await asyncio.to_thread(chart_scripts.read, command.name))
    return wire.Source(text=asset(f"{command.name}.js"))


async def open_file(room: Room, browser: Browser, command: wire.OpenFile) -> wire.LinkedFile:
    path = await asyncio.to_thread(folder_files.find, room.engine.chat.cwd, command.address)
    notebook = room.stores.place.path if command.in_jupyter else None
    if notebook and browser.notebook and (on_server := folder_files.on_server(path, notebook, browser.notebook)):
        return wire.LinkedFile(name=path.name, on_server=on_server)
    content = await asyncio.to_thread(folder_files.read, path, limits.DOWNLOAD_BYTES)
    return wire.LinkedFile(name=path.name, data=base64.b64encode(content).decode())


async def close_banner(room: Room, browser: Browser, command: wire.CloseBanner) -> None:
    await room.banners.close(command.banner, command.action)


async def older(room: Room, browser: Browser, command: wire.Older) -> Page:
    end = _position(room, command.before)
    return _page(room, end - PAGE_MESSAGES, end)


async def around(room: Room, browser: Browser, command: wire.Around) -> Page:
    middle = _position(room, command.message)
    return _page(room, middle - PAGE_MESSAGES // 2, middle + PAGE_MESSAGES // 2)


async def search(room: Room, browser: Browser, command: wire.Search) -> wire.Hits:
    found = wire.Hits(hits=[], total=0)
    if not command.query.strip():
        return found
    pattern = re.compile(re.escape(command.query.strip()), re.I)
    for count, message in enumerate(room.store.transcript.messages[::-1]):
        if count % 500 == 499:
            await asyncio.sleep(0)  # a reply may be streaming
        if match := pattern.search(text := _searchable(message)):
            found.total += 1
            if len(found.hits) < _MOST_HITS:
                excerpt = " ".join(text[max(0, match.start() - 40) : match.end() + 80].split())
                found.hits.append(
                    wire.Hit(message=message.id, author=message.author, created=message.created, excerpt=excerpt)
                )
    return found


def _searchable(message: Message) -> str:
    texts = []
    for part in message.parts:
        if isinstance(part, Text | Thinking):
            texts.append(part.text)
        elif isinstance(part, Notice):
            texts += [part.title, part.detail]
        elif isinstance(part, ToolCall):
            texts += [part.title, part.input]
            texts += [output.text for output in part.output if isinstance(output, Text | Html)]
            texts += [output.new for output in part.output if isinstance(output, Diff)]
    return "\n".join(texts)


def _position(room: Room, message_id: str) -> int:
    position = room.store.transcript.position(message_id)
    if position is None:
        raise Refusal("That message is no longer in this conversation.")
    return position


def _page(room: Room, start: int, end: int) -> Page:
    start = max(0, start)
    return Page(messages=room.store.transcript.messages[start:end], older=start)
