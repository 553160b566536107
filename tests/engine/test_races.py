"""Steering, Stop, Edit and the end of a turn, in any order and at any step of the event loop."""

import asyncio
import contextlib
import itertools
import os
import random
import re

import pytest

from notebook_chat.conversation.messages import Person
from notebook_chat.conversation.outgoing import Outgoing
from notebook_chat.conversation.parts import Text
from notebook_chat.errors import Refusal
from tests.engine.stage import FakeSession, Stage

PAT = Person(id="p", name="Pat")
TAG = re.compile(r"m\d+\b")


class Remembering(FakeSession):
    """`memory` is what its model would be sent. It reads a steer as its turn ends, and drops one when stopped."""

    is_ready = True

    def __init__(self, request, stage):
        super().__init__(request, len(stage.started))
        self.stage, self.name, self.unread = stage, request.config.name, []
        self.steering = self if self.name == "Ada" else None
        point = request.earlier.checkpoints[-1] if request.earlier.checkpoints and not self.resumed else None
        self.memory = stage.memories.setdefault(self.id, [])
        if point:
            self.resumed = True
            self.memory += stage.memories[point.session_id][: int(point.cursor)]
        self.info.cursor = request.earlier.cursor

    async def prompt(self, blocks, reply):
        transcript = self.stage.engine.transcript
        self.memory += TAG.findall("\n".join(blocks))
        self.stage.delivered.append((self.name, blocks[-1]))
        assert not set(self.memory) & {message.text for message in transcript.messages if message.replaced}
        assert len(set(self.memory)) == len(self.memory)
        self.info.cursor, self.unread = None, []
        await super().prompt(blocks, reply)

    def end(self):
        if self.working:
            self.memory += self.unread
            self.reply.write(Text, "Done.")
            self.info.cursor = str(len(self.memory)) if self.steering else None
            self.owner.info_changed()
            self.ending.set_result("end_turn")

    async def steer(self, blocks):
        await self.stage.dawdle()
        if taken := self.working:
            self.unread += blocks
        await self.stage.dawdle()
        if taken and not self.reply.message.replaced:
            self.stage.delivered.append((self.name, blocks[-1]))
        return taken


class Race(Stage):
    def __init__(self, seed):
        self.random, self.memories, self.delivered, self.typed = random.Random(seed), {}, [], {}
        self.numbers = itertools.count()
        super().__init__("Ada", "Bob")

    async def start(self, request):
        await self.dawdle()
        self.started.append((request.config.name, session := Remembering(request, self)))
        return session

    async def dawdle(self):
        for _ in range(self.random.choice([0, 0, 1, 2, 3, 5, 20])):
            await asyncio.sleep(0)

    def typing(self, send, to, **how):
        item = Outgoing(text=f"m{next(self.numbers)}", to=to, author=PAT, **how)
        send(item)
        self.typed[item.text] = to

    def act(self):
        engine, choose = self.engine, self.random.choice
        to = choose([["Ada"], ["Ada"], ["Ada"], ["Bob"], ["Ada", "Bob"]])
        asked = [message for message in engine.transcript.messages if message.to and not message.steered][-3:]
        match choose(["send", "steer", "steer", "promote", "release", "stop", "edit", "end", "end", "end"]):
            case "send":
                self.typing(engine.queue.submit, to)
            case "steer":
                self.typing(engine.queue.submit, to, steer="wanted")
            case "promote" if engine.queue.waiting:
                engine.queue.steer(choose(engine.queue.waiting).id)
            case "release" if engine.queue.waiting:
                engine.queue.release(choose(engine.queue.waiting).id)
            case "stop":
                self.stopping = asyncio.create_task(engine.stop(choose([None, "Ada"])))
            case "edit" if asked:
                self.typing(lambda item: engine.going_back.edit(choose(asked), item), to)
            case "end" if session := self.session(to[0]):
                session.end()

    async def play(self, steps):
        for _ in range(steps):
            with contextlib.suppress(Refusal):
                self.act()
            await self.dawdle()
        await asyncio.sleep(0.1)
        while self.engine.queue.waiting or self.engine.busy:
            for item in self.engine.queue.waiting[:1]:
                self.engine.queue.release(item.id)
            await asyncio.sleep(0.1)
            for _, session in self.started:
                session.end()
            await asyncio.sleep(0.1)


@pytest.mark.parametrize("batch", range(3))
def test_no_message_is_lost_or_doubled_and_none_that_was_replaced_is_remembered(batch):
    seeds = int(os.environ.get("RACE_SEEDS", "40"))
    for seed in range(batch * seeds, (batch + 1) * seeds):
        race = Race(seed)
        race.do(race.play, 40, wait=600).result()
        messages = race.engine.transcript.messages
        assert [reply.failure for reply in race.replies if reply.failure] == [], seed
        assert sorted(message.text for message in messages if message.role == "person") == sorted(race.typed), seed
        assert len(set(race.delivered)) == len(race.delivered), seed
        for message in (each for each in messages if each.role == "person" and not each.replaced):
            stopped = [r.author for r in race.replies if r.reply_to == message.id and r.stop_reason == "cancelled"]
            for name in race.typed[message.text]:
                assert (name, message.text) in race.delivered or name in stopped, seed
        standing = {message.text for message in messages if message.role == "person" and not message.replaced}
        for name in ("Ada", "Bob"):
            race.send("the end", name)
            assert set(race.session(name).memory) == standing, seed
        race.close()
