"""Keep each file's results, so that the command and the page compute only what is new or has changed.

Only numbers and outlines are kept, and never pixels.
"""

import hashlib
import json
import os
import secrets
import stat
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from leafkey import __version__
from leafkey.disk_cache import DiskCache, cache_folder
from leafkey.errors import Failure
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import reading_identity
from leafkey.study.images import ImageFile
from leafkey.study.mask_files import ImageMasks
from leafkey.traits.measurement import Measurement

_DAMAGED = (zlib.error, ValueError, TypeError, LookupError)
# Four samples of this size tell a file from another of its size and date, without reading a whole folder of scans.
_SAMPLED_BYTES = 2**12
_MAX_CACHE_BYTES = 4 * 10**9


def stamp(path: Path) -> str:
    """Changes whenever the file does, even if its date is put back. On Windows, `st_ctime` would not."""
    try:
        status, sample = path.stat(), 0
        if not stat.S_ISREG(status.st_mode):
            # A pipe can be read only once, and gives something else each time.
            return secrets.token_hex()
        with path.open("rb", buffering=0) as file:
            for quarter in range(4):
                file.seek(status.st_size * quarter // 4)
                sample = zlib.crc32(file.read(_SAMPLED_BYTES), sample)
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {sample}"


@cache
def _code_identity() -> str:
    """It also changes with any edit to leafkey's own code, so that a working copy never shows stale results."""
    sources = sorted((file.stat().st_size, file.stat().st_mtime_ns) for file in Path(__file__).parents[1].rglob("*.py"))
    return f"{__version__} {reading_identity()} {zlib.crc32(repr(sources).encode())}"


@dataclass
class FileResult:
    """All that came of measuring one file."""

    results: list[Measurement | Failure] = field(default_factory=list)
    overview: list[dict[str, Any]] = field(default_factory=list)
    """For each page, the little that a list of files shows of it."""
    has_geometry: bool = False
    pictures: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each kind of picture and the place where it was asked for: the stamp of each file written, by its path."""
    thumbnails: dict[str, str] = field(default_factory=dict)
    """By the leaf's name. These are not kept."""
    unwritten: list[str] = field(default_factory=list)
    """A message for each picture that could not be written."""

    def has_pictures(self, request: str) -> bool:
        """Whether these were written, and nothing has changed them since."""
        written = self.pictures.get(request)
        return written is not None and all(stamp(Path(path)) == own for path, own in written.items())


class ResultCache:
    def __init__(self, root: Path, folder: Path | None) -> None:
        """`root` is the study's, and `folder` the place to keep its results. With none, nothing is kept."""
        # Write-ahead logging does not work on network drives. A killed process loses nothing without syncing.
        settings = {"sqlite_journal_mode": "truncate", "sqlite_synchronous": 0, "size_limit": _MAX_CACHE_BYTES}
        self._store, self._root = DiskCache(folder, timeout=2, **settings), root.resolve()

    @classmethod
    def of_study(cls, root: Path) -> "ResultCache":
        """The one that the command and the page share. Other programs may not expect it among a study's images."""
        return cls(root, cache_folder() / "results")

    @property
    def is_open(self) -> bool:
        return self._store.is_open

    def entry(self, image: ImageFile, source: ImageInput, settings: Settings) -> "CacheEntry":
        return CacheEntry(self._store, self._root, image, source, settings)

    def forget_missing(self) -> None:
        """Drop the results of this study's images that are no longer there."""
        for key in self._store.keys():  # noqa: SIM118
            with suppress(*_DAMAGED):
                root, image_id, *_ = json.loads(key)
                if root == str(self._root) and not os.path.lexists(self._root / image_id):
                    self._store.delete(key)

    def close(self) -> None:
        self._store.close()


@dataclass(frozen=True)
class CacheEntry:
    """The place of one image's results under one set of settings. It is empty once anything behind them changes."""

    _store: DiskCache
    _root: Path
    image: ImageFile
    source: ImageInput
    settings: Settings

    def __post_init__(self) -> None:
        # Taken before the work, so that a file which changes meanwhile is done again.
        _ = self.fingerprint

    @cached_property
    def fingerprint(self) -> str:
        masks = self.source.mask.candidates if isinstance(self.source.mask, ImageMasks) else None
        of_masks = masks and [(one, stamp(one.path)) for one in masks]
        facts = (_code_identity(), self._key(""), stamp(self.image.path), list(self.source.corrections), of_masks)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def overview(self) -> list[dict[str, Any]] | None:
        saved = self._read("overview")
        return saved if isinstance(saved, list) else None

    def load(self) -> FileResult | None:
        with suppress(*_DAMAGED):
            records, has_geometry, pictures = self._read("results")
            if records and (overview := self.overview()) is not None:
                results: list[Measurement | Failure] = [Measurement(self.source.name, dict(one)) for one in records]
                return FileResult(results, overview, has_geometry, dict(pictures))
        return None

    def save(self, result: FileResult) -> None:
        """A result with a failure in it is not kept, since the cause may go away."""
        if not any(isinstance(one, Failure) for one in result.results):
            pictures = {} if result.unwritten else result.pictures
            self._write("results", [[one.record for one in result.results], result.has_geometry, pictures])
            self._write("overview", result.overview)

    def _key(self, part: str) -> str:
        return json.dumps([str(self._root), self.image.id, repr(self.settings), self.source.mask is not None, part])

    def _read(self, part: str) -> Any:
        with suppress(*_DAMAGED):
            fingerprint, value = json.loads(zlib.decompress(self._store.get(self._key(part)) or b""))
            return value if fingerprint == self.fingerprint else None
        return None

    def _write(self, part: str, value: Any) -> None:
        self._store.set(self._key(part), zlib.compress(json.dumps([self.fingerprint, value]).encode(), 1))
