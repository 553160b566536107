"""A conversation as a file."""

import json

from ..errors import Refusal
from ..limits import MB, RECORD_BYTES
from . import html, markdown
from .record import Record, parse

MIME_TYPES = {
    "md": "text/markdown",
    "html": "text/html",
    "json": "application/json",
    "ipynb": "application/x-ipynb+json",
}
_ALIASES = {"markdown": "md", "htm": "html"}


def format_for(suffix: str) -> str:
    name = suffix.lower().removeprefix(".")
    if (name := _ALIASES.get(name, name)) not in MIME_TYPES:
        raise Refusal(f"A chat cannot be exported as {suffix!r}. End the file's name in .md, .html, .json or .ipynb.")
    return name


def export(record: Record, kind: str) -> str:
    title = (record.conversation.title if record.conversation else "") or "Chat"
    if kind == "json":
        return record.model_dump_json(indent=1, exclude_none=True) + "\n"
    return {"md": markdown.document, "ipynb": markdown.notebook, "html": html.page}[kind](record.messages, title)


def check_size(size: int) -> None:
    if size > RECORD_BYTES:
        raise Refusal(f"The file is over {RECORD_BYTES // MB} MB, which is the limit for a saved chat.")


def read_export(text: str | bytes) -> Record:
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The file is not JSON ({error}). Import a file made by Export as JSON.") from None
    try:
        return parse(saved)
    except Refusal as error:
        raise Refusal(f"The file cannot be imported. {error}") from None
