"""The widget and its Python API. It only hands work to the room."""

import asyncio
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, overload

import traitlets

from .. import background, upgrades
from ..agents.persona import Persona
from ..conversation.changes import Change
from ..conversation.controls import Value
from ..conversation.messages import Message
from ..conversation.parts import Access
from ..engine.budget import checked_budget
from ..errors import Refusal
from ..hosts import callbacks, channel, host, main_thread
from ..hosts.widget import ChatWidget
from ..room import asking, locating, opening, undoing
from ..room.room import Room
from ..storage import export as exports
from ..wire.state import SaveMode
from . import registry
from .approving import Approve, approver_for
from .caller import Caller
from .display import Display
from .returning import UNSET, answer_type

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from .returning import Typed

Who = str | Persona

_SAVE_MODES: dict[object, SaveMode] = {True: "notebook", "full": "notebook", "local": "local", False: "off"}


class Chat(ChatWidget):
    """A chat with coding agents. In a notebook, running its cell again resumes it.

    Args:
        personas: names such as "claude", or `Persona(...)` definitions.
        name: identifies the chat within its notebook, in place of its cell.
        cwd: the agents' working folder.
        budget: dollars. It warns at 80%, and sends nothing more at 100%.
        kernel: what agents may do with the live kernel: "off", "schema", "ask" or "auto".
        save: True, "full" (with what tools returned and attachments held), "local" (not in the notebook) or False.
        height: in pixels.
        dock: True opens it beside the notebook, in JupyterLab and Notebook 7. Elsewhere it stays in its cell.
        trust_folder: whether agents load the settings in their folder, such as hooks and servers. None asks.
        undo: False keeps no copies, so changes to variables and files are listed but cannot be undone.
    """

    @upgrades.explained()
    def __init__(
        self,
        *personas: Who,
        name: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        budget: float | None = None,
        kernel: Access = "ask",
        save: bool | Literal["local", "full"] = True,
        height: int = 560,
        dock: bool = False,
        trust_folder: bool | None = None,
        undo: bool = True,
    ) -> None:
        if kernel not in get_args(Access):
            raise Refusal(f'kernel must be "off", "schema", "ask" or "auto", not {kernel!r}.')
        if not isinstance(save, bool | str) or save not in _SAVE_MODES:
            raise Refusal(f'save must be True, "full", "local" or False, not {save!r}.')
        if not isinstance(height, int) or height < 200:
            raise Refusal(f"height must be a whole number of pixels, 200 or more, not {height!r}.")
        if not isinstance(dock, bool):
            raise Refusal(f"dock must be True or False, not {dock!r}.")
        if not isinstance(trust_folder, bool | None):
            raise Refusal(f"trust_folder must be True, False or None, not {trust_folder!r}.")
        if not isinstance(undo, bool):
            raise Refusal(f"undo must be True or False, not {undo!r}.")
        folder = Path(cwd or ".").expanduser().resolve()
        if not folder.is_dir():
            raise Refusal(f"cwd {str(folder)!r} is not a folder. Create it, or choose another.")
        mode = _SAVE_MODES[save] if host.kernel() else "off"
        arguments = opening.Arguments(
            personas, str(folder), checked_budget(budget), kernel, mode, save == "full", trust_folder, undo
        )
        place = locating.locate(name, saves=mode != "off")
        earlier = registry.running_at(place) if place else None
        running = earlier.display.room if earlier else None
        self._room: Room = background.submit(opening.open_room(running, place, arguments)).result()
        if earlier:
            earlier.display.retire()
        super().__init__(height, dock, self._room.stores.place.home.key)
        self._display: Display = Display(self, self._room, in_notebook=place is not None)
        self._caller: Caller = Caller(self._display)
        if place is None and (problem := self._room.settings_problem):  # a widget shows it itself
            warnings.warn(problem, stacklevel=3)  # past the decorator
        registry.register(self._caller)
        channel.release_held()

    # Asking

    @overload
    def ask(
        self,
        text: str,
        to: Who | None = ...,
        attach: object = ...,
        approve: Approve | None = ...,
        timeout: float | None = ...,
    ) -> Message: ...
    @overload
    def ask[T](
        self,
        text: str,
        to: Who | None = ...,
        attach: object = ...,
        approve: Approve | None = ...,
        timeout: float | None = ...,
        *,
        returns: "TypeForm[T]",
    ) -> "Typed[T]": ...
    def ask(
        self,
        text: str,
        to: Who | None = None,
        attach: object = (),
        approve: Approve | None = None,
        timeout: float | None = None,
        returns: object = UNSET,
    ) -> Message:
        """Send a message and wait for the reply, which streams into the widget.

        With `returns`, which is any type that pydantic can validate, the reply's `value` is an object of that type.
        An answer that does not fit is sent back with the error, at most twice, and then raises `AgentError`.
        """
        here = callbacks.Place.waiting()
        request = self._caller.request(
            text, to, attach, approver_for(approve, here), timeout, answer_type(returns, here)
        )
        return self._caller.ask(request)[0]

    @overload
    def ask_all(
        self,
        text: str,
        to: Sequence[Who] | None = ...,
        attach: object = ...,
        approve: Approve | None = ...,
        timeout: float | None = ...,
    ) -> list[Message]: ...
    @overload
    def ask_all[T](
        self,
        text: str,
        to: Sequence[Who] | None = ...,
        attach: object = ...,
        approve: Approve | None = ...,
        timeout: float | None = ...,
        *,
        returns: "TypeForm[T]",
    ) -> "list[Typed[T]]": ...
    def ask_all(
        self,
        text: str,
        to: Sequence[Who] | None = None,
        attach: object = (),
        approve: Approve | None = None,
        timeout: float | None = None,
        returns: object = UNSET,
    ) -> Sequence[Message]:
        """Have several personas answer at once: those in `to`, else those mentioned, else the whole roster.

        If any of them fails, this raises once all have finished. The others' replies are in `messages`.
        """
        here = callbacks.Place.waiting()
        approver, wanted = approver_for(approve, here), answer_type(returns, here)
        request = self._caller.request(text, to, attach, approver, timeout, wanted, several=True, everyone=True)
        return self._caller.ask(request)

    @overload
    async def ask_async(
        self,
        text: str,
        to: Who | None = ...,
        attach: object = ...,
        approve: Approve | None = ...,
        timeout: float | None = ...,
    ) -> Message: ...
    @overload
    async def ask_async[T](
        self,
        text: str,
        to: Who | None = ...,
        attach: object = ...,
        approve: Approve | None = ...,
        timeout: float | None = ...,
        *,
        returns: "TypeForm[T]",
    ) -> "Typed[T]": ...
    async def ask_async(
        self,
        text: str,
        to: Who | None = None,
        attach: object = (),
        approve: Approve | None = None,
        timeout: float | None = None,
        returns: object = UNSET,
    ) -> Message:
        """`ask()`, without blocking the event loop."""
        callbacks.check_may_ask()
        here = callbacks.Place(asyncio.get_running_loop())
        request = self._caller.request(
            text, to, attach, approver_for(approve, here), timeout, answer_type(returns, here)
        )
        return (await main_thread.wait_async(self._caller.begin(request), channel.tick))[0]

    def post(
        self, text: str, to: Who | Sequence[Who] | None = None, attach: object = (), approve: Approve | None = None
    ) -> None:
        """Send a message and return at once."""
        request = self._caller.request(text, to, attach, approver_for(approve, callbacks.Place()), None, several=True)
        self._caller.do(lambda: asking.send(self._room, request, awaited=False))

    def steer(self, text: str, to: Who | None = None, attach: object = ()) -> None:
        """Send a message into the running turn. Where the agent cannot take it, or no turn runs, it goes next."""
        request = self._caller.request(text, to, attach, None, None, several=True, steers=True)
        self._caller.do(lambda: asking.steer(self._room, request))

    def stop(self) -> None:
        """End every running turn, and hold back the messages that are waiting."""
        self._caller.do(self._room.engine.stop)

    # Undo

    def undo(
        self, reply: Message | None = None, *, only: undoing.Only | None = None, overwrite: bool = False
    ) -> list[Change]:
        """Put back what a turn changed: `reply`'s, or the newest that changed something. Returns what went back.

        `only` picks among its changes, by name. One that was changed again since is an error, unless `overwrite`.
        """
        return self._caller.get(lambda: undoing.undo(self._room, reply, only, overwrite))

    def redo(self, *, overwrite: bool = False) -> list[Change]:
        """Take back the last undo. Returns the changes that hold again."""
        return self._caller.get(lambda: undoing.redo(self._room, overwrite))

    # The roster

    def add(self, persona: Who) -> None:
        """Put a persona on the roster. Its agent starts when it is first needed."""
        self._caller.do(lambda: self._room.roster.add(persona))

    def remove(self, persona: Who) -> None:
        """End a persona's agent. Its messages and cost stay."""
        self._caller.do(lambda: self._room.engine.dismiss(self._room.roster.get(persona)))

    def configure(
        self,
        persona: Who | None = None,
        model: str | None = None,
        effort: str | None = None,
        mode: str | None = None,
        **options: Value,
    ) -> None:
        """Change a persona's options in this chat, from its next message on. Other options go by their ACP id."""
        given = {"model": model, "effort": effort, "mode": mode, **options}
        choices = {key: value for key, value in given.items() if value is not None}
        if not all(isinstance(value, str | bool) for value in choices.values()):
            raise Refusal('An option\'s value is text, such as model="opus", or True or False.')
        self._caller.do(lambda: asking.configure(self._room, persona, choices))

    @property
    def budget(self) -> float | None:
        return self._room.engine.budget.dollars

    @budget.setter
    def budget(self, dollars: float | None) -> None:
        self._caller.do(lambda: self._room.engine.budget.set(dollars))

    # The conversation

    @property
    def messages(self) -> list[Message]:
        """People's and personas' messages, oldest first."""
        return self._caller.read(lambda: [m for m in self._room.store.transcript.messages if m.role != "system"])

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Write the conversation as Markdown, HTML, JSON or a notebook, as the file's name ends."""
        target = Path(path).expanduser()
        kind = exports.format_for(target.suffix)
        if (notebook := self._room.stores.place.path) and target.resolve() == notebook.resolve():
            raise Refusal("That is the notebook this chat is in. Choose another name.")
        target.write_text(exports.export(self._caller.read(self._room.stores.whole_record), kind), encoding="utf-8")
        return target

    def load(self, path: str | os.PathLike[str]) -> None:
        """Open a conversation that was exported as JSON. The current one goes to History."""
        source = Path(path).expanduser()
        exports.check_size(source.stat().st_size)
        record = exports.read_export(source.read_bytes())
        self._caller.do(lambda: self._room.history.open_records([record]))

    def close(self) -> None:
        """End the agents and save. The transcript stays readable."""
        if hasattr(self, "_display") and not self._display.retired and self._display.is_ours:
            if not self._room.closed:
                self._caller.wait(background.submit(self._room.close()), runs_code=False)
            if self._display.channel is None:  # nothing shows it, so nothing need keep it
                self._display.retire()

    def __repr__(self) -> str:
        return f"Chat({', '.join(map(repr, self.roster))})"

    def __del__(self) -> None:
        """Unlike a plain widget's, this closes nothing: the room may have passed to a newer widget."""

    @traitlets.validate("active", "title")
    def _assign(self, proposal: Any) -> Any:
        """The room makes the change and tells the observers, so that traitlets then finds nothing to do."""
        name, value = proposal["trait"].name, proposal["value"]
        if name == "title":
            self._caller.do(lambda: self._room.store.retitle(value, by_person=True))
        elif value is not None:
            self._caller.do(lambda: self._room.roster.activate(value))
        return getattr(self, name)

    def _ipython_display_(self) -> None:
        self._display.show()
