"""The files that a reply names. Its text is not trusted, so it reaches only what lies in the agent's folder."""

import base64
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ..conversation.parts import Image
from ..errors import Refusal
from ..limits import size_text
from .prose import path_of

_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


def find(folder: str, address: str) -> Path:
    name = path_of(address).replace("\0", "")
    path = Path(os.path.normpath(Path(folder, name)))
    # By its spelling first: on Windows, merely looking at \\host\share signs in to that host.
    if not (path.is_relative_to(folder) and (path := path.resolve()).is_relative_to(folder)):
        raise Refusal(f"{name} is outside the agent's folder, so a reply cannot open it. Ask for a copy in {folder}.")
    if not os.path.isfile(path):
        raise Refusal(f"There is no file {name} in {folder}. It may have been moved, or made on another machine.")
    return path


def read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
    if len(content) > most:
        raise Refusal(f"{path} is over {size_text(most)}, so the chat cannot fetch it. Open it from the file browser.")
    return content


def on_server(path: Path, notebook: Path, notebook_on_server: str) -> str | None:
    """Its path among Jupyter's files, found from the notebook's, unless it is hidden or above them."""
    drive, colon, shown = notebook_on_server.rpartition(":")
    folders, own = PurePosixPath(shown).parent.parts, notebook.parent.resolve().parts
    root = Path(*own[: len(own) - len(folders)])
    if root.joinpath(*folders).parts != own or not path.is_relative_to(root):  # the first, if a link lies on the way
        return None
    inner = path.relative_to(root)
    return None if any(part.startswith(".") for part in inner.parts) else drive + colon + inner.as_posix()


def pictures(folder: str, addresses: Iterable[str], most: int) -> dict[str, Image]:
    """Those that really are pictures, as long as they take at `most` that many bytes to show."""
    found = {}
    for address, times in Counter(addresses).items():
        try:
            content = read(find(folder, address), most // times)
        except Refusal:
            continue  # its path is shown instead, and a click on that gives the reason
        if kind := _kind(content):
            found[address] = Image(mime=f"image/{kind}", data=base64.b64encode(content).decode())
            most -= len(content) * times
    return found


def _kind(content: bytes) -> str | None:
    if content[:4] + content[8:12] == b"RIFFWEBP":
        return "webp"
    return next((kind for signature, kind in _SIGNATURES.items() if content.startswith(signature)), None)
