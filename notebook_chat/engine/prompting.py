"""Puts together what a persona is sent: its briefing, what it missed, the situation, the attachments and the text."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..conversation import undone
from ..conversation.catchup import Bookmark, catch_up
from ..conversation.messages import Message
from ..conversation.parts import Attachment, Image, Notice
from ..conversation.reply import Reply
from .member import Member
from .sendable import takes_as_command


@dataclass(frozen=True)
class Prompt:
    blocks: list[str | Image]
    bookmark: Bookmark  # where the session stands once it has heard this
    briefing: str
    undone: Sequence[str]
    unheard: Callable[[], None] = lambda: None  # to be called if it did not reach the agent


def compose(member: Member, question: Message, text: str, reply: Reply) -> Prompt:
    """`text` is the question's, less its address. `reply` is made to show what else is sent."""
    chat, message = member.chat, reply.message
    earlier = chat.store.session(member.name)
    if takes_as_command(member, text):
        heard = [*earlier.bookmark.heard, question.id, message.id]
        return Prompt([text], earlier.bookmark.but(heard=heard), earlier.briefing, earlier.undone)
    blocks: list[str | Image] = []
    briefing, in_system_prompt = member.briefing, member.session.briefed if member.session else ""
    digest = _digest(briefing)
    if briefing and digest != (earlier.briefing or _digest(in_system_prompt)):
        blocks.append(f"<instructions>\n{briefing}\n</instructions>\n")
    coming = {item.again for item in chat.store.state.queue.values() if item.again and member.name in item.to}
    message.shared, bookmark = catch_up(chat.transcript.messages, member.name, question, earlier.bookmark, coming)
    if message.shared:
        blocks.append(f"{message.shared.text}\n")
        if not earlier.bookmark.until and _has_answered_before(member):
            why = "It could not go back within its earlier one" if earlier.former_ids else "Its earlier one is not here"
            reply.put(Notice(title=f"{member.name} started a new session", detail=f"{why}, so it was given a recap."))
        reply.revise()
    replies = chat.store.undone.with_those_of(earlier.undone)
    news = undone.news(replies, member.name, earlier.undone, variables=chat.access != "off")
    blocks += [news.text] if news.text else []
    message.situation, unheard = chat.situation(member.name, news.told)
    if message.situation:
        blocks.append(message.situation.text)
        reply.revise()
    return Prompt([*blocks, *content(text, question.attachments)], bookmark, digest, news.known, unheard)


def content(text: str, attachments: Sequence[Attachment]) -> list[str | Image]:
    blocks: list[str | Image] = []
    for attachment in attachments:
        blocks += [f"{attachment.text}\n"] if attachment.text else []
        blocks += [attachment.image] if attachment.image else []
    return [*blocks, text] if text else blocks


def _digest(briefing: str) -> str:
    return hashlib.sha256(briefing.encode()).hexdigest()[:16]


def _has_answered_before(member: Member) -> bool:
    name, chat = member.name, member.chat
    replies = (m for m in reversed(chat.transcript.messages) if m.role == "persona" and m.author == name)
    return any(r.text and not r.replaced and r.id not in chat.store.session(name).bookmark.heard for r in replies)
