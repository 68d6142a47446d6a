"""Save pictures without ever overwriting someone else's."""

import base64
import hashlib
import io
import itertools
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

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


def _mark(source: Path) -> str:
    return hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]


def save_beside_others(pixels: Pixels, folder: Path, stem: str, source: Path) -> None:
    """Save as `stem`.png, or under a numbered name if that is taken by anything but an earlier picture of `source`."""
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.png" for number in itertools.count(1))
    save_picture(pixels, next(path for path in names if not path.exists() or made_from(path) == _mark(source)), source)


def save_picture(pixels: Pixels, path: Path, source: Path | None) -> None:
    """`source` is the image that the picture was made from; a drawn example has none."""
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "TIFF", "BMP", "WEBP"):
        raise OutputError(f"cannot write a picture as '{path.suffix}'; use .png, .jpg or .tif")
    text = PngImagePlugin.PngInfo()
    text.add_text(MADE_FROM_KEY, _mark(source) if source else EXAMPLE_MARK)
    with replacing(path) as scratch:
        Image.fromarray(pixels).save(scratch, kind, pnginfo=text, compress_level=2)


def data_url(pixels: Pixels, quality: int = 80) -> str:
    """Pixels alone, with none of the original file's metadata."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "WEBP", quality=quality, method=1)
    return "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()
