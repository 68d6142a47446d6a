"""Decode an image, in whatever form people have it, to upright 8-bit RGB."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, ImageStat, UnidentifiedImageError

from leafkey.arrays import Pixels
from leafkey.errors import ImageError
from leafkey.imaging.resolution_tag import scanner_dpi

# A4 at 1200 dpi has 139 megapixels.
MAX_PIXELS = 200_000_000
MIN_SIDE_PX = 16
_STRIP_ROWS = 32
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "HEIF")

pi_heif.register_heif_opener()
# Pillow's own guard would warn about an ordinary scan; ours, in `_decode`, takes its place.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_TOO_LARGE = f"the image has more than {MAX_PIXELS // 10**6} megapixels; scan or save it at a lower resolution"


@dataclass(frozen=True)
class Photo:
    """One decoded page."""

    pixels: Pixels
    scanner_dpi: float | None = None
    page: int = 1


ImageSource: TypeAlias = str | os.PathLike[str] | BinaryIO | Image.Image | Pixels | Photo


def read_photo(source: ImageSource) -> Photo:
    """The first page of a path, an open binary file, a Pillow image or an RGB array."""
    return next(read_pages(source))


def read_pages(source: ImageSource) -> Iterator[Photo]:
    """Every page of a TIFF in turn, or the one picture of any other image."""
    if isinstance(source, Photo):
        yield source
    elif isinstance(source, np.ndarray):
        with _explained():
            yield _decode(_from_array(source))
    elif isinstance(source, Image.Image):
        with _explained():
            yield _decode(source.copy(), scanner_dpi(source))
    else:
        if isinstance(source, str | os.PathLike):
            source = Path(source)
        with _explained(), _open(source) as image:
            # The further frames of a phone's JPEG or HEIC are previews and depth maps, not pages.
            frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            page = 0
            for frame in range(frames):
                image.seek(frame)
                is_preview = frame > 0 and image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
                if not is_preview:
                    page += 1
                    yield _decode(image, scanner_dpi(image), page)


def _open(source: Path | BinaryIO) -> Image.Image:
    if isinstance(source, Path) and source.stat().st_size == 0:
        raise ImageError("the file is empty; copy or scan it again")
    return Image.open(source, formats=FORMATS)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise ImageError("not an image; use JPEG, PNG, TIFF, WebP, BMP or HEIC") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ImageError(f"cannot open the file ({error.strerror}); check the path") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, struct.error) as error:
        raise ImageError(f"the image is truncated or damaged ({error}); copy or scan it again") from error


def _from_array(array: Pixels) -> Image.Image:
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if is_image and array.dtype in (np.uint8, np.bool_):
        return Image.fromarray(array)
    raise ImageError(f"expected a uint8 array of shape (height, width, 3), not {array.dtype} {array.shape}")


def _decode(image: Image.Image, dpi: float | None = None, page: int = 1) -> Photo:
    if image.width * image.height > MAX_PIXELS:
        raise ImageError(_TOO_LARGE)
    if min(image.size) < MIN_SIDE_PX:
        raise ImageError(f"the image is under {MIN_SIDE_PX} pixels across; use a larger one")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    elif image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    # All at once, Pillow would make two further copies of the whole scan on the way.
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        pixels[top : top + _STRIP_ROWS] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return Photo(pixels, dpi, page)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey by the bit depth in use: scanners often store 12 bits in 16, and floats run to 1."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32)).clip(0)
    white = 2 ** max(int(values.max()), 1).bit_length() - 1
    return Image.fromarray((values * (255 / white) + 0.5).clip(0, 255).astype(np.uint8))


def _flatten(image: Image.Image) -> Image.Image:
    """Lay a cut-out on white, or on black if it is itself nearly white."""
    alpha = image.getchannel("A")
    is_white = alpha.getbbox() is not None and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 230
    sheet = Image.new("RGB", image.size, "black" if is_white else "white")
    sheet.paste(image, mask=alpha)
    return sheet
