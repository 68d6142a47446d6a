"""The mark by which leafkey knows a picture that it wrote, and the image that the picture was made from."""

import hashlib
import os
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image

from leafkey.errors import ImageError

MADE_FROM_KEY = "leafkey-made-from"
"""The PNG text field that holds the mark."""
EXAMPLE_MARK = "example"
"""Drawn examples are leafkey's own too, but are made to be read."""
PDF_CREATOR = "leafkey"


@dataclass(frozen=True)
class SourceImage:
    """Its two digests tell an image from others, without giving away its path."""

    path: Path

    @cached_property
    def path_digest(self) -> str:
        return hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:16]

    @cached_property
    def contents_digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@dataclass(frozen=True)
class PictureMark:
    path_digest: str
    pixels_checksum: str = ""
    contents_digest: str = ""
    """Empty, as is `page`, in pictures from release 0.3.0 and earlier."""
    page: str = ""

    @classmethod
    def on(cls, picture: Path) -> "PictureMark | None":
        """None for any file that leafkey did not make from an image."""
        words = (made_from(picture) or "").split()
        return cls(*words[:4]) if len(words) > 1 else None

    def __str__(self) -> str:
        return f"{self.path_digest} {self.pixels_checksum} {self.contents_digest} {self.page}"


def pixels_checksum(image: Image.Image) -> int:
    """The CRC-32 of all its pixels, taken in strips so that a large picture is not copied."""
    checksum = 0
    for top in range(0, image.height, 256):
        checksum = zlib.crc32(image.crop((0, top, image.width, min(top + 256, image.height))).tobytes(), checksum)
    return checksum


def made_from(path: Path) -> str | None:
    """The mark on a file that leafkey wrote; None for any other."""
    try:
        if path.suffix.lower() == ".pdf":
            from leafkey.imaging.pdf import creator

            return PDF_CREATOR if creator(path) == PDF_CREATOR else None
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(MADE_FROM_KEY)
    except (OSError, ValueError, ImageError, Image.DecompressionBombError):
        return None
