"""Files as chips, and finding them by name."""

import base64
import contextlib
import io
import os
import re
import tempfile
import unicodedata
from functools import cache
from pathlib import Path

from .. import heavy
from ..conversation.parts import Attachment, Image
from ..conversation.texts import encodable
from ..errors import Refusal
from ..limits import MB, size_text
from . import cells, limits, paths

_IMAGES = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF87a": "image/gif", b"GIF89a": "image/gif"}
_HEAD_BYTES = 5 * limits.FILE_CHARS


def locate(given: str | os.PathLike[str], *folders: str) -> Path:
    """What `given` names, from the first of `folders` that has it."""
    for folder in folders:
        if found := paths.existing(Path(folder, os.path.expanduser(given))):
            # Through a link, ".." leads to the target's parent.
            return found.resolve() if ".." in found.parts else found.absolute()
    near = paths.near(os.fspath(given), [Path(folder) for folder in folders])
    advice = f"Did you mean {near!r}?" if near else "Check its name."
    raise Refusal(f"There is no file {os.fspath(given)!r} to attach. {advice}")


def from_path(path: Path, label: str | None = None) -> Attachment:
    """The start of a text file, an image, or a notebook's cells. Of anything else, only where it is.

    `path` is absolute: the agent's shell and the kernel each have a working folder, and either may change.
    """
    place, label = _quoted(path), label or encodable(path.name)
    try:
        if path.is_dir():
            return Attachment(kind="file", label=label, summary="Folder", text=f"The folder {place} is attached.")
        if not path.is_file():
            raise Refusal(f"{place} is neither a file nor a folder, so it cannot be attached.")
        size = path.stat().st_size
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if _image_type(head):
                return of_image(label, head + file.read(limits.IMAGE_BYTES))
    except OSError as error:
        raise Refusal(f"{place} could not be read: {error.strerror}.") from None
    about = f"path={place}"
    if path.suffix.lower() == ".ipynb":
        body = cells.overview(cells.read_file(path))
    elif encoding := heavy.chardet.detect(head)["encoding"]:
        body = _start_of(io.TextIOWrapper(io.BytesIO(head), encoding, "replace").read(), "Read the rest from its path.")
        if encoding.lower() not in ("ascii", "utf-8", "utf-8-sig"):
            about += f" guessed_encoding={encoding!r} note='If letters look wrong, so is the guess.'"
    else:
        body = "It could not be read as text, so its content is not shown. Read it from its path."
    return Attachment(kind="file", label=label, summary=size_text(size), text=f"<file {about}>\n{body}\n</file>")


def from_upload(name: str, data: bytes) -> Attachment:
    """It is also put in a private temporary folder, so that code can load all of it."""
    label = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")[-60:] or "upload"
    path = Path(tempfile.mkdtemp(dir=_uploads().name), label)
    path.write_bytes(data)
    chip = from_path(path, label)
    return chip.model_copy(update={"upload": str(path)}) if chip.text else chip


def of_text(label: str, text: str) -> Attachment:
    body = _start_of(encodable(text), "")
    return Attachment(kind="file", label=label, summary=f"{len(text):,} characters", text=f"<text>\n{body}\n</text>")


def of_image(label: str, data: bytes) -> Attachment:
    if len(data) > limits.IMAGE_BYTES:
        raise Refusal(f"The image {label} is over {limits.IMAGE_BYTES / MB:g} MB. Scale it down, or paste it in.")
    image = Image(mime=_image_type(data) or "image/png", data=base64.b64encode(data).decode())
    return Attachment(kind="image", label=label, summary=size_text(len(data)), image=image)


def matching(folder: Path, query: str, most: int) -> list[tuple[str, str]]:
    """The paths that `query` could mean, each with its size."""
    found = []
    for name in paths.matching(folder, query, most):
        with contextlib.suppress(OSError):
            found.append((encodable(name), size_text(os.path.getsize(folder / os.path.expanduser(name)))))
    return found


@cache
def _uploads() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="notebook-chat-")  # removed when the kernel ends


def _image_type(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((mime for start, mime in _IMAGES.items() if data.startswith(start)), None)


def _quoted(path: Path) -> str:
    """As Python would write it. A model would write a loose accent back as part of its letter, and miss the file."""
    return repr(str(path)) if unicodedata.is_normalized("NFC", str(path)) else ascii(str(path))


def _start_of(text: str, advice: str) -> str:
    if len(text) <= limits.FILE_CHARS:
        return text.rstrip("\n")
    start = text[: limits.FILE_CHARS]
    return f"{start.rpartition(chr(10))[0] or start}\n… Only the start is shown. {advice}".rstrip()
