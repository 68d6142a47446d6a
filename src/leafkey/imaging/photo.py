"""Decode an image, in whatever form people have it, to upright 8-bit RGB."""

import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, TypeAlias

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, ImageOps, ImageStat, UnidentifiedImageError

from leafkey.arrays import Floats, Pixels
from leafkey.errors import ImageError, LeafkeyError
from leafkey.imaging.colour_profile import to_srgb
from leafkey.imaging.metadata import CaptureInfo, capture_info
from leafkey.imaging.resolution_tag import ResolutionTag, tag_of
from leafkey.imaging.view import View

# A4 at 1200 dpi has 139 megapixels.
MAX_PIXELS = 200_000_000
MIN_SIDE_PX = 16
_STRIP_ROWS = 96
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "HEIF")
RAW_SUFFIXES = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mos", ".mrw", ".nef", ".nrw",
    ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f",
})  # fmt: skip

pillow_heif.register_heif_opener()
# Pillow's own guard would warn about an ordinary scan; ours, in `upright`, takes its place.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_TOO_LARGE = f"the image has more than {MAX_PIXELS // 10**6} megapixels; scan or save it at a lower resolution"
_RAW = "this is a camera's raw file, or only a thumbnail; export the full image as TIFF or JPEG"


@dataclass(frozen=True, eq=False)
class Photo:
    """One decoded page. Its pixels are in the colours of `profile`; `view` gives them in sRGB."""

    pixels: Pixels
    tag: ResolutionTag | None = None
    page: int = 1
    profile: bytes | None = None
    taken: CaptureInfo = field(default_factory=CaptureInfo)

    @cached_property
    def view(self) -> View:
        return View(self.pixels, profile=self.profile)


ImageSource: TypeAlias = str | os.PathLike[str] | BinaryIO | Image.Image | Pixels | Photo


def read_photo(source: ImageSource, number: int = 1) -> Photo:
    """One page of a path, an open binary file, a Pillow image or an RGB array."""
    page = next(read_pages(source, number), ImageError(f"the file has no page {number}"))
    if isinstance(page, LeafkeyError):
        raise page
    return page


def read_pages(source: ImageSource, first: int = 1) -> Iterator[Photo | LeafkeyError]:
    """Every page of a TIFF or PDF in turn, or why it has no picture; or the one picture of any other image."""
    with explained(), ExitStack() as stack:
        if isinstance(source, Photo):
            yield source
        elif isinstance(source, np.ndarray):
            yield _decode(_from_array(source), None)
        elif isinstance(source, Image.Image):
            yield _decode(source.copy(), tag_of(source))
        elif isinstance(source, str | os.PathLike):
            if Path(source).suffix.lower() in RAW_SUFFIXES:
                raise ImageError(_RAW)
            yield from _pages_of_file(stack.enter_context(Path(source).open("rb")), first)
        elif hasattr(source, "seek"):
            yield from _pages_of_file(source, first)
        else:
            raise ImageError(f"expected a path, a Pillow image or an RGB array, not {type(source).__name__}")


def is_pdf(start: bytes) -> bool:
    return start.startswith(b"%PDF-")


def count_pages(source: ImageSource) -> int:
    with explained(), ExitStack() as stack:
        if isinstance(source, Photo | Image.Image | np.ndarray):
            return source.page if isinstance(source, Photo) else 1
        file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
        if is_pdf(_start_of(file)):
            from leafkey.imaging.pdf import page_count

            return page_count(file)
        return len(_frames(Image.open(file, formats=FORMATS)))


def _start_of(file: BinaryIO) -> bytes:
    file.seek(0)
    if not (start := file.read(8)):
        raise ImageError("the file is empty; copy or scan it again")
    file.seek(0)
    return start


def _frames(image: Image.Image) -> list[int]:
    """Those that are pages. The further frames of a phone's JPEG or HEIC are previews and depth maps."""
    if image.format != "TIFF":
        return [image.tell()]
    frames = []
    for frame in range(getattr(image, "n_frames", 1)):
        image.seek(frame)
        if ExifTags.Base.DNGVersion in image.getexif():
            break
        frames += [frame] * (not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1)
    if not frames:
        raise ImageError(_RAW)
    return frames


