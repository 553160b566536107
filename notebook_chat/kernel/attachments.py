"""Turns variables, and what Python passes as `attach=`, into chips."""

import io
import mimetypes
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import background
from ..agents import library_logs
from ..conversation.parts import Access, Attachment
from ..conversation.texts import encodable, without_colours
from ..errors import Refusal
from ..hosts import figures
from . import files, limits, paths, preview, schema, spelling, variables

_PATH_CHARS = 255
_NAME_WORDS = 5  # more are a sentence that ends with a file's name


def from_objects(objects: Iterable[object], cwd: str) -> list[Attachment]:
    """Called on the caller's thread."""
    given = [value for value in objects if value is not None]
    if len(given) > limits.ATTACHMENTS:
        raise Refusal(
            f"attach= has {len(given):,} items and the limit is {limits.ATTACHMENTS}. "
            "To attach a list as one object, write attach=[the_list]."
        )
    # The code chose them, so no level of access holds them back.
    return [_from_object(value, cwd).model_copy(update={"needs": "off"}) for value in given]


def named(word: str, cwd: str) -> object:
    """What a word after `%%chat --attach` stands for: a variable or a file, and never the word itself."""
    if word in (known := variables.namespace()):
        if known[word] is None:
            raise Refusal(f"{word} is None, so there is nothing to attach.")
        return known[word]
    try:
        return files.locate(word, ".", cwd)
    except Refusal:
        near = paths.near(word, [Path(), Path(cwd)])
        file = f" Did you mean {near!r}?" if near else ""
        variable = spelling.suggestion(word, variables.own())
        advice = (variable or file) if word.isidentifier() else (file or variable)
        raise Refusal(f"There is no variable or file {word!r} to attach.{advice}") from None


def of_variable(name: str, value: Any, *, values: bool) -> Attachment:
    summary = schema.headline(value)
    if values and (picture := _picture(value)):
        return files.of_image(name, picture).model_copy(update={"kind": "variable", "summary": summary, "needs": "ask"})
    text = encodable(without_colours((preview if values else schema).describe(name, value)))
    needs: Access = "ask" if values else "schema"
    return Attachment(
        kind="variable", label=name, summary=summary, text=f"<variable>\n{text}\n</variable>", needs=needs
    )


def _from_object(value: Any, cwd: str) -> Attachment:
    if isinstance(value, Attachment):
        return value
    if isinstance(value, os.PathLike) or (isinstance(value, str) and _is_path(value, cwd)):
        return files.from_path(files.locate(value, ".", cwd))
    name = next((name for name, other in variables.variables().items() if other is value), None)
    if isinstance(value, str):
        return files.of_text(name or "Text", value).model_copy(update={"kind": "object"})
    label = name or type(value).__name__
    if picture := _picture(value):  # drawn here, since figures belong to the caller's thread
        return files.of_image(label, picture)
    chip = background.submit(variables.looking(lambda: of_variable(label, value, values=True))).result()
    return chip if name else chip.model_copy(update={"kind": "object"})


def _is_path(text: str, cwd: str) -> bool:
    """Text that looks like a file's name is taken for one, so that a mistyped name is not sent as words."""
    if not text or len(text) > _PATH_CHARS or "\n" in text or "://" in text:
        return False
    folders, path = [Path(), Path(cwd)], Path(os.path.expanduser(text))
    if any(paths.existing(folder / path) for folder in folders):
        return True
    is_in_a_folder = "/" in text and path.parent.name and any(os.path.isdir(each / path.parent) for each in folders)
    has_ending = re.fullmatch(r"\.[^\W\d]\w*|\.7z", path.suffix)
    if is_in_a_folder or (has_ending and " " not in text):
        return True
    is_short = len(text.split()) <= _NAME_WORDS and mimetypes.guess_file_type(text)[0]
    return bool(has_ending and (is_short or paths.near(text, folders, cutoff=0.8)))


def _picture(value: Any) -> bytes | None:
    library_logs.keep_quiet()
    if figure := figures.figure_of(value):
        return figures.png_of(figure)
    if any(kind.__module__ == "PIL.Image" for kind in type(value).__mro__):
        small, file = value.convert("RGBA"), io.BytesIO()
        small.thumbnail((limits.IMAGE_PIXELS, limits.IMAGE_PIXELS))
        small.save(file, "png")
        return file.getvalue()
    return None
