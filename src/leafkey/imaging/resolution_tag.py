"""Tell a scanner's resolution tag from a camera's or a default, which say nothing about the leaf."""

import re

from PIL import ExifTags, Image

_TAG = ExifTags.Base
_CAMERA_TAGS = {_TAG.ExposureTime, _TAG.FNumber, _TAG.FocalLength, _TAG.ISOSpeedRatings, _TAG.LensModel}
_SCANNER_NAMES = re.compile(
    r"scan|lide|perfection|expression|epson|plustek|opticbook|mustek|microtek|brother|xerox|kyocera|lexmark"
    r"|jet\b|envy|pixma|workforce|bizhub|\bmf[cp]|\bseries\b|\bfi-\d",
    re.IGNORECASE,
)
# What scanners offer. Cameras, screens and editors write 72, 96, 144, 180, 240 or 350.
_SCANNER_STEPS = (100, 150, 200, 300, 400, 600, 800, 1200, 2400, 4800)
_SCREEN_DEFAULTS = (72, 96)
_LONGEST_SCANNER_BED_INCHES = 25


def scanner_dpi(image: Image.Image) -> float | None:
    """The image's dots per inch if a scanner wrote them, otherwise None."""
    across, down = (float(value) for value in image.info.get("dpi", (0, 0)))
    if not across >= 50 or abs(across - down) > 0.5 or image.format in ("MPO", "HEIF"):
        return None
    # PNG and BMP store whole pixels per metre, so 300 comes back as 299.9994.
    dpi = round(across, 1)
    exif = image.getexif()
    if _CAMERA_TAGS & {*exif, *exif.get_ifd(ExifTags.IFD.Exif)}:
        return None
    if dpi in _SCREEN_DEFAULTS or max(image.size) / dpi > _LONGEST_SCANNER_BED_INCHES:
        return None
    device = f"{exif.get(_TAG.Make, '')} {exif.get(_TAG.Model, '')}".strip("\0 ")
    trusted = _SCANNER_NAMES.search(device) if device else dpi in _SCANNER_STEPS
    return dpi if trusted else None
