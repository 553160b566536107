"""One chat's journal: a private SQLite file with the record, plus what must not travel with the notebook.

Its name holds digests of the notebook and of the chat's key, then the record's id, so it can be found by either.
"""

import contextlib
import hashlib
import os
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
from ..conversation.personas import PersonaConfig, SessionState
from ..errors import Refusal
from ..folders import data_folder
from ..shape import Shape
from .record import FORMAT, Header, at_rest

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
    notebook_holds_results: bool = True  # as far as is known
    old_results: Literal["kept", "removed"] | None = None


class ConversationEntry(Shape):
    conversation: Conversation
    threads: Mapping[str, SessionState] = {}
    spending: Spending | None = None


@dataclass(frozen=True)
class Summary:
    entry: ConversationEntry
    count: int
    updated: float | None
    opening: str  # the first message, for a conversation without a title


def row(message: Message) -> Row:
    return message.id, message.created, message.revision, message.model_dump_json(exclude_none=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _folder() -> Path:
    return data_folder() / "journals"


@dataclass
class Journal:
    path: Path

    @classmethod
    def at(cls, notebook: str, key: str, chat_id: str) -> "Journal":
        return cls(_folder() / f"{_digest(notebook)}.{_digest(key)}.{chat_id}.sqlite")

    @classmethod
    def find(cls, notebook: str | None = None, key: str | None = None, chat_id: str = "*") -> "list[Journal]":
        """Newest first."""
        pattern = ".".join([*("*" if part is None else _digest(part) for part in (notebook, key)), chat_id, "sqlite"])
        try:
            return [cls(path) for path in sorted(_folder().glob(pattern), key=os.path.getmtime, reverse=True)]
        except OSError:
            return []

    def move(self, notebook: str, key: str, chat_id: str) -> None:
        target = Journal.at(notebook, key, chat_id).path
        with contextlib.suppress(FileNotFoundError):
            self.path.replace(target)
        self.path = target

    def chat(self) -> ChatEntry | None:
        with self._open() as db:
            found = db.execute("SELECT json FROM chat").fetchone()
            return ChatEntry.model_validate_json(found[0]) if found else None

    def deleted(self) -> set[str]:
        with self._open() as db:
            return {found[0] for found in db.execute("SELECT id FROM deleted")}

    def conversations(self) -> list[Summary]:
        with self._open() as db:
            return [self._summary(db, *found) for found in db.execute("SELECT * FROM conversations").fetchall()]

    def conversation(self, conversation: str) -> Summary | None:
        with self._open() as db:
            found = db.execute("SELECT * FROM conversations WHERE id = ?", [conversation]).fetchone()
            return self._summary(db, *found) if found else None

    def messages(self, conversation: str, newest: int = -1) -> list[Message]:
        query = "SELECT json FROM messages WHERE conversation = ? ORDER BY created DESC, id DESC LIMIT ?"
        with self._open() as db:
            rows = db.execute(query, [conversation, newest]).fetchall()
            return [at_rest(Message.model_validate_json(found[0])) for found in reversed(rows)]

    def write(self, chat: str | None, conversation: str, entry: str, rows: Sequence[Row]) -> None:
        """Takes JSON, so that it can run on another thread while the conversation moves on."""
        with self._open(create=True) as db:
            if chat:
                db.execute("REPLACE INTO chat VALUES (1, ?)", [chat])
            if not db.execute("SELECT 1 FROM deleted WHERE id = ?", [conversation]).fetchone():
                db.execute("REPLACE INTO conversations VALUES (?, ?)", [conversation, entry])
                db.executemany(_PUT_MESSAGE, [(conversation, *values) for values in rows])

    def delete(self, conversation: str) -> None:
        with self._open(create=True) as db:
            db.execute("REPLACE INTO deleted VALUES (?)", [conversation])
            db.execute("DELETE FROM conversations WHERE id = ?", [conversation])
            db.execute("DELETE FROM messages WHERE conversation = ?", [conversation])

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
