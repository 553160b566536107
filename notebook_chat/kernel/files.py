"""Files as chips, and finding them by name."""

import base64
import io
import os
import re
import tempfile
from collections import deque
from functools import cache
from pathlib import Path

from charset_normalizer import from_bytes

from ..conversation.parts import Attachment, Image
from ..conversation.texts import encodable
from ..errors import Refusal
from ..limits import MB
from . import cells, limits

_IMAGES = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF87a": "image/gif", b"GIF89a": "image/gif"}
_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "venv", "site-packages")
_MOST_ENTRIES = 5000
_HEAD_BYTES = 5 * limits.FILE_CHARS


def from_path(path: Path, cwd: str, label: str | None = None) -> Attachment:
    """The start of a text file, an image, or a notebook's cells. Of anything else, only where it is."""
    path = Path(os.path.abspath(path))
    place = str(path.relative_to(cwd) if path.is_relative_to(cwd) else path)
    label = label or path.name
    try:
        if path.is_dir():
            return Attachment(kind="file", label=label, summary="Folder", text=f"The folder {place} is attached.")
        if not path.is_file():
            raise Refusal(f"There is no file {place!r} to attach. Check its name.")
        size = path.stat().st_size
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if _image_type(head):
                return of_image(label, head + file.read(limits.IMAGE_BYTES))
    except OSError as error:
        raise Refusal(f"{place} could not be read: {error.strerror}.") from None
    about = f"path={place!r}"
    if path.suffix.lower() == ".ipynb":
        body = cells.overview(cells.read_file(path))
    elif decoded := _decoded(head if size <= len(head) else _whole_characters(head)):
        body = _start_of(decoded[0], "Read the rest from its path.")
        about += "" if decoded[1] == "utf-8" else f" guessed_encoding={decoded[1]!r}"
    else:
        body = "It could not be read as text, so its content is not shown. Read it from its path."
    return Attachment(kind="file", label=label, summary=_size(size), text=f"<file {about}>\n{body}\n</file>")


def from_upload(name: str, data: bytes) -> Attachment:
    """It is also put in a private temporary folder, so that code can load all of it."""
    label = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")[-60:] or "upload"
    path = Path(tempfile.mkdtemp(dir=_uploads().name), label)
    path.write_bytes(data)
    chip = from_path(path, os.devnull, label)
    return chip.model_copy(update={"upload": str(path)}) if chip.text else chip


def of_text(label: str, text: str) -> Attachment:
    body = _start_of(encodable(text), "")
    return Attachment(kind="file", label=label, summary=f"{len(text):,} characters", text=f"<text>\n{body}\n</text>")


def of_image(label: str, data: bytes) -> Attachment:
    if len(data) > limits.IMAGE_BYTES:
        raise Refusal(f"The image {label} is over {limits.IMAGE_BYTES / MB:g} MB. Scale it down, or paste it in.")
    image = Image(mime=_image_type(data) or "image/png", data=base64.b64encode(data).decode())
    return Attachment(kind="image", label=label, summary=_size(len(data)), image=image)


def matching(folder: Path, query: str, most: int) -> list[tuple[str, str]]:
    """The paths under `folder` that hold `query`, shallow ones first, each with its size."""
    found: list[tuple[str, str]] = []
    waiting, seen = deque([folder]), 0
    while waiting and seen < _MOST_ENTRIES and len(found) < most:
        try:
            with os.scandir(waiting.popleft()) as listing:
                entries = [entry for entry, _ in zip(listing, range(_MOST_ENTRIES), strict=False)]
            for entry in sorted(entries, key=lambda entry: entry.name):
                seen += 1
                name = Path(entry.path).relative_to(folder).as_posix()
                if entry.name.startswith(".") or entry.name in _SKIPPED_FOLDERS or not name.isprintable():
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(Path(entry.path))
                elif query.casefold() in name.casefold() and entry.is_file():
                    found.append((name, _size(entry.stat().st_size)))
        except OSError:
            continue
    return found[:most]


@cache
def _uploads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="notebook-chat-")  # removed when the kernel ends


def _image_type(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((mime for start, mime in _IMAGES.items() if data.startswith(start)), None)


def _decoded(data: bytes) -> tuple[str, str] | None:
    """Text with plain newlines, and its encoding: one of those that editors and spreadsheets save in."""
    best = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False).best()
    if best is None or "\0" in str(best):
        return None
    return io.StringIO(str(best), newline=None).read(), best.encoding.replace("_", "-")


def _whole_characters(head: bytes) -> bytes:
    """Cut at an even length, before a byte that starts a character in UTF-8."""
    ends = range(len(head) - 2, 0, -2)
    return head[: next((end for end in ends if not 0x80 <= head[end] < 0xC0), len(head))]


def _start_of(text: str, advice: str) -> str:
    if len(text) <= limits.FILE_CHARS:
        return text.rstrip("\n")
    start = text[: limits.FILE_CHARS]
    return f"{start.rpartition(chr(10))[0] or start}\n… Only the start is shown. {advice}".rstrip()


def _size(size: int) -> str:
    return f"{size / MB:.1f} MB" if size >= MB else f"{size / 1000:.0f} kB" if size >= 1000 else f"{size} bytes"
