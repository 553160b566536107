"""The browsers that show a chat, and the people at them."""

import asyncio
import contextlib
import getpass
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..conversation.parts import Notice
from ..conversation.shape import new_id
from ..errors import Refusal
from ..wire.envelope import Call, Envelope, RollCall
from ..wire.state import Person

if TYPE_CHECKING:
    from ..room.room import Room

_ROLL_CALL_SECONDS = 4.0
_MISSES_BEFORE_GONE = 2


@dataclass
class View:
    id: str
    person: Person
    notebook: str | None = None  # set where it can reach the open document
    shared: bool = False
    greeted: bool = False
    misses: int = 0
    importing: list[str] = field(default_factory=list)


def local_person() -> Person:
    with contextlib.suppress(OSError, KeyError):
        return Person(id="", name=getpass.getuser())
    return Person(id="", name="You")


class Views:
    def __init__(self, room: "Room") -> None:
        self._room = room
        self.all: dict[str, View] = {}  # the most recently heard from comes last
        self.people: list[Person] = []
        self.ever_seen = asyncio.Event()
        self._calls: dict[str, asyncio.Future[Any]] = {}
        self._roll_call: asyncio.TimerHandle | None = None

    @property
    def mention_only(self) -> bool:
        return len(self.people) > 1

    @property
    def python_author(self) -> Person:
        return self.author(self.people[0]) if len(self.people) == 1 else local_person()

    def author(self, person: Person) -> Person:
        """Jupyter makes up a name for whoever logs in by token. Alone, they are better known by their own."""
        if person.name.startswith("Anonymous ") and not self.mention_only:
            return Person(id=person.id, name=local_person().name)
        return person

    def heard_from(self, envelope: Envelope) -> View:
        person = Person(id=envelope.person_id[:200], name=envelope.person_name[:80] or local_person().name)
        view = self.all.pop(envelope.view, None) or View(envelope.view, person)
        view.person, view.misses, self.all[view.id] = person, 0, view
        self.ever_seen.set()
        self._count_people()
        return view

    def left(self, view: View) -> None:
        self.all.pop(view.id, None)
        self._count_people()

    def forget_all(self) -> None:
        """The widget has been replaced, and its views with it."""
        self.all.clear()
        self.people = []
        self._room.queue.views_changed(self.all)

    def with_document(self) -> View | None:
        """The one browser that should act on the notebook: the last one heard from that can."""
        return next((view for view in reversed(self.all.values()) if view.notebook is not None), None)

    async def call(self, view: View, action: str, payload: Any, timeout: float = 10) -> Any:
        """Have one browser carry out an action (see js/src/hosts), and return its result."""
        call = Call(view=view.id, call=new_id(), action=action, payload=payload)
        answer = self._calls[call.call] = asyncio.get_running_loop().create_future()
        self._room.publisher.send(call)
        try:
            async with asyncio.timeout(timeout):
                return await answer
        except TimeoutError:
            raise Refusal("The browser did not answer. Check that the notebook is still open.") from None
        finally:
            del self._calls[call.call]

    def answer(self, call_id: str, result: Any, error: str | None) -> None:
        if (answer := self._calls.get(call_id)) and not answer.done():
            answer.set_result(result) if error is None else answer.set_exception(Refusal(error))

    def _count_people(self) -> None:
        self._room.queue.views_changed(self.all)
        people = sorted({view.person.id: view.person for view in self.all.values()}.values(), key=lambda p: p.id)
        if people != self.people:
            before, self.people = self.people, people
            self._announce(before)
            self._room.changed()
        # One browser alone is never asked, so an idle chat costs nothing.
        if len(self.all) > 1 and self._roll_call is None:
            self._call_roll()

    def _announce(self, before: list[Person]) -> None:
        if self.mention_only and len(before) <= 1:
            names = " and ".join(person.name for person in self.people)
            detail = "Personas now answer only when they are mentioned or picked."
            self._room.tell(Notice(title=f"{names} are here", detail=detail))
        elif len(before) > 1 and not self.mention_only:
            names = " and ".join(person.name for person in before if person not in self.people)
            self._room.tell(Notice(title=f"{names} left", detail="Messages go to the active persona again."))

    def _call_roll(self) -> None:
        # If nobody answered, a busy kernel is holding the answers back.
        if any(view.misses == 0 for view in self.all.values()):
            for view in list(self.all.values()):
                view.misses += 1
                if view.misses > _MISSES_BEFORE_GONE:
                    del self.all[view.id]
            self._room.publisher.send(RollCall())
            self._roll_call = asyncio.get_running_loop().call_later(_ROLL_CALL_SECONDS, self._call_roll)
            self._count_people()
        else:
            self._roll_call = None
        if len(self.all) <= 1 and self._roll_call:
            self._roll_call.cancel()
            self._roll_call = None
