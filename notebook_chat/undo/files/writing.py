"""Makes a path what it once was, or leaves it as it is."""

import contextlib
import glob
import os
import shutil

from ...shape import new_id
from .clones import clone
from .versions import Version

# These get the time of now. With their old one, what was built from the other content would count as up to date.
_SOURCES = """.py .pyx .pxd .c .h .cc .cpp .hpp .cu .f90 .rs .go .java .scala .js .jsx .ts .tsx .css .tex .bib .rst
    .md .qmd .rmd .r .jl .stan .proto"""
_SQLITE = b"SQLite format 3\0"


def put(path: str, wanted: Version, now: Version, *, is_log: bool = False) -> None:
    if wanted.kind == "file" and _must_stay_the_same_file(path, wanted, now, is_log):
        _write_in_place(path, wanted, now)
    elif wanted.kind in ("file", "link"):
        _replace(path, wanted, now)
    elif wanted.kind != now.kind:
        if now.kind != "absent":
            os.rmdir(path) if now.kind == "folder" else os.unlink(path)
        if wanted.kind == "folder":
            os.mkdir(path)
    if wanted.kind == "folder":
        os.chmod(path, wanted.mode)
    forget_bytecode(path)


def forget_bytecode(path: str) -> None:
    """Python checks it only by the source's size and its time in seconds."""
    folder, name = os.path.split(path)
    if name.endswith(".py"):
        cache = os.path.join(folder, "__pycache__")
        with contextlib.suppress(OSError):
            for compiled in glob.glob(f"{glob.escape(name[:-3])}.*.pyc", root_dir=cache):
                os.unlink(os.path.join(cache, compiled))
            os.rmdir(cache)


def _must_stay_the_same_file(path: str, wanted: Version, now: Version, is_log: bool) -> bool:
    """For its other names, its owner, or whoever has it open. Otherwise it is replaced, which cannot fail halfway."""
    if now.kind != "file" or now.stamp[:2] != wanted.stamp[:2] or not os.access(path, os.W_OK):
        return False
    found = os.stat(path)
    is_another_s = os.name != "nt" and (found.st_uid, found.st_gid) != (os.geteuid(), os.getegid())
    if is_log or found.st_nlink > 1 or is_another_s or not os.access(os.path.dirname(path), os.W_OK):
        return True
    with open(path, "rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _write_in_place(path: str, wanted: Version, now: Version) -> None:
    assert wanted.backup and now.backup
    try:
        _pour(wanted.backup.path, path)
    except OSError:
        _pour(now.backup.path, path)
        raise
    with contextlib.suppress(PermissionError):  # only its owner may
        _dress(path, path, wanted)


def _pour(source: str, path: str) -> None:
    with open(source, "rb") as backup, open(path, "r+b") as file:
        shutil.copyfileobj(backup, file)
        file.truncate()


def _replace(path: str, wanted: Version, now: Version) -> None:
    draft = os.path.join(os.path.dirname(path), f".undo-{new_id()}.swp")
    try:
        if wanted.backup:
            if not (wanted.backup.is_clone and clone(wanted.backup.path, draft)):
                os.close(os.open(draft, os.O_CREAT | os.O_WRONLY, 0o600))
                shutil.copyfile(wanted.backup.path, draft)
            _dress(draft, path, wanted)
        else:
            os.symlink(wanted.target, draft)
        if now.kind == "folder":
            os.rmdir(path)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _dress(file: str, path: str, wanted: Version) -> None:
    is_source = os.path.splitext(path)[1].lower() in _SOURCES.split()
    os.utime(file) if is_source else os.utime(file, ns=(wanted.stamp.modified, wanted.stamp.modified))
    os.chmod(file, wanted.mode)
