"""Small records in our data folder that only this user can read."""

import hashlib
import os
import tempfile
from pathlib import Path

from pydantic import BaseModel, ValidationError

from .errors import Refusal
from .folders import data_folder


def path(kind: str, *key: str) -> Path:
    digest = hashlib.sha256("\0".join(key).encode(errors="replace")).hexdigest()[:32]
    return data_folder() / kind / f"{digest}.json"


def read[M: BaseModel](file: Path, shape: type[M]) -> M | None:
    """A record that is missing or damaged says nothing."""
    try:
        return shape.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None


def write(file: Path, content: BaseModel | str) -> None:
    """In one step, so that a reader never sees a part."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            draft.write((content if isinstance(content, str) else content.model_dump_json()).encode())
        os.replace(draft.name, file)
    except OSError as error:
        raise _refusal(file, error) from None


def remove(file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise _refusal(file, error) from None


def _refusal(file: Path, error: OSError) -> Refusal:
    return Refusal(f"Could not write in {file.parent}: {error.strerror}. Check the folder's permissions and space.")
