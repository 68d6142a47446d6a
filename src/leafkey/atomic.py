"""Write a file whole or not at all."""

import errno
import os
import shutil
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leafkey.errors import OutputError


def is_read_only(path: Path) -> bool:
    """By its permissions too, since an administrator may write to anything."""
    return path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has ended without error."""
    # Renaming over a file needs no permission to write to it.
    if is_read_only(path):
        raise PermissionError(errno.EACCES, "the file is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".leafkey-{os.getpid()}-{threading.get_ident()}-{abs(hash(path))}.tmp")
    try:
        yield scratch
        with suppress(OSError):
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def archive_entries(path: Path) -> list[str] | None:
    """The names in a zip archive; None for any other file."""
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return archive.namelist()
    return None


@contextmanager
def replacing_same_kind(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> Iterator[Path]:
    """Like `replacing`, but only an empty file or one of the same `kind` is written over."""
    try:
        if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_of_kind(path))):
            raise OutputError(f"{path} is not {kind}, and will not be overwritten; choose another name, or delete it")
        with replacing(path.resolve()) as scratch:
            yield scratch
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
