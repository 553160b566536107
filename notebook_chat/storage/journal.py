"""One chat's journal: a private SQLite file with the record, plus what must not travel with the notebook."""

import contextlib
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..conversation.conversation import Conversation
from ..conversation.cost import Spending
from ..conversation.messages import Message
from ..conversation.outgoing import Outgoing
from ..conversation.personas import Manner, PersonaConfig, SessionState
from ..errors import Refusal
from ..folders import data_folder
from ..shape import Shape
from .record import FORMAT, Header, SavedPersona, at_rest

_TABLES = f"""
CREATE TABLE IF NOT EXISTS chat (one INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS conversations (id TEXT PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS deleted (id TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS messages (
    conversation TEXT, id TEXT, created REAL, revision INTEGER, json TEXT, PRIMARY KEY (conversation, id));
CREATE INDEX IF NOT EXISTS in_order ON messages (conversation, created, id);
PRAGMA user_version = {FORMAT};
"""
_PUT_MESSAGE = """
INSERT INTO messages VALUES (?, ?, ?, ?, ?) ON CONFLICT (conversation, id)
DO UPDATE SET revision = excluded.revision, json = excluded.json WHERE excluded.revision > revision
    OR (excluded.revision = revision AND instr(json, '"left_out":true') AND NOT instr(excluded.json, '"left_out":true'))
"""

_END_CONSENTS = """
UPDATE chat SET json = json_remove(json, '$.grants', '$.queue') WHERE json_extract(json, '$.conversation') = ?
"""
_WITH_WORDS = """
WHERE has_words(json_extract(json, '$.conversation.title')) OR EXISTS (
    SELECT 1 FROM messages, json_each(messages.json, '$.parts') AS part
    WHERE conversation = conversations.id AND has_words(json_extract(part.value, '$.text')))
"""

Found = Literal["as_left", "changed", "deleted"]  # by another hand; and if so, the conversation that is written
Row = tuple[str, float, int, str]


class JournalError(Refusal):
    pass


class ChatEntry(Header):
    notebook: str
    conversation: str
    seats: list[PersonaConfig] = []
    grants: list[str] = []
    queue: list[Outgoing] = []
    budget: float | None = None
    budget_from_code: float | None = None
    in_notebook: bool = False  # its transcript is known to be
    old_results: Literal["kept", "removed"] | None = None


class ConversationEntry(Shape):
    conversation: Conversation
    threads: Mapping[str, SessionState] = {}
    personas: Mapping[str, Manner] = {}  # by folded name
    spending: Spending | None = None


@dataclass(frozen=True)
class Summary:
    entry: ConversationEntry
    count: int
    updated: float | None
    opening: str  # the first message, for a conversation without a title


def row(message: Message) -> Row:
    return message.id, message.created, message.revision, message.model_dump_json(exclude_none=True)


def folder() -> Path:
    return data_folder() / "journals"


