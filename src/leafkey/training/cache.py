"""The user's cache of descriptors."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from leafkey.disk_cache import DiskCache

CACHE_VARIABLE = "LEAFKEY_CACHE"
_CACHE_BYTES = 4 * 2**30


def descriptor_cache() -> DiskCache:
    return _opened(Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("leafkey") / "descriptors"))


@cache
def _opened(folder: Path) -> DiskCache:
    return DiskCache(folder, size_limit=_CACHE_BYTES)
