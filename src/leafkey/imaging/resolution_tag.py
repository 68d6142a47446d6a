"""Believe a file's resolution only on evidence of a scan. A camera's or an editor's says nothing about the leaf."""

import re
from dataclasses import dataclass

from PIL import ExifTags, Image

from leafkey.imaging.scale import CM_PER_INCH, Scale, scale_from_tag

_TAG = ExifTags.Base
_CAMERA_TAGS = {_TAG.ExposureTime, _TAG.FNumber, _TAG.FocalLength, _TAG.ISOSpeedRatings, _TAG.LensModel}
_SCANNERS = re.compile(
    r"\blide\b|perfection|expression|epson|plustek|opticbook|mustek|microtek|brother|xerox|kyocera|lexmark"
    r"|jet\b|envy|pixma|workforce|bizhub|\bmf[cp]|\bseries\b|\bfi-\d|image capture|silverfast|sane\b|naps2|twain"
    r"|winfolia|winrhizo|(cano|vue|exact|paper|ij |hp |easy |fax and )scan|scan(snap|gear|maker|lite|2pdf)"
    r"|simple.scan\b",
    re.IGNORECASE,
)
_EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|illustrator|gimp|magick|paint|pixelmator|affinity|darktable|rawtherapee|irfanview"
    r"|xnview|faststone|acdsee|picasa|snapseed|canva\b|capture one|luminar|krita|inkscape|\bphotos\b|photo ?editor"
    r"|photoscape|photopea|\bpreview\b|\bword\b|powerpoint|libreoffice|openoffice|\bpages\b|keynote|google docs"
    r"|indesign|print to pdf",
    re.IGNORECASE,
)
_PHONE_APPS = re.compile(
    r"camscanner|intsig|adobe scan|genius scan|(office|microsoft) lens|vflat|notebloc|\bios\b|android", re.IGNORECASE
)
# What scanners offer. Cameras, screens and editors write 72, 96, 144, 180, 240 or 350.
_SCANNER_STEPS = (100, 150, 200, 300, 400, 600, 800, 1200, 2400, 4800)
_SCREEN_DEFAULTS = (72, 96)
# In inches: A5, A4, A3, letter, legal and tabloid, and the beds that take both A4 and letter, or A3 and tabloid.
_PAPERS_AND_BEDS = (
    *((5.83, 8.27), (8.27, 11.69), (11.69, 16.54), (8.5, 11), (8.5, 14), (11, 17)),
    *((8.5, 11.7), (11.7, 17), (12.2, 17.2)),
)
# Drivers trim a few pixels. With more slack, a camera's 4:3 or 3:2 frame would fit.
_SIZE_SLACK = 0.012
# Resizing keeps proportions to within a pixel, whereas a crop seldom comes this close by chance.
_PROPORTION_SLACK = 0.002
_LONGEST_BED_CM = 64
# Nobody scans leaves shorter than the first, nor crops a scan of leaves under the second to less than the third.
_MIN_LEAF_CM, _SMALL_LEAF_CM, _SMALL_PAGE_CM = 0.1, 1.5, 6


