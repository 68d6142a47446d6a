"""The exact regions that leafkey stores inside the masks that it writes.

Pixels alone would lose each outline's fractions of a pixel, its flags and its leaf's number. The record is used only
while the mask's pixels are as they were written, so that an edited mask is read as a person left it.
"""

import io
import json
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from leafkey.arrays import Pixels
from leafkey.errors import DAMAGED_ARCHIVE
from leafkey.imaging.own_pictures import pixels_checksum
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.reading.segmentation.region import PageRegions, Region, RegionCounts
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

CHUNK = b"lkRG"
"""A private PNG chunk. Its last capital tells editors to drop it when they change the picture."""


@dataclass(frozen=True)
class RecordedRegion:
    region: Region
    number: int | None
    is_measured: bool


def encode(regions: Sequence[RecordedRegion], counts: RegionCounts, first_number: int, mask: Pixels) -> bytes:
    """`first_number` is that of the page's first leaf."""
    silhouettes = [one.region.trace() for one in regions]
    lines = [line for one in silhouettes for line in (one.outline, *one.holes)]
    facts = {
        "checksum": zlib.crc32(mask.data),
        "counts": astuple(counts),
        "first_number": first_number,
        "lengths": list(map(len, lines)),
        "regions": [
            [
                one.number,
                one.is_measured,
                bool(one.region.is_leaf),
                bool(one.region.may_be_several),
                float(own.pixel),
                own.flags,
                len(own.holes),
            ]
            for one, own in zip(regions, silhouettes, strict=True)
        ],
    }
    archive = io.BytesIO()
    np.savez_compressed(archive, facts=json.dumps(facts), points=np.concatenate([np.zeros((0, 2)), *lines]))
    return archive.getvalue()


def has_record(mask: Path) -> bool:
    """Reads only the file's header."""
    with suppress(*DAMAGED_ARCHIVE, Image.DecompressionBombError), Image.open(mask, formats=["PNG"]) as image:
        return _chunk(image) is not None
    return False


def _chunk(image: Image.Image) -> bytes | None:
    return next((chunk[1] for chunk in getattr(image, "private_chunks", ()) if chunk[0] == CHUNK), None)


def recorded_regions(mask: MaskSource, shape: tuple[int, ...]) -> PageRegions | None:
    """None unless this is an unedited mask that leafkey wrote for an image of this size."""
    if not isinstance(mask, str | os.PathLike):
        return None
    with suppress(*DAMAGED_ARCHIVE, Image.DecompressionBombError), Image.open(mask, formats=["PNG"]) as image:
        contents = _chunk(image)
        if contents is None or image.size != shape[1::-1]:
            return None
        saved = np.load(io.BytesIO(contents), allow_pickle=False)
        facts = json.loads(saved["facts"].item())
        if facts["checksum"] != pixels_checksum(image):
            return None
        lines = iter(np.split(saved["points"], np.cumsum(facts["lengths"], dtype=int)))
        numbers: dict[Region, int] = {}
        regions = PageRegions([], [], [], numbers, RegionCounts(*facts["counts"]), facts["first_number"])
        for number, is_measured, is_leaf, may_be_several, pixel, flags, holes in facts["regions"]:
            silhouette = Silhouette(
                next(lines), tuple(next(lines) for _ in range(holes)), pixel, tuple(map(Flag, flags))
            )
            region = Region.of(silhouette, is_leaf, may_be_several)
            (regions.leaves if is_measured else regions.objects if number else regions.others).append(region)
            numbers |= {region: number} if number else {}
        return regions
    return None
