"""Remember finished files, so that the same command does again only what is new or has changed."""

import hashlib
import json
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import diskcache

Item = TypeVar("Item")

_TROUBLE = (sqlite3.Error, OSError, diskcache.Timeout, zlib.error, ValueError, TypeError, LookupError)
# Enough of a file to tell it from another of its size and date, without reading a whole folder of scans.
_SAMPLED_BYTES = 2**16


def stamp(path: Path) -> str:
    """Changes whenever the file does, even if its date is put back. On Windows, `st_ctime` would not."""
    try:
        status = path.stat()
        with path.open("rb") as file:
            sample = zlib.crc32(file.read(_SAMPLED_BYTES))
            for quarter in (1, 2, 3):
                file.seek(status.st_size * quarter // 4)
                sample = zlib.crc32(file.read(_SAMPLED_BYTES), sample)
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {sample}"


class _JsonOnly(diskcache.Disk):  # type: ignore[misc]
    """The journal may lie in a shared folder, so nothing in it is ever unpickled."""

    def store(self, value: Any, read: bool, key: Any = None) -> tuple[int, int, None, bytes]:
        return 0, diskcache.core.MODE_RAW, None, zlib.compress(json.dumps(value).encode(), 1)

    def fetch(self, mode: int, filename: str | None, value: bytes, read: bool) -> Any:
        return json.loads(zlib.decompress(value))

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def remove(self, file_path: str) -> None:
        """Nothing is stored in files of its own."""


class Resumable(Protocol):
    @property
    def is_complete(self) -> bool: ...

    def to_json(self) -> Any: ...

    @classmethod
    def from_json(cls, saved: Any) -> Self: ...


Result = TypeVar("Result", bound=Resumable)


def resumable(
    folder: Path,
    items: Sequence[Item],
    key: Callable[[Item], str],
    run: Callable[[list[Item]], Iterator[Result]],
    kind: type[Result],
) -> Iterator[Result]:
    """Each item's result in order: from the journal if its key is there and it is still complete, or else from `run`.

    A journal that is damaged or cannot be written costs only the saving.
    """
    journal = _open(folder)
    keys = [hashlib.sha256(ascii(key(item)).encode()).hexdigest() for item in items]

    def recalled(one: str) -> Result | None:
        with suppress(*_TROUBLE):
            if journal is not None and (result := kind.from_json(journal[one])).is_complete:
                return result
        return None

    done = [recalled(one) is not None for one in keys]
    fresh = run([item for item, is_done in zip(items, done, strict=True) if not is_done])
    try:
        for item, one, is_done in zip(items, keys, done, strict=True):
            if (result := recalled(one) if is_done else None) is None:
                (result,) = run([item]) if is_done else [next(fresh)]
                with suppress(*_TROUBLE):
                    if journal is not None and result.is_complete:
                        journal.set(one, result.to_json())
            yield result
        with suppress(*_TROUBLE):
            for stale in set(() if journal is None else journal) - set(keys):
                journal.delete(stale)
    finally:
        if journal is not None:
            journal.close()


def _open(folder: Path) -> Any:
    for _ in range(2):
        try:
            # Write-ahead logging does not work on network drives. A killed process loses nothing without syncing.
            options = {"eviction_policy": "none", "sqlite_journal_mode": "truncate", "sqlite_synchronous": 0}
            return diskcache.Cache(str(folder), timeout=2, disk=_JsonOnly, **options)
        except _TROUBLE:
            shutil.rmtree(folder, ignore_errors=True)
    return None