@dataclass(frozen=True)
class ResolutionTag:
    """What a file of any format says about its resolution and its origin."""

    across_dpi: float
    down_dpi: float
    size: tuple[int, int]
    """The width and height in pixels of the upright image. In a PDF, that is the image and not its page."""
    device: str = ""
    software: str = ""
    history: str = ""
    """Comments and other fields in which a program may leave its name."""
    is_from_camera: bool = False
    is_resized: bool = False

    def scale(self, longest_leaf_px: float, is_plain: bool, evenly_lit: bool) -> Scale:
        """The tag's scale if the file and the picture bear it out; otherwise none, with the reason."""
        believed = scale_from_tag(self.across_dpi, self.down_dpi)
        page_cm, leaf_cm = max(self._inches) * CM_PER_INCH, longest_leaf_px / (believed.px_per_cm or 1)
        objections = self._objections_from_file() | {
            "the background is not a scanner's": not is_plain,
            "it names no scanner, is not the size of a scanner's page, and is unevenly lit, as a photo is": not (
                self._names_scanner or self._has_paper_size or evenly_lit
            ),
            f"it makes the page {page_cm:.0f} cm long": page_cm > _LONGEST_BED_CM,
            f"it makes the page {page_cm:.1f} cm long and the longest leaf {leaf_cm:.2f} cm": (
                leaf_cm < (_SMALL_LEAF_CM if page_cm < _SMALL_PAGE_CM else _MIN_LEAF_CM)
            ),
        }
        if reason := next((reason for reason, holds in objections.items() if holds), None):
            dpi = " by ".join(dict.fromkeys(f"{value:g}" for value in (self.across_dpi, self.down_dpi)))
            return Scale(note=f"The file's {dpi} dpi was not used: {reason}.")
        return believed

    def _objections_from_file(self) -> dict[str, bool]:
        everything = f"{self.device} {self.software} {self.history}"
        app, editor = _PHONE_APPS.search(everything), _EDITORS.search(f"{self.software} {self.history}")
        # A phone's scanning app fits the photo to a paper size, and there are too many such apps to list.
        if not (app or self._names_scanner):
            app = re.search(r"(\w+ )?\w*scan\w*", self.software, re.IGNORECASE)
        is_offered = all(
            any(abs(dpi / step - 1) < 0.002 for step in _SCANNER_STEPS) for dpi in (self.across_dpi, self.down_dpi)
        )
        return {
            "a camera wrote it": self.is_from_camera,
            f"a phone app ({app and app[0]}) seems to have fitted a photo to the page": bool(app),
            "that is a screen's default": round(self.across_dpi) in _SCREEN_DEFAULTS,
            f"an editor ({editor and editor[0]}) has saved the file since": bool(editor),
            "the image was resized or cropped after it was written": self.is_resized,
            "the image has the proportions of a scanner's page but not its size, so it seems to have been resized": (
                self._has_paper_proportions and not self._has_paper_size
            ),
            "the device or program that wrote it is not known as a scanner": bool(self.device or self.software)
            and not (self._names_scanner or self._has_paper_size),
            "it names no scanner, and scanners do not offer that resolution": not (self._names_scanner or is_offered),
        }

    @property
    def _names_scanner(self) -> bool:
        return "scan" in self.device.lower() or bool(_SCANNERS.search(self.device or self.software))

    @property
    def _inches(self) -> list[float]:
        return sorted((self.size[0] / self.across_dpi, self.size[1] / self.down_dpi))

    @property
    def _has_paper_size(self) -> bool:
        return any(
            all(abs(side / wanted - 1) < _SIZE_SLACK for side, wanted in zip(self._inches, paper, strict=True))
            for paper in _PAPERS_AND_BEDS
        )

    @property
    def _has_paper_proportions(self) -> bool:
        width, length = self._inches
        return any(abs(length / width * short / long - 1) < _PROPORTION_SLACK for short, long in _PAPERS_AND_BEDS)


def tag_of(image: Image.Image) -> ResolutionTag | None:
    """For the upright image. None if the file states no resolution."""
    # PNG and BMP store whole pixels per metre, so 300 comes back as 299.9994.
    across, down = (round(float(value), 1) for value in image.info.get("dpi", (0, 0)))
    if not (across >= 50 and down >= 50):
        return None
    exif, size = image.getexif(), image.size
    details = exif.get_ifd(ExifTags.IFD.Exif)
    if exif.get(_TAG.Orientation) in (5, 6, 7, 8):
        # Pillow gives a TIFF's size as it will be once it is upright.
        across, down, size = down, across, size if image.format == "TIFF" else size[::-1]
    agents = re.findall(r"(?:CreatorTool|softwareAgent)(?:=\"|>)([^\"<]*)", str(image.info.get("xmp", "")))
    remarks = (exif.get(_TAG.ImageDescription), exif.get(_TAG.Artist), details.get(_TAG.UserComment))
    saved_size = [details[tag] for tag in (_TAG.ExifImageWidth, _TAG.ExifImageHeight) if details.get(tag)]
    return ResolutionTag(
        across,
        down,
        size,
        device=_words(exif.get(_TAG.Make), exif.get(_TAG.Model)),
        software=_words(exif.get(_TAG.Software), image.info.get("Software")) or _words(*agents),
        history=_words(*agents, image.info.get("comment"), *filter(_PHONE_APPS.search, map(_words, remarks))),
        is_from_camera=image.format in ("MPO", "HEIF") or bool(_CAMERA_TAGS & {*exif, *details}),
        is_resized=len(saved_size) == 2 and set(saved_size) != set(size),
    )


def _words(*fields: object) -> str:
    return " ".join(str(field) for field in fields if field).strip("\0 ")
