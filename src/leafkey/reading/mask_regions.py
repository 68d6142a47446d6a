"""Record a page's regions, as they were measured, for the mask that is written of it."""

from collections.abc import Sequence

from leafkey.arrays import Pixels
from leafkey.reading.page_reader import PageReader
from leafkey.reading.reading import Reading
from leafkey.reading.segmentation.mask_record import CHUNK, RecordedRegion, encode
from leafkey.reading.segmentation.region import Region


def mask_chunks(reader: PageReader, readings: Sequence[Reading], mask: Pixels) -> dict[bytes, bytes]:
    """`readings` are the leaves that `mask` shows."""
    shown, regions = {reading.number for reading in readings}, []
    for leaf in reader.corrected.leaves:
        silhouette, reading = reader.region_reader.reshaped(leaf.region, leaf.reading), leaf.reading
        is_leaf = leaf.region.is_leaf or "included" in reading.corrected
        region = Region.of(
            silhouette, is_leaf, leaf.region.may_be_several and not {"outline", "whole"} & set(reading.corrected)
        )
        regions.append(RecordedRegion(region, leaf.number, leaf.number in shown))
    for region in reader.corrected.left_out:
        number = reader.reserved_number(region)
        regions.append(RecordedRegion(region, number, number in shown))
    return {CHUNK: encode(regions, reader.regions.counts, reader.numbering.first_leaf(reader.photo.page), mask)}
