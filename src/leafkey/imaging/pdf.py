"""The pages of a scanner's PDF, at the resolution at which they were scanned."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pypdfium2
from PIL import Image

from leafkey.errors import ImageError, LeafkeyError, NoLeafError
from leafkey.imaging.resolution_tag import ResolutionTag

_POINTS_PER_INCH = 72
# A scan covers at least this share of its page, where a logo or a figure does not.
_MIN_COVER = 0.25
# PDFium cannot serve two threads at once.
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[Any]:
    with _ONE_AT_A_TIME:
        try:
            document = pypdfium2.PdfDocument(source if isinstance(source, Path) else source.read())
        except pypdfium2.PdfiumError as error:
            raise ImageError(f"the PDF is damaged or needs a password ({error}); scan it again") from error
    try:
        yield document
    finally:
        with _ONE_AT_A_TIME:
            document.close()


def creator(path: Path) -> str:
    with _opened(path) as document, _ONE_AT_A_TIME:
        return str(document.get_metadata_value("Creator"))


def page_count(source: BinaryIO) -> int:
    with _opened(source) as document, _ONE_AT_A_TIME:
        return len(document)


def scanned_pages(
    source: Path | BinaryIO, most_pixels: int, first: int = 1
) -> Iterator[tuple[Image.Image, ResolutionTag] | LeafkeyError]:
    with _opened(source) as document:
        with _ONE_AT_A_TIME:
            count, makers = len(document), " ".join(document.get_metadata_value(key) for key in ("Creator", "Producer"))
        for number in range(first - 1, count):
            with _ONE_AT_A_TIME:
                page = document[number]
                rendered = _rendered(page, makers, most_pixels)
                page.close()
            yield rendered


def _rendered(page: Any, makers: str, most_pixels: int) -> tuple[Image.Image, ResolutionTag] | LeafkeyError:
    page_area = np.prod(page.get_size())
    scans = []
    for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        placing, holder = image.get_matrix(), image.container
        while holder:
            placing, holder = placing.multiply(holder.get_matrix()), holder.container
        sides = np.hypot([placing.a, placing.c], [placing.b, placing.d])
        if sides.prod() > _MIN_COVER * page_area:
            scans.append((float((image.get_px_size() / sides).max()), sides))
    if not scans:
        return NoLeafError("the page holds no scanned image; use the scanner's own file")
    zoom, sides = max(scans, key=lambda scan: scan[0])
    (width, height), dpi = (sides * zoom).round().astype(int).tolist(), round(zoom * _POINTS_PER_INCH, 1)
    # PDFium rounds the size up, and would resample the scan for the sake of one pixel.
    zoom *= 1 - 1e-5
    if page_area * zoom**2 > most_pixels:
        return ImageError(f"the page has more than {most_pixels // 10**6} megapixels; scan it at a lower resolution")
    bitmap = page.render(zoom, draw_annots=False, may_draw_forms=False)
    # Left to the garbage collector, the bitmap would be freed outside the lock.
    with closing(bitmap):
        return bitmap.to_pil().convert("RGB"), ResolutionTag(dpi, dpi, (width, height), software=makers.strip())
