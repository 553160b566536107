"""Two browsers share one document, and whichever spoke last writes the chat into it."""

import pytest

from notebook_chat import background
from notebook_chat.conversation.messages import Person
from notebook_chat.storage.record import MIME
from notebook_chat.wire.browser import Browser
from notebook_chat.wire.calls import DropBackups, ListBackup, RecallPage, SavePage
from tests.api.viewer import do
from tests.bench.in_kernel import load
from tests.support.scripted import bot, script, until


class Shared:
    """Does with each call what js/src/hosts/saving.ts and backup.ts do."""

    def __init__(self, chat):
        self.chat, self.document, self.backups, self._calls = chat, [], {"a": [], "b": []}, {}
        self._output = chat._room.autosave.output
        self._output._browsers = self._output.backups._browsers = {}
        chat._room.stores.mode_from_code, chat._room.stores.browser_writes = "notebook", True
        for name in self.backups:
            self._output._browsers[name] = Browser(name, Person(id=name), self._answer, self._calls, "a.ipynb", True)

    def written_by(self, name):
        """The messages in the document, once that browser has had its turn."""
        browsers = self._output._browsers

        async def write():
            browsers[name] = browsers.pop(name)
            await self._output._write()

        background.submit(write()).result()
        return [message["id"] for record in self.document for message in record["messages"]]

    def _answer(self, call):
        backup, result = self.backups[call.view], {}
        match call.request:
            case SavePage(page=page, count=count, keep=keep, data=data):
                for pages, most in ((self.document, count), (backup, count * keep)):
                    pages[page : page + 1] = [data[MIME]]
                    del pages[most:]
                result = {"path": None}
            case DropBackups(conversations=unwanted):
                if backup and (unwanted is None or backup[0]["conversation"]["id"] in unwanted):
                    backup.clear()
                result = {"done": True}
            case RecallPage() | ListBackup():
                result = {"record": None}
        self._calls[call.call].answer.set_result(result)


@pytest.fixture
def shared(make_chat):
    load(chat := make_chat(bot(), name="shared"), 120)
    return Shared(chat)


def test_what_one_browser_took_out_the_other_puts_back(shared):
    assert len(whole := shared.written_by("a")) == 120
    shared.written_by("b")
    do(shared.chat, "set_save", save="local")
    assert shared.written_by("b") == []
    do(shared.chat, "set_save", save="notebook")
    assert shared.written_by("a") == whole


@pytest.mark.parametrize("command", [{"kind": "set_save", "save": "local"}, {"kind": "delete"}], ids=["out", "delete"])
def test_a_transcript_that_is_removed_leaves_every_browser_s_backup(shared, command):
    shared.written_by("a")
    shared.written_by("b")
    do(shared.chat, **command)
    assert shared.written_by("b") == []
    until(lambda: not any(record["messages"] for backup in shared.backups.values() for record in backup))


def test_keeping_it_out_does_not_wait_for_the_turn_to_end(shared, agents):
    shared.written_by("a")
    do(shared.chat, "send", text=script({"say": "Before"}, {"gate": "go"}))
    until(lambda: shared.chat.messages[-1].text == "Before")
    do(shared.chat, "set_save", save="local")
    assert shared.written_by("a") == []
    agents.open_gate("go")


def test_a_browser_that_comes_during_a_turn_gets_its_pages_at_once(shared, agents):
    """Until it has them, its cell shows the widget of the run before, which is closed."""
    late = shared._output._browsers.pop("b")
    shared.written_by("a")
    do(shared.chat, "send", text=script({"say": "Before"}, {"gate": "go"}))
    until(lambda: shared.chat.messages[-1].text == "Before")
    shared._output._browsers["b"] = late
    shared.written_by("b")
    assert len(shared.backups["b"]) == 3
    agents.open_gate("go")


def test_every_page_takes_a_new_name(shared):
    shared.written_by("a")
    place = shared.chat._room.stores.place
    place.home = place.home.but(key="name:other")
    shared.written_by("a")
    assert [record["key"] for record in shared.document] == ["name:other"] * 3
