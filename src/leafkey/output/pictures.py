"""Save pictures without ever overwriting someone else's, or one of leafkey's that a person has edited."""

import base64
import hashlib
import io
import itertools
import os
import unicodedata
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from leafkey.arrays import Pixels
from leafkey.atomic import replacing
from leafkey.batch.inputs import EXAMPLE_MARK, MADE_FROM_KEY, made_from
from leafkey.errors import OutputError

# Leaves room for a suffix within the 255 bytes that file systems allow.
_LONGEST_STEM_BYTES = 200


def unique_stems(paths: Sequence[Path]) -> list[str]:
    """A name for each input that no other has, even on a file system that ignores case."""
    taken: dict[str, int] = {}
    stems = []
    for path in paths:
        stem = os.fsencode(path.stem)[:_LONGEST_STEM_BYTES].decode(errors="replace")
        first = unicodedata.normalize("NFC", stem).casefold()
        key, suffix = first, ""
        while key in taken:
            taken[first] += 1
            suffix = f"~{taken[first]}"
            key = first + suffix
        taken[key] = 1
        stems.append(stem + suffix)
    return stems


def _mark(source: Path, pixels: Pixels) -> str:
    return f"{hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]} {zlib.crc32(pixels.tobytes())}"


def _is_untouched(path: Path, source: Path) -> bool:
    """Editors keep a PNG's text fields, so the pixels are checked too."""
    try:
        if mark := made_from(path):
            with Image.open(path) as image:
                return mark == _mark(source, np.asarray(image))
    except OSError:
        pass
    return False


def save_beside_others(pixels: Pixels, folder: Path, stem: str, source: Path) -> Path:
    """Save as `stem`.png, or under a numbered name if that is taken by anything but an earlier picture of `source`."""
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.png" for number in itertools.count(1))
    path = next(path for path in names if not path.exists() or _is_untouched(path, source))
    with replacing(path) as scratch:
        write_picture(pixels, scratch, "PNG", source)
    return path


def picture_format(path: Path) -> str:
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "TIFF", "BMP", "WEBP"):
        raise OutputError(f"cannot write a picture as '{path.suffix}'; use .png, .jpg or .tif")
    return kind


def write_picture(pixels: Pixels, path: Path, kind: str, source: Path | None) -> None:
    """`source` is the image that the picture was made from; a drawn example has none."""
    text = PngImagePlugin.PngInfo()
    text.add_text(MADE_FROM_KEY, _mark(source, pixels) if source else EXAMPLE_MARK)
    Image.fromarray(pixels).save(path, kind, pnginfo=text, compress_level=2)


def jpeg(pixels: Pixels) -> bytes:
    """Pixels alone, with none of the original file's metadata."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=90)
    return encoded.getvalue()


def data_url(pixels: Pixels, quality: int = 80) -> str:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "WEBP", quality=quality, method=1)
    return "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()