@dataclass
class Journal:
    path: Path
    _stamp: int = 0  # each write leaves a new one in the file

    def chat(self) -> ChatEntry | None:
        with self._open() as db:
            found = db.execute("SELECT json FROM chat").fetchone()
            return ChatEntry.model_validate_json(found[0]) if found else None

    def deleted(self) -> set[str]:
        with self._open() as db:
            return {found[0] for found in db.execute("SELECT id FROM deleted")}

    def conversations(self, containing: str = "") -> list[Summary]:
        """The one that was written last comes first."""
        words = containing.strip().casefold()
        with self._open() as db:
            db.create_function("has_words", 1, lambda text: words in str(text or "").casefold())
            found = db.execute(f"SELECT * FROM conversations {_WITH_WORDS if words else ''} ORDER BY rowid DESC")
            return [self._summary(db, *each) for each in found.fetchall()]

    def conversation(self, conversation: str) -> Summary | None:
        with self._open() as db:
            found = db.execute("SELECT * FROM conversations WHERE id = ?", [conversation]).fetchone()
            return self._summary(db, *found) if found else None

    def messages(self, conversation: str, newest: int = -1) -> list[Message]:
        query = "SELECT json FROM messages WHERE conversation = ? ORDER BY created DESC, id DESC LIMIT ?"
        with self._open() as db:
            rows = db.execute(query, [conversation, newest]).fetchall()
            return [at_rest(Message.model_validate_json(found[0])) for found in reversed(rows)]

    def check(self) -> Found:
        """Whether the file is as this object last saw it."""
        with self._open() as db:
            before, self._stamp = self._stamp, db.execute("PRAGMA application_id").fetchone()[0]
            return "as_left" if before == self._stamp else "changed"

    def write(self, chat: str | None, conversation: str, entry: str, rows: Sequence[Row]) -> Found:
        """Takes JSON, so that it can run on another thread while the conversation moves on."""
        with self._open(create=True) as db:
            as_left = self._restamp(db)
            if db.execute("SELECT 1 FROM deleted WHERE id = ?", [conversation]).fetchone():
                return "deleted"
            if chat:
                db.execute("REPLACE INTO chat VALUES (1, ?)", [chat])
            db.execute("REPLACE INTO conversations VALUES (?, ?)", [conversation, entry])
            db.executemany(_PUT_MESSAGE, [(conversation, *values) for values in rows])
            return "as_left" if as_left else "changed"

    def shelve(self, conversation: Conversation, messages: Sequence[Message]) -> bool:
        """Merge in a copy. Returns whether the conversation was here."""
        known, stamp = self.conversation(conversation.id), self._stamp
        entry = known.entry if known else ConversationEntry(conversation=conversation)
        if self.write(None, conversation.id, entry.model_dump_json(), list(map(row, messages))) == "changed":
            self._stamp = stamp  # so that the next write hears of it
        return known is not None

    def delete(self, conversation: str) -> None:
        stamp = self._stamp
        with self._open(create=True) as db:
            self._stamp = self._stamp if self._restamp(db) else stamp
            db.execute("REPLACE INTO deleted VALUES (?)", [conversation])
            db.execute(_END_CONSENTS, [conversation])
            db.execute("DELETE FROM conversations WHERE id = ?", [conversation])
            db.execute("DELETE FROM messages WHERE conversation = ?", [conversation])

    def forget_consents(self) -> None:
        """For a chat that may be in another notebook now: its grants, modes and agents' sessions."""
        if (chat := self.chat()) is None:
            return
        chat.grants = []
        chat.seats = [
            SavedPersona.of(seat).onto(None).but(instructions=seat.instructions, withheld=seat.withheld)
            for seat in chat.seats
        ]
        with self._open() as db:
            db.execute("REPLACE INTO chat VALUES (1, ?)", [chat.model_dump_json()])
            db.execute("UPDATE conversations SET json = json_remove(json, '$.threads')")

    def _restamp(self, db: sqlite3.Connection) -> bool:
        db.execute("BEGIN IMMEDIATE")
        as_left: bool = db.execute("PRAGMA application_id").fetchone()[0] == self._stamp
        self._stamp = 1 + secrets.randbelow(2**31 - 1)
        db.execute(f"PRAGMA application_id = {self._stamp}")
        return as_left

    def _summary(self, db: sqlite3.Connection, conversation: str, entry: str) -> Summary:
        among = "FROM messages WHERE conversation = ?"
        count, updated = db.execute(f"SELECT count(*), max(created) {among}", [conversation]).fetchone()
        first = db.execute(f"SELECT json {among} ORDER BY created LIMIT 1", [conversation]).fetchone()
        opening = " ".join(Message.model_validate_json(first[0]).text[:80].split()) if first else ""
        return Summary(ConversationEntry.model_validate_json(entry), count, updated, opening)

    @contextlib.contextmanager
    def _open(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. Nothing stays open, so another kernel may use or move the file."""
        try:
            if create:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with contextlib.closing(sqlite3.connect(self.path if self.path.exists() else ":memory:")) as db, db:
                db.execute("PRAGMA secure_delete = ON")  # or a message's earlier revisions would outlast Delete
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise JournalError(f"{self.path} was written by a newer notebook-chat. Upgrade to open it.")
                if version == 0:
                    db.executescript(f"BEGIN; {_TABLES} COMMIT;")
                yield db
        except (OSError, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise JournalError(f"{self.path} cannot be used ({cause}). Check its permissions and the disk.") from None
        except (sqlite3.Error, ValidationError):
            raise JournalError(f"{self.path} is damaged. Restore it from a backup, or delete it.") from None
