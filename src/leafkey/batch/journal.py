"""Remember finished files, so that the same command can pick up where it was stopped."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from leafkey.batch.workers import Lost

Item = TypeVar("Item")


def journal_for(output: Path) -> Path:
    return output.with_name(f".{output.name}.leafkey-resume")


def stamp(path: Path) -> str:
    """Changes whenever the file does, even if its date is put back."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def resumable(
    journal: Path, items: Sequence[Item], key: Callable[[Item], str], run: Callable[[list[Item]], Iterator[Any]]
) -> Iterator[Any]:
    """Each item's result in order: from the journal if its key is there, otherwise from `run`.

    Results must be JSON. The journal is deleted once the last has been taken.
    """
    with closing(_open(journal)) as database:
        keys = [ascii(key(item)) for item in items]
        done = [database.execute("SELECT 1 FROM done WHERE key = ?", (one,)).fetchone() is not None for one in keys]
        fresh = run([item for item, is_done in zip(items, done, strict=True) if not is_done])
        for one, is_done in zip(keys, done, strict=True):
            if is_done:
                yield json.loads(database.execute("SELECT result FROM done WHERE key = ?", (one,)).fetchone()[0])
                continue
            result = next(fresh)
            if not isinstance(result, Lost):
                database.execute("INSERT OR REPLACE INTO done VALUES (?, ?)", (one, json.dumps(result)))
            yield result
    journal.unlink()


def _open(journal: Path) -> sqlite3.Connection:
    database = sqlite3.connect(journal, isolation_level=None)
    try:
        # A killed process loses nothing this way; only a power cut can, and then the work is done again.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, result TEXT)")
        if database.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return database
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        pass
    database.close()
    journal.unlink()
    return _open(journal)
