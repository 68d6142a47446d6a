"""The sheet to print for `--dots-cm`."""

import io

from PIL import Image, ImageDraw, ImageFont

from leafkey.errors import ScaleError
from leafkey.imaging.own_pictures import PDF_CREATOR
from leafkey.imaging.scale import CM_PER_INCH

DPI = 300
# Fits on both A4 and US Letter, so that neither needs scaling.
_PAGE_CM = (21.0, 27.9)
_DOT_RADIUS_CM = 0.25
SMALLEST_CM, LARGEST_CM = 5, 18


def dot_sheet(side_cm: float) -> Image.Image:
    if not SMALLEST_CM <= side_cm <= LARGEST_CM:
        raise ScaleError(f"the dots on a printed page can be {SMALLEST_CM} to {LARGEST_CM} cm apart")
    px = DPI / CM_PER_INCH
    page = Image.new("L", (round(_PAGE_CM[0] * px), round(_PAGE_CM[1] * px)), 255)
    draw = ImageDraw.Draw(page)
    for x in (-0.5, 0.5):
        for y in (-0.5, 0.5):
            draw.circle((page.width / 2 + x * side_cm * px, page.height / 2 + y * side_cm * px), _DOT_RADIUS_CM * px, 0)
    note = f"Print at 100%. The dots' centres must be {side_cm:g} cm apart.   leafkey measure --dots-cm {side_cm:g}"
    draw.text((page.width / 2, page.height - 1.8 * px), note, 150, ImageFont.load_default(36), anchor="mm")
    return page


def dot_sheet_pdf(side_cm: float) -> bytes:
    document = io.BytesIO()
    dot_sheet(side_cm).save(document, "PDF", resolution=DPI, quality=95, creator=PDF_CREATOR)
    return document.getvalue()
