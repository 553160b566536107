"""An engine whose agents are plain objects, on a clock that jumps. No process, widget, kernel or disk."""

import asyncio
import selectors

from notebook_chat import Persona
from notebook_chat.agents.interface import SessionInfo
from notebook_chat.conversation.controls import Option, OptionChoice
from notebook_chat.conversation.messages import Person
from notebook_chat.conversation.outgoing import Outgoing
from notebook_chat.conversation.parts import Choice, Text, ToolCall
from notebook_chat.engine.engine import Engine

CHOICES = [Choice(id="yes", label="Yes", kind="allow_once"), Choice(id="no", label="No", kind="reject_once")]


class JumpingClock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Everything is waiting for something else"
        self.now += timeout
        return []


class FakeSession:
    """It has none of the optional abilities. A turn lasts until the test ends it."""

    own_work = steering = stored = account = None
    briefed = ""

    def __init__(self, request, number):
        self.id, self.owner = request.earlier.session_id or f"session-{number}", request.owner
        self.resumed = bool(request.earlier.session_id)
        models = [OptionChoice(value=name, name=name) for name in ("small", "large")]
        self.info = SessionInfo(options=[Option(id="m", name="Model", category="model", value="small", choices=models)])
        self.prompts, self.heeds_cancel, self.closed = [], True, asyncio.Event()
        self.reply = self.ending = None

    def is_outdated(self):
        return False

    async def prompt(self, blocks, reply):
        self.prompts.append(blocks)
        self.reply, self.ending = reply, asyncio.Future()
        reply.message.stop_reason = await self.ending

    async def set_option(self, option, value):
        self.info.options = [option.model_copy(update={"value": value})]

    async def cancel(self):
        if self.heeds_cancel and self.working:
            self.ending.set_result("cancelled")

    async def has_stopped(self):
        return True

    async def close(self, *, patient):
        self.closed.set()

    async def exited(self):
        await self.closed.wait()

    @property
    def working(self):
        return self.ending is not None and not self.ending.done()


class Stage:
    """Each method returns once all that it set off has come to rest."""

    def __init__(self, *names):
        clock = JumpingClock()
        self._loop = asyncio.SelectorEventLoop(clock)
        self._loop.time = lambda: clock.now
        self.started = []  # (persona, session)
        self.engine = self.do(Engine, ".", self)
        self.engine.chat.unattended = lambda: asyncio.Event().wait()  # a person is there
        for name in names:
            self.do(self.engine.roster.add, Persona(name, command=["unused"]))

    async def start(self, request):
        self.started.append((request.config.name, session := FakeSession(request, len(self.started))))
        return session

    def last_options(self, persona):
        return []

    def note_sign_in(self, persona, *, signed_in):
        pass

    def do(self, function, *arguments, wait=0.001):
        async def run():
            result = function(*arguments)
            if asyncio.iscoroutine(result):
                result = asyncio.create_task(result)
            await asyncio.sleep(wait)
            return result

        return self._loop.run_until_complete(run())

    def send(self, text, *to):
        self.do(self.engine.queue.submit, item := Outgoing(text=text, to=to, author=Person(id="p", name="Pat")))
        return item.id

    def finish(self, name, text="Done.", cost=None):
        def finish(session):
            session.reply.write(Text, text)
            session.reply.message.cost = cost
            session.ending.set_result("end_turn")

        self.do(finish, self.session(name))

    def request_approval(self, name):
        """Returns the task that waits for the choice, and the approval's id."""
        call = ToolCall(title="Delete the data")
        return self.do(self.session(name).owner.permit, call, "Allow this?", CHOICES), call.approval.id

    def session(self, name):
        return next((session for persona, session in reversed(self.started) if persona == name), None)

    def heard(self, name):
        return [blocks[-1] for persona, session in self.started if persona == name for blocks in session.prompts]

    @property
    def replies(self):
        return [message for message in self.engine.transcript.messages if message.role == "persona"]

    @property
    def waiting(self):
        return [(item.text, item.held) for item in self.engine.queue.waiting]

    def close(self):
        self.do(self.engine.queue.hold)
        self.do(self.engine.end_agents, wait=60).result()
        self._loop.close()
