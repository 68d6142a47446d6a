"""Find the images under the paths that a user gave."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from leafkey.imaging.photo import FORMATS

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".heic", ".heif"}
)
MADE_FROM_KEY = "leafkey-made-from"
"""The PNG text field by which leafkey knows its own pictures."""
EXAMPLE_MARK = "example"
"""Drawn examples are leafkey's own too, but are made to be read."""


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the images in folders in name order; each once."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in _images_under(path) if path.is_dir() else [path]:
            found.setdefault(os.path.normpath(file.absolute()), file)
    return list(found.values())


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def made_from(path: Path) -> str | None:
    """The mark on a picture that leafkey drew; None for any other file."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(MADE_FROM_KEY)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _images_under(folder: Path) -> Iterator[Path]:
    visited, unreadable = set(), []
    for root, folders, files in os.walk(
        folder, followlinks=True, onerror=lambda error: unreadable.append(Path(error.filename))
    ):
        visited.add(Path(root).resolve())
        folders[:] = sorted(
            name for name in folders if not is_hidden(name) and Path(root, name).resolve() not in visited
        )
        for name in sorted(files):
            path = Path(root, name)
            if not is_hidden(name) and is_image(path) and made_from(path) in (None, EXAMPLE_MARK):
                yield path
    # Each gets an error row, like any file that cannot be opened.
    yield from unreadable


def is_image(path: Path) -> bool:
    """By its extension, so that a broken JPEG is reported, or else by its contents."""
    if path.exists() and not path.is_file():
        return False
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return True
    try:
        Image.open(path, formats=FORMATS).close()
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
    return True
