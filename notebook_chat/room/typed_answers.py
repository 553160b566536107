"""Holds a turn's answer to the type that Python asked for, and sends back one that does not fit."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from .. import background
from ..conversation.json_answer import Said
from ..conversation.parts import Notice
from ..conversation.reply import Reply
from ..engine.turn import Turn
from ..limits import ANSWER_RETRIES, LATE_SECONDS, QUOTED_ANSWER_CHARS, shorten

_WORDING = """

<answer-format>
A program will read your answer to this message. Work as you need to, then end your reply with the answer: one JSON \
value in a ```json block, with nothing after it. Give the value itself, not a schema. It must fit this JSON Schema:
{schema}
</answer-format>"""
_WHY_CUT_SHORT = {
    "budget": "reached the chat's budget. Raise it with chat.budget = …, and ask again",
    "refusal": "refused. Ask in another way",
    "max_tokens": "ran out of tokens. Ask for less at a time",
    "max_turn_requests": "ran out of steps. Ask for less at a time",
}


@dataclass(frozen=True)
class Fit:
    value: object


@dataclass(frozen=True)
class Misfit:
    errors: str  # for the agent and the transcript
    private: str = ""  # for the caller alone


@dataclass(frozen=True)
class AnswerType:
    name: str
    schema: str
    check: Callable[[Said], Awaitable[Fit | Misfit]]


class TypedAnswer:
    """One turn's demand."""

    def __init__(self, wanted: AnswerType, turn: Turn) -> None:
        self._wanted, self._turn, self._message = wanted, turn, turn.message
        self.wording = _WORDING.format(schema=wanted.schema)
        self._retries = 0
        self._start = 0  # of the latest attempt, among the reply's parts
        self._checking: asyncio.Task[Fit | Misfit] | None = None  # of that attempt
        self._verdict: Fit | Misfit | None = None

    async def complaint(self, reply: Reply) -> str | None:
        stopping = self._turn.stopping
        self._checking, stopped = background.spawn(self._check()), background.spawn(stopping.wait())
        await asyncio.wait([self._checking, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        if isinstance(self._verdict, Fit):
            return None
        reply.revise()  # so that the budget sees what this attempt cost
        if stopping.is_set() or not self._verdict:
            self._message.stop_reason = "cancelled"
            return None
        errors, name = self._verdict.errors, self._wanted.name
        if self._retries == ANSWER_RETRIES:
            reply.put(Notice(level="error", title=f"The answer still does not fit {name}", detail=errors))
            return None
        self._retries += 1
        title = f"The answer does not fit {name}, and was sent back ({self._retries} of {ANSWER_RETRIES})"
        reply.put(Notice(level="warning", title=title, detail=errors, sent_back=True))
        self._start, self._checking, self._verdict = len(self._message.parts), None, None
        return f"Your answer could not be used:\n{errors}\n\nGive the whole answer again, corrected.{self.wording}"

    async def check_last(self) -> None:
        """A turn that passes the budget is stopped at once, though its answer may be whole and only need checking."""
        if self._checking:
            await self._checking
        elif self._message.stop_reason == "end_turn":
            await self._check()

    def abandon(self) -> None:
        if self._checking:
            self._checking.cancel()

    def problem(self, *, over_budget: bool) -> str | None:
        """Why the finished reply has no value."""
        message, verdict = self._message, self._verdict
        if isinstance(verdict, Fit):
            return None
        who, name, reason = message.author, self._wanted.name, message.stop_reason or ""
        if verdict and self._retries == ANSWER_RETRIES:
            tries = ANSWER_RETRIES + 1
            lines = [f"{who}'s answer did not fit {name} in {tries} tries. Reword the question, or loosen the type."]
        else:
            why = _WHY_CUT_SHORT.get("budget" if over_budget else reason, "was stopped. Ask again")
            lines = [f"{who} gave no {name}: it {why}."]
        lines += [verdict.errors, verdict.private] if verdict else []
        lines += [f"\nIt said:\n{shorten(message.text, QUOTED_ANSWER_CHARS)}"] if message.text else []
        return "\n".join(filter(None, lines))

    async def _check(self) -> Fit | Misfit:
        verdict = await self._wanted.check(said := self._said())
        if isinstance(verdict, Misfit):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._turn.stopping.wait(), LATE_SECONDS)
            if self._said() != said:
                verdict = await self._wanted.check(self._said())
        if isinstance(verdict, Fit):
            self._message.hold_value(verdict.value)
        self._verdict = verdict
        return verdict

    def _said(self) -> Said:
        return Said.of(self._message.parts[self._start :])
