"""Caches of bytes on disk. A cache may lie in a shared folder, so nothing in it is ever unpickled."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
from platformdirs import user_cache_path

_TROUBLE = (sqlite3.Error, OSError, diskcache.Timeout, ValueError, TypeError, LookupError)


def cache_folder() -> Path:
    return Path(os.environ.get("LEAFKEY_CACHE") or user_cache_path("leafkey"))


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        is_file = mode == diskcache.core.MODE_BINARY and self._is_own(filename or "")
        return super().fetch(mode, filename, value, read) if is_file or mode == diskcache.core.MODE_RAW else None

    def remove(self, file_path: str) -> None:
        if self._is_own(file_path):
            super().remove(file_path)

    def _is_own(self, filename: str) -> bool:
        folder = Path(self._directory).resolve()
        return filename.endswith(".val") and (folder / filename).resolve().is_relative_to(folder)


class DiskCache:
    """Only ever a convenience: if it is full, damaged or cannot be written, the work is done again."""

    def __init__(self, folder: Path | None, **settings: Any) -> None:
        """With no folder, nothing is kept."""
        self._cache: Any = None
        if folder is None:
            return
        for _ in range(2):
            try:
                self._cache = diskcache.Cache(str(folder), disk=_BytesOnly, **settings)
                return
            except (sqlite3.OperationalError, OSError, diskcache.Timeout):
                return
            except _TROUBLE:
                # Only the damaged index goes: the folder may be the user's own, with other things in it.
                for index in folder.glob(f"{diskcache.core.DBNAME}*"):
                    with suppress(OSError):
                        index.unlink()

    @property
    def is_open(self) -> bool:
        return self._cache is not None

    def get(self, key: str) -> bytes | None:
        with suppress(*_TROUBLE):
            if self._cache is not None and isinstance(value := self._cache.get(key), bytes):
                return value
        return None

    def set(self, key: str, value: bytes) -> None:
        with suppress(*_TROUBLE):
            if self._cache is not None:
                self._cache.set(key, value)

    def keys(self) -> list[str]:
        with suppress(*_TROUBLE):
            return [key for key in self._cache if isinstance(key, str)]
        return []

    def delete(self, key: str) -> None:
        with suppress(*_TROUBLE):
            if self._cache is not None:
                self._cache.delete(key)

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()
