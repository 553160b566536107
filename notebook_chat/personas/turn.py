"""One persona answering one message."""

import asyncio
import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..agents.failures import AgentFailure
from ..agents.log import AgentLog
from ..conversation.catchup import catch_up
from ..conversation.messages import OPEN_STATUSES, Failure, Message
from ..conversation.parts import Image, Notice
from ..conversation.reply import Reply
from ..conversation.routing import is_command, without_address
from ..limits import CANCEL_SECONDS
from .member import Member
from .requests import Approver, Requests

if TYPE_CHECKING:
    from ..agents.session import Session


class Turn:
    """Starts at once. Whatever happens, `task` ends without raising and the reply says how it went."""

    def __init__(self, member: Member, prompt: Message, names: Sequence[str], approver: Approver | None) -> None:
        self.member, self.prompt = member, prompt
        chat = member.chat
        agent = member.persona.agent if member.persona else None
        self.message = Message(
            role="persona", author=member.name, author_id=agent or "", reply_to=prompt.id, streaming=True
        )
        self.reply = Reply(chat.transcript, chat.transcript.add(self.message))
        self.requests = Requests(self.reply, approver, chat.unattended, chat.changed)
        self.stopping = asyncio.Event()
        self._text = without_address(prompt.text, names)
        self._session: Session | None = None  # set once the prompt is on its way
        self._stop_reason = "cancelled"
        self._deadline: asyncio.Task[None] | None = None
        self._began = asyncio.get_running_loop().time()
        member.turn, member.unanswered = self, None
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(self._finish)

    def stop(self, reason: str = "cancelled") -> None:
        if not self.stopping.is_set() and not self.task.done():
            self._stop_reason = reason
            self.stopping.set()
            self._deadline = asyncio.create_task(self._stop())

    async def _stop(self) -> None:
        if self._session:
            await self._session.cancel()
            self.requests.cancel()
            await asyncio.sleep(CANCEL_SECONDS)
            detail = "Its process was ended. The next message starts it again."
            self.reply.put(Notice(level="warning", title=f"{self.member.name} did not stop when asked", detail=detail))
        if self._session or not self.member.session:
            self.member.stop_agent(patient=False)
        self.task.cancel()

    async def _run(self) -> None:
        member = self.member
        try:
            async with member.configuring:  # a choice made just before this message holds for it
                member.restart_if_folder_changed()
                session = await member.ready()
            if fallback := member.hosted_fallback():
                raise fallback
            for key in member.insisted & member.unmet.keys():
                raise AgentFailure(f"{member.unmet[key]} Change it with chat.configure() or in the input bar.")
            await self._converse(session)
        except AgentFailure as error:
            self.message.failure, self.message.stop_reason = self._fit_to_save(error.failure), "error"
            member.failed(member.doubted_key(error) or error)
            if member.failure and member.failure.failure.kind in ("sign_in", "not_installed"):
                member.unanswered = self.prompt
            if error.failure.kind in ("sign_in", "crash"):  # a running agent would not see a new login
                member.stop_agent(patient=False)
        except asyncio.CancelledError:
            self.message.stop_reason = "cancelled"
        else:
            if member.failure or not member.signed_in:
                member.remember_sign_in(signed_in=True)
            member.failed(None)
            member.key_untried = False

    async def _converse(self, session: "Session") -> None:
        member, chat = self.member, self.member.chat
        thread = chat.thread(member.name)
        bookmark, briefed = thread.bookmark, thread.briefing
        blocks: list[str | Image] = []
        if is_command(self._text, [command.name for command in session.facts.commands]):
            bookmark = bookmark.model_copy(update={"heard": [*bookmark.heard, self.prompt.id, self.message.id]})
            if self.prompt.attachments:
                detail = "A slash command goes alone. Send them with a message of their own."
                self.reply.put(Notice(level="warning", title="The attachments were not sent", detail=detail))
        else:
            briefing = "\n\n".join(filter(None, [chat.briefing, member.defined().instructions]))
            briefed = hashlib.sha256(briefing.encode()).hexdigest()[:16]
            if briefing and briefed != thread.briefing:
                blocks.append(f"<instructions>\n{briefing}\n</instructions>\n")
            self.message.shared, bookmark = catch_up(chat.transcript.messages, member.name, self.prompt, bookmark)
            if self.message.shared:
                blocks.append(f"{self.message.shared.text}\n")
                if not thread.bookmark.until and self._has_answered_before():
                    title = f"{member.name} started a new session"
                    self.reply.put(Notice(title=title, detail="Its earlier one is not here, so it was given a recap."))
                self.reply.revise()
            blocks += self._attachments(session)
        blocks += [self._text] if self._text else []
        before, self._session = len(self.message.parts), session
        resumable, thread.session_id = thread.session_id, session.id
        chat.changed(config=resumable is None)
        try:
            await session.prompt(blocks, self.reply)
        finally:
            if self.message.stop_reason or len(self.message.parts) > before:  # the agent has heard it
                compacted = any(isinstance(part, Notice) and part.compaction for part in self.message.parts)
                thread.bookmark, thread.briefing = bookmark, "" if compacted else briefed

    def _attachments(self, session: "Session") -> list[str | Image]:
        blocks: list[str | Image] = []
        for attachment in self.prompt.attachments:
            if attachment.image and not session.takes_images:
                raise AgentFailure(f"{self.member.name} takes no images. Send the message without {attachment.label}.")
            blocks += [f"{attachment.text}\n"] if attachment.text else []
            blocks += [attachment.image] if attachment.image else []
        return blocks

    def _fit_to_save(self, failure: Failure) -> Failure:
        """Any `env` value may be a secret, whatever its name. The live log keeps those that do not look like one."""
        log = AgentLog()
        log.hide(self.member.persona.env.values() if self.member.persona else ())
        return Failure(kind=failure.kind, message=log.mask(failure.message), detail=log.mask(failure.detail))

    def _has_answered_before(self) -> bool:
        name, chat = self.member.name, self.member.chat
        replies = (m for m in reversed(chat.transcript.messages) if m.role == "persona" and m.author == name)
        return any(reply.text and reply.id not in chat.thread(name).bookmark.heard for reply in replies)

    def _ended_in_a_tool(self) -> bool:
        return any(call.status in ("cancelled", *OPEN_STATUSES) for call in self.message.tool_calls[-1:])

    def _finish(self, task: asyncio.Task[None]) -> None:
        message = self.message
        if self._deadline:
            self._deadline.cancel()
        self.stopping.set()
        self.requests.cancel()
        # An agent whose tool was stopped may end its turn as usual before it reads the cancel.
        cut_short = self._deadline and message.stop_reason == "end_turn" and self._ended_in_a_tool()
        if task.cancelled() or cut_short or message.stop_reason == "cancelled":
            message.stop_reason = self._stop_reason
        elif error := task.exception():
            message.failure = AgentFailure(f"The turn failed inside notebook-chat: {error!r}. Try again.").failure
            message.stop_reason = "error"
        message.seconds = round(asyncio.get_running_loop().time() - self._began, 2)
        self.member.turn = None
        if self.member.restart_due:
            self.member.restart()
        self.reply.finish()
        self.member.chat.changed(config=True)