def _pages_of_file(file: BinaryIO, first: int) -> Iterator[Photo | LeafkeyError]:
    if is_pdf(_start_of(file)):
        from leafkey.imaging.pdf import scanned_pages

        for page, scanned in enumerate(scanned_pages(file, MAX_PIXELS, first), first):
            yield scanned if isinstance(scanned, LeafkeyError) else _decode(*scanned, page)
        return
    image = Image.open(file, formats=FORMATS)
    frames = _frames(image)
    for page, frame in enumerate(frames[first - 1 :], first):
        image.seek(frame)
        is_deep = image.mode.startswith("RGB") and any(";16" in str(tile.args) for tile in image.tile)
        photo = _decode(image, tag_of(image), page, partial(_low_bytes, file, frame) if is_deep else None)
        if page == len(frames):
            # Pillow's own copy of the pixels would otherwise stay in memory while the page is read.
            del image
        yield photo


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        formats = "JPEG, PNG, TIFF, WebP, BMP, HEIC, AVIF or a scanner's PDF"
        raise ImageError(f"not an image in a format that leafkey reads; use {formats}") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ImageError(f"cannot open the file ({error.strerror}); check the path") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError, struct.error) as error:
        raise ImageError(f"the image is truncated or damaged ({error}); copy or scan it again") from error


def _from_array(array: Pixels) -> Image.Image:
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if is_image and array.dtype in (np.uint8, np.bool_):
        return Image.fromarray(array)
    if is_image and array.dtype == np.uint16 and array.size:
        return _to_eight_bits(array)
    raise ImageError(f"expected a uint8 array of shape (height, width, 3), not {array.dtype} {array.shape}")


def upright(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise ImageError(_TOO_LARGE)
    if min(image.size) < MIN_SIDE_PX:
        raise ImageError(f"the image is under {MIN_SIDE_PX} pixels across; use a larger one")
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _decode(
    image: Image.Image, tag: ResolutionTag | None, page: int = 1, low_bytes: Callable[[], Pixels] | None = None
) -> Photo:
    image = upright(image)
    profile, taken = image.info.get("icc_profile"), capture_info(image)
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(np.asarray(image))
    elif low_bytes and (high := np.asarray(image)[..., :3]).max() < 128:
        image = _to_eight_bits(high.astype(np.uint16) << 8 | low_bytes()[..., :3])
    elif image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    if profile and image.mode in ("CMYK", "L") and (transform := to_srgb(profile, image.mode)):
        image, profile = transform.apply(image), None
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    # All at once, Pillow would make two further copies of the whole scan on the way.
    for top in range(0, image.height, _STRIP_ROWS):
        strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
        # Pillow keeps four bytes for each pixel, and OpenCV drops the fourth faster.
        padded = (strip if strip.mode == "RGB" else strip.convert("RGB")).tobytes("raw", "RGBX")
        rows = np.frombuffer(padded, np.uint8).reshape(-1, image.width, 4)
        cv2.cvtColor(rows, cv2.COLOR_RGBA2RGB, pixels[top : top + _STRIP_ROWS])
    return Photo(pixels, tag, page, profile, taken)


def _low_bytes(file: BinaryIO, frame: int) -> Pixels:
    """Pillow keeps the high byte of 16-bit colour. Told that the bytes are swapped, it keeps the low one."""
    image: ImageFile.ImageFile = Image.open(file, formats=FORMATS)
    image.seek(frame)

    def swapped(mode: str) -> str:
        return re.sub(r";16[BLN]", lambda order: ";16L" if order[0] == ";16B" else ";16B", mode)

    image.tile = [
        tile._replace(
            args=swapped(tile.args) if isinstance(tile.args, str) else (swapped(tile.args[0]), *tile.args[1:])
        )
        for tile in image.tile
        if tile.args
    ]
    return np.asarray(upright(image))


def _to_eight_bits(deep: Floats) -> Image.Image:
    """Scale by the bit depth in use: scanners often store 12 bits in 16, and floats run to 1."""
    values = np.nan_to_num(deep.astype(np.float32), copy=False)
    values *= 255 / (2 ** max(int(values.max()), 1).bit_length() - 1)
    values += 0.5
    return Image.fromarray(values.clip(0, 255, out=values).astype(np.uint8))


def _flatten(image: Image.Image) -> Image.Image:
    """Lay a cut-out on white, or on black if it is itself nearly white."""
    alpha = image.getchannel("A")
    is_white = alpha.getbbox() is not None and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 230
    sheet = Image.new("RGB", image.size, "black" if is_white else "white")
    sheet.paste(image, mask=alpha)
    return sheet
