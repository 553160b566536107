"""Signs in to an agent from a terminal."""

import asyncio
import getpass
import os
import subprocess
import sys
import threading
from argparse import Namespace
from collections.abc import Callable

from ..agents.catalog import folded
from ..agents.log import AgentLog
from ..agents.persona import Persona
from ..agents.process import launch
from ..agents.setup import methods
from ..agents.setup.methods import Method
from ..agents.setup.probe import probe
from ..agents.setup.signin import Prompt, SignIn, checked_key, command_for
from ..errors import AgentError, Refusal
from ..storage.settings import read_defaults


def run(options: Namespace) -> int:
    known = read_defaults().personas
    persona = known.get(folded(options.name))
    if persona is None:
        raise Refusal(f"There is no agent {options.name!r}. Choose from {', '.join(p.name for p in known.values())}.")
    if persona.server:
        raise Refusal(f"{persona.name} uses a local model, so it needs no sign-in.")
    name, agent = persona.name, persona.agent_spec
    how = launch.plan(persona, os.getcwd()).launch_for_account(for_login=True)
    found = asyncio.run(probe(name, agent, how))
    if found.failure is None:
        print(f"{name} is signed in{f' ({found.account})' if found.account else ''}.")
    elif found.failure.kind != "sign_in":
        raise found.failure
    offered = methods.offered(agent, found.handshake)
    if not offered and found.failure:
        raise AgentError(f"{name} offers no way to sign in from here. Use its own login command.")
    method = _choose(offered) if offered else None
    if method and _sign_in(persona, method, how):
        found = asyncio.run(probe(name, agent, how))
        if found.failure:
            raise found.failure
        print(f"Signed in to {name}.")
    return 1 if found.failure else 0


def _choose(offered: list[Method]) -> Method | None:
    for number, method in enumerate(offered, 1):
        print(f"  {number}. {method.label}")
    numbers = {str(number): method for number, method in enumerate(offered, 1)}
    while answer := _ask(input, "Sign in with which? (Enter to cancel) ").rstrip("."):
        if answer in numbers:
            return numbers[answer]
        print(f"Type a number from 1 to {len(offered)}.")
    return None


def _sign_in(persona: Persona, method: Method, how: launch.Launch) -> bool:
    """Whether anything was done."""
    agent = persona.agent_spec
    if method.kind == "terminal":
        try:
            code = subprocess.call(command_for(method, how), env={**how.env, **method.env}, cwd=how.cwd)
        except OSError as error:
            raise AgentError(f"Could not start the login: {error}.") from None
        if code:
            raise AgentError(f"The sign-in did not finish (exit code {code}). Try again.")
        return True
    if method.key and not agent.stores_key:
        settings = " and ".join([method.key.variable, *(f"{name}={value}" for name, value in method.key.env.items())])
        print(
            f"notebook-chat stores no keys. Set {settings} where Jupyter starts, or type the key into the chat's card."
        )
        if method.key.page:
            print(f"Get one at {method.key.page}")
        return False
    login = SignIn(persona.name, agent, how, AgentLog(), _Printer(lambda text: login.answer(text)))
    if method.key:
        print(f"{agent.title} will store the key in {agent.stores_key}.")
        at_hand = how.env.get(method.key.variable, "")
        question = f"{method.label}{f' (Enter to use {method.key.variable})' if at_hand else ''}: "
        asyncio.run(login.hand_over(checked_key(_ask(getpass.getpass, question) or at_hand)))
    else:
        asyncio.run(login.run(method))
    return True


def _ask(read: Callable[[str], str], question: str) -> str:
    try:
        return read(question).strip()
    except EOFError:
        return ""


class _Printer:
    """Prints what is new on the login's screen, and passes on what the person types."""

    def __init__(self, answer: Callable[[str], None]) -> None:
        self._answer, self._printed, self._listening = answer, "", False

    def __call__(self, prompt: Prompt) -> None:
        grown = self._printed and prompt.text.startswith(self._printed)
        print(prompt.text.removeprefix(self._printed) if grown else f"\n{prompt.text}", end="", flush=True)
        self._printed = prompt.text
        if not prompt.takes_input:
            print()
        elif not self._listening:
            self._listening = True
            threading.Thread(target=self._listen, args=[asyncio.get_running_loop()], daemon=True).start()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, since a thread that waits on sys.stdin holds a lock that Python needs in order to exit.
        while (line := os.read(sys.stdin.fileno(), 4096)) and not loop.is_closed():
            loop.call_soon_threadsafe(self._answer, line.decode(errors="replace"))
