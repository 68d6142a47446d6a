"""Save pictures without ever overwriting someone else's, or one of leafkey's that a person has edited."""

import base64
import io
import itertools
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from leafkey.arrays import Pixels
from leafkey.atomic import is_read_only, replacing
from leafkey.errors import OutputError
from leafkey.imaging.own_pictures import EXAMPLE_MARK, MADE_FROM_KEY, PictureMark, SourceImage, pixels_checksum


def _is_replaceable(path: Path, source: SourceImage, page: int) -> bool:
    """Whether it is an unedited picture of this image, wherever that lay then, or of an earlier one at its path."""
    mark = None if is_read_only(path) else PictureMark.on(path)
    if not mark or mark.page not in ("", str(page)):
        return False
    if mark.path_digest == source.path_digest or mark.contents_digest == source.contents_digest:
        # Editors keep a PNG's text fields, so the pixels are checked too.
        with suppress(OSError), Image.open(path) as image:
            return mark.pixels_checksum == str(pixels_checksum(image))
    return False


def save_beside_others(
    pixels: Pixels, stem: Path, source: SourceImage, page: int, chunks: Mapping[bytes, bytes] | None = None
) -> Path:
    """Save as `stem`.png, or under a numbered name if that is taken by anything but an earlier picture of `source`."""
    names = (Path(f"{stem}{f'-{number}' if number > 1 else ''}.png") for number in itertools.count(1))
    path = next(path for path in names if not path.exists() or _is_replaceable(path, source, page))
    with replacing(path) as scratch:
        write_picture(pixels, scratch, "PNG", source, page, chunks)
    return path


def picture_format(path: Path) -> str:
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "TIFF", "BMP", "WEBP"):
        raise OutputError(f"cannot write a picture as '{path.suffix}'; use .png, .jpg or .tif")
    return kind


def write_picture(
    pixels: Pixels,
    path: Path,
    kind: str,
    source: SourceImage | None,
    page: int = 1,
    chunks: Mapping[bytes, bytes] | None = None,
) -> None:
    """`source` is the image that the picture was made from; a drawn example has none. `chunks` are private to PNG."""
    pixels, info = np.ascontiguousarray(pixels), PngImagePlugin.PngInfo()
    mark = source and PictureMark(source.path_digest, str(zlib.crc32(pixels.data)), source.contents_digest, str(page))
    info.add_text(MADE_FROM_KEY, str(mark or EXAMPLE_MARK))
    for name, contents in (chunks or {}).items():
        info.add(name, contents)
    Image.fromarray(pixels).save(path, kind, pnginfo=info, compress_level=2)


def jpeg(pixels: Pixels) -> bytes:
    """Pixels alone, with none of the original file's metadata."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=90)
    return encoded.getvalue()


def data_url(pixels: Pixels, quality: int = 80) -> str:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "WEBP", quality=quality, method=1)
    return "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()
