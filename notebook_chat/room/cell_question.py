"""The question of one `%%chat` cell, from its sending to what the cell keeps of the replies."""

import asyncio
import contextlib
import dataclasses

from ..conversation.messages import Message
from ..conversation.parts import Attachment, Text
from ..conversation.routing import is_command, without_address
from ..engine.queue import Delivery
from ..engine.turn import Turn
from ..errors import AgentError, Refusal
from ..hosts import host
from ..storage import replies
from ..tools.open_notebook import NextCells
from . import asking, next_cell
from .room import Room

_DRAWING_SECONDS = 5.0
_STOPPING_SECONDS = 2.0  # that an interrupted cell waits for its turns to end

_UNSAVED = "The user wrote this message in a %%chat cell that the saved notebook lacks. To see where, ask them to save."
_ON_INSERTING = "The Python blocks of the reply to this message become the next cell, so it should hold no others."


class CellQuestion:
    def __init__(
        self, room: Room, request: asking.Asking, cell: host.Cell | None, *, insert: bool, is_whole_cell: bool
    ) -> None:
        self.room, self.id, self.cell = room, request.id, cell
        self._request, self._is_whole_cell = request, is_whole_cell
        self._inserts = insert and cell is not None and cell.attended
        self.watched = asyncio.Event()  # a view under the cell has said hello
        self.next_cells: list[str] = []
        self.ids = [self.id]  # with those of its follow-ups
        self._deliveries: list[Delivery] = []
        self._remark = ""
        self._stopped = self._answered = False

    async def ask(self) -> None:
        """Cancelling this stops its turns."""
        room, cell_id = self.room, await self._cell_id()
        request = dataclasses.replace(self._request, attachments=[*self._request.attachments, *self._about(cell_id)])
        if self.cell and self.cell.is_in_vs_code and self.cell.attended:
            room.notebook.next_cells = NextCells(self.ids, cell_id, self.next_cells)
        try:
            self._deliveries.append(await asking.send(room, request, awaited=True))
            await self._see_through()
        except asyncio.CancelledError:
            self.stop()
            raise
        finally:
            room.notebook.next_cells = None
        answers = [reply for delivery in self._deliveries for reply in await asking.replies(room, delivery)]
        self._answered = True
        if self._inserts and not self.next_cells:
            self.next_cells, self._remark = await next_cell.choose(room.notebook, request.text, answers)

    def follow_up(self, delivery: Delivery) -> None:
        """Unless the question has yet to be sent: the card was then an earlier message's."""
        if self._turns:
            self.ids.append(delivery.item.id)
            self._deliveries.append(delivery)

    def stop(self) -> None:
        """This question alone, wherever it stands."""
        self._stopped = True
        for item_id in reversed(self.ids):
            self.room.queue.drop(item_id)
        for turn in self._turns:
            turn.stop()
        self.room.engine.changed()

    async def copy(self) -> dict[str, str]:
        """The cell's output, which is empty if nothing was said."""
        if unfinished := [turn.task for turn in self._turns if not turn.task.done()]:
            await asyncio.wait(unfinished, timeout=_STOPPING_SECONDS)
        stores, said = self.room.stores, [turn.message for turn in self._turns if turn.message.parts or self._answered]
        if not said:
            return {}
        # The cell's error already says why a reply failed.
        kept = [message.model_copy(update={"failure": None}) for message in said]
        if stores.mode != "notebook":
            kept = [_text_alone(message) for message in kept]
        revives = self._is_whole_cell and not any(message.failure for message in said)
        cell_id = self.cell.id if self.cell else None
        return replies.bundle(kept, self._remark, cell_id, full=stores.full, revives=revives)

    @property
    def _turns(self) -> list[Turn]:
        return [turn for delivery in self._deliveries for turn in delivery.turns]

    async def _cell_id(self) -> str | None:
        """As agents know the cell. VS Code's and Colab's own names for it are not those in the notebook."""
        cell, notebook = self.cell, self.room.notebook
        if cell is None or cell.id is None or self.room.engine.chat.access == "off":
            return None
        if notebook.is_editable or not (cell.is_in_vs_code or host.is_colab()):
            return cell.id
        with contextlib.suppress(Refusal):
            same = [one.id for one in await notebook.cells(outputs=False) if one.source.strip() == cell.source.strip()]
            return same[0] if len(same) == 1 else None
        return None

    def _about(self, cell_id: str | None) -> list[Attachment]:
        text = without_address(self._request.text, self.room.roster.names)
        if not text or is_command(text, ()):
            return []
        notes, label = [], "%%chat cell"
        if cell_id:
            where = f"The user wrote this message in the notebook's cell with the id {cell_id}, using %%chat."
            notes.append(
                Attachment(kind="cell", label=label, text=where, needs="schema", cell_id=cell_id, pointer=True)
            )
        elif self.cell and self.cell.is_in_vs_code and self.room.engine.chat.access != "off":
            notes.append(Attachment(kind="cell", label=label, text=_UNSAVED, needs="schema", pointer=True))
        if self._inserts:
            notes.append(Attachment(kind="object", label="--insert", text=_ON_INSERTING, pointer=True))
        return notes

    async def _see_through(self) -> None:
        """A persona that must first be installed or signed in answers once the person has done that under the cell."""
        room, changed, first = self.room, asyncio.Event(), self._deliveries[0]

        def follow(turn: Turn) -> None:
            for at, earlier in enumerate(first.turns):
                if turn.message.reply_to == self.id and turn.member is earlier.member and _needs_setup(earlier):
                    first.turns[at] = turn

        room.engine.turns.began.listeners.append(follow)
        room.engine.changed.listeners.append(changed.set)
        try:
            await first.replies()
            if self._awaits_setup and room.browsers.under_cell:
                with contextlib.suppress(TimeoutError):  # a console draws no widgets
                    await asyncio.wait_for(self.watched.wait(), _DRAWING_SECONDS)
            while self._is_under_way or (self._awaits_setup and self.watched.is_set()):
                changed.clear()
                await changed.wait()
        finally:
            room.engine.turns.began.listeners.remove(follow)
            room.engine.changed.listeners.remove(changed.set)
        if continued := [t.member.name for t in first.turns if _needs_setup(t) and t.member.unanswered is not t.prompt]:
            raise AgentError(f"{' and '.join(continued)} continued in the chat, so this cell has stopped waiting.")

    @property
    def _is_under_way(self) -> bool:
        queued = any(item.id in self.ids and not item.held for item in self.room.queue.waiting)
        return queued or any(turn in self.room.engine.turns.running for turn in self._turns)

    @property
    def _awaits_setup(self) -> bool:
        return not (self._stopped or self.room.closed) and any(
            _needs_setup(turn) and turn.member.unanswered is turn.prompt and turn.member.name in self.room.roster.seated
            for turn in self._deliveries[0].turns
        )


def _needs_setup(turn: Turn) -> bool:
    failure = turn.message.failure
    return failure is not None and failure.kind in ("sign_in", "not_installed") and not turn.message.tool_calls


def _text_alone(message: Message) -> Message:
    parts = [part for part in message.parts if isinstance(part, Text)]
    dropped: dict[str, object] = {"shared": None, "situation": None, "changes": [], "change_notes": []}
    return message.model_copy(update={"parts": parts, **dropped})
