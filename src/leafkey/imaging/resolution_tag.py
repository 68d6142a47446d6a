"""Believe a file's resolution only on evidence of a scan. A camera's or an editor's says nothing about the leaf."""

import re
from dataclasses import dataclass

from PIL import ExifTags, Image

from leafkey.imaging.scale import CM_PER_INCH, Scale, scale_from_tag

_TAG = ExifTags.Base
_CAMERA_TAGS = {_TAG.ExposureTime, _TAG.FNumber, _TAG.FocalLength, _TAG.ISOSpeedRatings, _TAG.LensModel}
_SCANNERS = re.compile(
    r"scan|lide|perfection|expression|epson|plustek|opticbook|mustek|microtek|brother|xerox|kyocera|lexmark"
    r"|jet\b|envy|pixma|workforce|bizhub|\bmf[cp]|\bseries\b|\bfi-\d|image capture|silverfast|sane\b|naps2|twain"
    r"|winfolia|winrhizo",
    re.IGNORECASE,
)
_EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|illustrator|gimp|magick|paint|pixelmator|affinity|darktable|rawtherapee|irfanview"
    r"|xnview|faststone|acdsee|picasa|snapseed|canva\b|capture one|luminar|krita|inkscape|\bphotos\b|photo ?editor"
    r"|photoscape|photopea|\bpreview\b",
    re.IGNORECASE,
)
_PHONE_APPS = re.compile(
    r"camscanner|adobe scan|\blens\b|genius scan|scanbot|swiftscan|turboscan|tapscanner|\bios\b|android", re.IGNORECASE
)
# What scanners offer. Cameras, screens and editors write 72, 96, 144, 180, 240 or 350.
_SCANNER_STEPS = (100, 150, 200, 300, 400, 600, 800, 1200, 2400, 4800)
_SCREEN_DEFAULTS = (72, 96)
_LONGEST_BED_CM = 64
# Nobody scans leaves shorter than the first, nor crops a scan of leaves under the second to less than the third.
_LEAST_LEAF_CM, _SMALL_LEAF_CM, _SMALL_PAGE_CM = 0.1, 1.5, 6


@dataclass(frozen=True)
class ResolutionTag:
    across_dpi: float
    down_dpi: float
    doubt: str | None = None
    """What in the file speaks against a scan."""
    names_scanner: bool = False

    def scale(self, shape: tuple[int, ...], longest_leaf_px: float, is_plain: bool, evenly_lit: bool) -> Scale:
        """The tag's scale if the picture bears it out; otherwise none, with the reason."""
        believed = scale_from_tag(self.across_dpi, self.down_dpi)
        page_cm = max(shape[1] / self.across_dpi, shape[0] / self.down_dpi) * CM_PER_INCH
        leaf_cm = longest_leaf_px / (believed.px_per_cm or 1)
        objections = {
            self.doubt: bool(self.doubt),
            "the background is not a scanner's": not is_plain,
            "it names no scanner, and the light is uneven, as in a photo": not (self.names_scanner or evenly_lit),
            f"it makes the page {page_cm:.0f} cm long": page_cm > _LONGEST_BED_CM,
            f"it makes the page {page_cm:.1f} cm long and the longest leaf {leaf_cm:.2f} cm": (
                leaf_cm < (_SMALL_LEAF_CM if page_cm < _SMALL_PAGE_CM else _LEAST_LEAF_CM)
            ),
        }
        if reason := next((reason for reason, holds in objections.items() if holds), None):
            dpi = " by ".join(dict.fromkeys(f"{value:g}" for value in (self.across_dpi, self.down_dpi)))
            return Scale(note=f"The file's {dpi} dpi was not used: {reason}.")
        return believed


def tag_of_pdf(dpi: float, makers: str) -> ResolutionTag:
    app = _PHONE_APPS.search(makers)
    return ResolutionTag(dpi, dpi, app and f"a phone app ({app[0]}) fitted a photo to the page", names_scanner=True)


def tag_of(image: Image.Image) -> ResolutionTag | None:
    """For the upright image. None if the file states no resolution."""
    # PNG and BMP store whole pixels per metre, so 300 comes back as 299.9994.
    across, down = (round(float(value), 1) for value in image.info.get("dpi", (0, 0)))
    if not (across >= 50 and down >= 50):
        return None
    exif = image.getexif()
    details = exif.get_ifd(ExifTags.IFD.Exif)
    if exif.get(_TAG.Orientation) in (5, 6, 7, 8):
        across, down = down, across
    device = f"{exif.get(_TAG.Make, '')} {exif.get(_TAG.Model, '')}".strip("\0 ")
    software = " ".join(str(source or "") for source in (exif.get(_TAG.Software), image.info.get("Software"))).strip()
    agents = re.findall(r"(?:CreatorTool|softwareAgent)(?:=\"|>)([^\"<]*)", str(image.info.get("xmp", "")))
    editor = _EDITORS.search(" ".join([software, *agents, str(image.info.get("comment", ""))]))
    saved_size = [details[tag] for tag in (_TAG.ExifImageWidth, _TAG.ExifImageHeight) if details.get(tag)]
    names_scanner = bool(_SCANNERS.search(device or software))
    doubts = {
        "a camera wrote it": image.format in ("MPO", "HEIF") or bool(_CAMERA_TAGS & {*exif, *details}),
        "that is a screen's default": round(across) in _SCREEN_DEFAULTS,
        f"an editor ({editor and editor[0]}) has saved the file since": bool(editor),
        "the image was resized or cropped after it was written": len(saved_size) == 2
        and set(saved_size) != set(image.size),
        "the device or program that wrote it is not known as a scanner": bool(device or software) and not names_scanner,
        "it names no scanner, and scanners do not offer that resolution": not names_scanner
        and not {across, down} <= set(_SCANNER_STEPS),
    }
    return ResolutionTag(across, down, next((doubt for doubt, holds in doubts.items() if holds), None), names_scanner)
