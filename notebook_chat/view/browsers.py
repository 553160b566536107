"""The browsers that show a chat, and the people at them."""

import asyncio
import contextlib
import getpass
import itertools
from collections.abc import Callable

from ..banners import Banners
from ..conversation.messages import Person
from ..conversation.transcript import Transcript
from ..shape import Shape
from ..signals import Signal
from ..wire.browser import Browser, Waiting
from ..wire.envelope import Envelope, RollCall

_ROLL_CALL_SECONDS = 4.0
_MISSES_BEFORE_GONE = 2
_PATIENCE_SECONDS = 60


def local_person() -> Person:
    with contextlib.suppress(OSError, KeyError):
        return Person(id="", name=getpass.getuser())
    return Person(id="", name="You")


class Browsers:
    def __init__(self, send: Callable[[Shape], None], transcript: Transcript, banners: Banners) -> None:
        self.send, self._transcript, self._banners = send, transcript, banners
        self._names: dict[str, str] = {}  # by id, of those who came without a name of their own
        self.all: dict[str, Browser] = {}  # the most recently heard from comes last
        self.people: list[Person] = []
        self.came_or_went: Signal[()] = Signal()
        self.people_changed: Signal[()] = Signal()
        self.attended = False  # a person may be at the notebook
        self.under_cell: list[str] = []  # the questions whose replies a running `%%chat` cell shows
        self.show_widget: Callable[[], None] = lambda: None
        self._ever_seen = asyncio.Event()
        self._calls: dict[str, Waiting] = {}
        self._roll_call: asyncio.TimerHandle | None = None

    @property
    def mention_only(self) -> bool:
        return len(self.people) > 1

    @property
    def on_show(self) -> bool:
        """Unless a browser has said that it no longer is."""
        views = [browser.views for browser in self.all.values() if browser.views is not None]
        return any(views) or not views

    @property
    def python_author(self) -> Person:
        return self.people[0] if len(self.people) == 1 else local_person()

    def _name(self, identity: str, given: str) -> str:
        """Jupyter makes one up for whoever logs in by token. The first such person is taken for the machine's user."""
        if given and not given.startswith("Anonymous "):
            return given
        if identity not in self._names:
            signed = {m.author_id: m.author for m in self._transcript.messages if m.author_id}
            earlier, own = signed.get(identity, ""), local_person().name
            # After a restart, someone who has yet to speak may have come first and been given it.
            self._names = {other: name for other, name in self._names.items() if name != earlier or other in signed}
            names = itertools.chain([earlier, own, given], (f"{own} {number}" for number in itertools.count(2)))
            self._names[identity] = next(name for name in names if name and name not in self._names.values())
        return self._names[identity]

    def heard_from(self, envelope: Envelope) -> Browser:
        sender = self.guest(envelope)
        browser = self.all.pop(envelope.view, None) or sender
        browser.person, browser.misses, self.all[browser.id] = sender.person, 0, browser
        self._count_people()
        return browser

    def guest(self, envelope: Envelope) -> Browser:
        """It may answer a request, but it is not counted, and is never asked to save or to change a cell."""
        self._ever_seen.set()
        identity = envelope.person_id[:200]
        person = Person(id=identity, name=self._name(identity, envelope.person_name[:80]))
        return Browser(envelope.view, person, self.send, self._calls)

    def left(self, browser: Browser) -> None:
        self.all.pop(browser.id, None)
        browser.leave()
        self._count_people()

    def forget_all(self) -> None:
        """The widget has been replaced, and its browsers with it."""
        for browser in self.all.values():
            browser.leave()
        self.all.clear()
        self.people = []
        self._banners.set("people", None)
        self.came_or_went()

    def forget_who_left(self) -> None:
        if not self.mention_only:
            self._banners.set("people", None)

    async def unattended(self) -> None:
        """Returns once it is clear that nobody can answer a request."""
        if self.attended or self.all or self.under_cell:
            if not self.under_cell:
                self.show_widget()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._ever_seen.wait(), _PATIENCE_SECONDS)
                await asyncio.Event().wait()  # a person who has reloaded or stepped away will be back

    def _count_people(self) -> None:
        self.came_or_went()
        by_id = {browser.person.id: browser.person for browser in self.all.values()}
        people = [by_id[identity] for identity in sorted(by_id)]
        if people != self.people:
            before, self.people = self.people, people
            self._announce(before)
            self.people_changed()
        # One browser alone is never asked, so an idle chat costs nothing.
        if len(self.all) > 1 and self._roll_call is None:
            self._call_roll()

    def _announce(self, before: list[Person]) -> None:
        """In one banner, since each reload is a leaving and a coming, which would pile up in the transcript."""
        if self.mention_only and (len(before) <= 1 or self._banners.shows("people")):
            names = " and ".join(person.name for person in self.people)
            text = f"{names} are here. Personas now answer only when they are mentioned or picked."
            self._banners.set("people", text, "info")
        elif len(before) > 1 and not self.mention_only:
            names = " and ".join(person.name for person in before if person not in self.people)
            self._banners.set("people", f"{names} left. Messages go to the active persona again.", "info")

    def _call_roll(self) -> None:
        # If nobody answered, a busy kernel is holding the answers back.
        if any(browser.misses == 0 for browser in self.all.values()):
            for browser in list(self.all.values()):
                browser.misses += 1
                if browser.misses > _MISSES_BEFORE_GONE:
                    self.all.pop(browser.id).leave()
            self.send(RollCall())
            self._roll_call = asyncio.get_running_loop().call_later(_ROLL_CALL_SECONDS, self._call_roll)
            self._count_people()
        else:
            self._roll_call = None
        if len(self.all) <= 1 and self._roll_call:
            self._roll_call.cancel()
            self._roll_call = None
