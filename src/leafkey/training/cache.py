"""A cache on disk that is only ever a convenience: if it is full or damaged, the work is done again."""

import os
import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path

import diskcache
from platformdirs import user_cache_path

CACHE_VARIABLE = "LEAFKEY_CACHE"
_CACHE_BYTES = 4 * 2**30
_TROUBLE = (sqlite3.Error, OSError, diskcache.Timeout)


def cached(key: str) -> bytes | None:
    with suppress(*_TROUBLE):
        if (store := _store(_folder())) is not None and isinstance(value := store.get(key), bytes):
            return value
    return None


def remember(key: str, value: bytes) -> None:
    with suppress(*_TROUBLE):
        if (store := _store(_folder())) is not None:
            store.set(key, value)


def _folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("leafkey") / "descriptors")


@cache
def _store(folder: Path) -> diskcache.Cache | None:
    for _ in range(2):
        try:
            return diskcache.Cache(str(folder), size_limit=_CACHE_BYTES)
        except (sqlite3.OperationalError, OSError):
            break
        except sqlite3.DatabaseError:
            # Only the index goes: the folder may be the user's own, with other things in it.
            for index in folder.glob(f"{diskcache.core.DBNAME}*"):
                with suppress(OSError):
                    index.unlink()
    return None
