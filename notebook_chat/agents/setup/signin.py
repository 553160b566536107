"""Carries out one sign-in, with no terminal or browser on the agent's machine."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace

from ... import heavy
from ...errors import Refusal
from .. import pick
from ..acp.link import DELEGATED, Link
from ..failures import AgentFailure
from ..log import AgentLog
from ..pick import Json
from ..process.agent_process import AgentProcess
from ..process.launch import Launch
from ..vendors.base import AgentSpec
from . import terminal
from .methods import Method, has_browser

_PATIENCE_SECONDS = 900
_SECRET_LENGTH = 16  # shorter answers are choices and names
_KEYS = {"up": b"\x1b[A", "down": b"\x1b[B"}
_LINK = re.compile(r"https?://[^\s<>\"'`]*[^\s<>\"'`.,)]")
_CODE = re.compile(r"\b[A-Z\d]{4,5}-[A-Z\d]{4,5}\b")


@dataclass(frozen=True)
class Prompt:
    """What the login is showing."""

    text: str = ""
    link: str = ""
    code: str = ""
    takes_input: bool = False
    has_menu: bool = False


def checked_key(key: str) -> str:
    """As people paste it: perhaps in quotes, or as a whole line of a .env file."""
    key = re.sub(r"^(export\s+)?[A-Z_]+_(KEY|TOKEN)\s*=\s*", "", key.strip()).strip("\"' ")
    if not re.fullmatch(r"[!-~]{1,4096}", key):
        raise Refusal("That is not an API key: a key has no spaces or accented letters. Copy it again.")
    return key


def command_for(method: Method, how: Launch) -> list[str]:
    start = [method.program] if method.program else how.command if method.appends else how.program
    return [*start, *method.arguments]


class SignIn:
    def __init__(self, name: str, agent: AgentSpec, how: Launch, log: AgentLog, show: Callable[[Prompt], None]) -> None:
        # Without this, a login may start a text browser that nobody sees.
        self._how = how if has_browser() else replace(how, env={"BROWSER": "true", **how.env})
        self._name, self._agent, self._log, self._show = name, agent, log, show
        self._screen = terminal.Screen()
        self._write: terminal.Write | None = None

    async def run(self, method: Method) -> None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await (self._in_terminal(method) if method.kind == "terminal" else self._by_agent(method))
        except TimeoutError:
            raise AgentFailure(f"The sign-in took over {_PATIENCE_SECONDS // 60} minutes. Start it again.") from None
        finally:
            self._write = None

    async def hand_over(self, key: str) -> None:
        """For an agent that stores its key itself."""
        self._log.hide([key])
        async with self._connected() as link:
            await link.request("authenticate", {"methodId": "api-key", "_meta": {"api-key": {"apiKey": key}}})

    def answer(self, text: str, key: str = "enter") -> None:
        if self._write is None:
            raise Refusal("The sign-in is not asking for anything.")
        text = " ".join(text.split())
        if len(text) > 1000:
            raise Refusal("That is too long for a sign-in code. Copy only the code.")
        self._log.hide([text] if len(text) >= _SECRET_LENGTH else [])
        self._write(text.encode() + _KEYS.get(key, b"\r"))

    async def _in_terminal(self, method: Method) -> None:
        how = self._how
        self._log.hide_keys_in(how.env)
        env = {**how.env, **method.env}
        async with terminal.running(command_for(method, how), env, how.cwd, self._heard) as (process, self._write):
            code = await process.wait()
        if code:
            last = "\n".join(self._log.mask(str(self._screen)).splitlines()[-6:])
            raise AgentFailure(f"The sign-in did not finish (exit code {code}). Try again.", detail=last)

    async def _by_agent(self, method: Method) -> None:
        async with self._connected() as link:
            # Gemini prints its link among the protocol's messages, and reads the code from the same input.
            link.process.overheard = self._heard
            self._write = lambda data: link.process.write(data.replace(b"\r", b"\n"))
            result = await link.request("authenticate", {"methodId": method.id}, None)
            if page := pick.text(result, "_meta", DELEGATED, "signInUrl"):
                self._show(_prompt(page))
                attempt = {"action": "complete", "attemptId": pick.text(result, "_meta", DELEGATED, "attemptId")}
                await link.request("authenticate", {"methodId": method.id, "_meta": attempt}, None)

    @contextlib.asynccontextmanager
    async def _connected(self) -> AsyncIterator[Link]:
        await heavy.load("acp")
        process = await AgentProcess.start(self._how, self._log)
        link = Link(self._name, self._agent, process, lambda method, params: None)
        link.requests = {"elicitation/create": self._elicit}
        try:
            await link.initialize()
            yield link
        except AgentFailure as error:
            said = error.detail if error.kind == "sign_in" else str(error)
            raise AgentFailure("The sign-in did not finish. Try again.", detail=said) from None
        finally:
            await process.end(1)
            await link.close()

    async def _elicit(self, request: Json) -> Json:
        if request.get("mode") != "url":
            return {"action": "decline"}
        self._show(_prompt(f"{pick.text(request, 'message')}\n{pick.text(request, 'url')}"))
        return {"action": "accept"}

    def _heard(self, data: bytes) -> None:
        self._screen.feed(data)
        if text := self._log.mask(str(self._screen)):
            self._show(replace(_prompt(text), takes_input=True, has_menu=bool(re.search("[●○❯]", text))))


def _prompt(text: str) -> Prompt:
    links, codes = _LINK.findall(text), _CODE.findall(_LINK.sub("", text))
    return Prompt(text, links[-1] if links else "", codes[-1] if codes else "")
