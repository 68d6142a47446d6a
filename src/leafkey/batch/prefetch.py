"""Decode and segment the next files while this one is read."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from PIL import Image

from leafkey.imaging.photo import Photo, read_photo
from leafkey.reading.inputs import ImageInput
from leafkey.reading.segmentation.segmenter import Segmenter

# A larger image waits its turn, so that two of them are never in memory together.
_MAX_PIXELS = 16_000_000
# Files differ in how many leaves they hold, so the thread needs a lead to stay busy.
_FILES_AHEAD = 3


def prefetched(sources: Sequence[ImageInput]) -> Iterator[ImageInput]:
    if not sources:
        return
    waiting, pool = iter(sources[1:]), ThreadPoolExecutor(1)
    try:
        ready = decoded(sources[0])
        coming = deque(pool.submit(_segmented, source) for source in islice(waiting, _FILES_AHEAD))
        yield ready
        while coming:
            ready = coming.popleft().result()
            coming.extend(pool.submit(_segmented, source) for source in islice(waiting, 1))
            yield ready
    finally:
        pool.shutdown(cancel_futures=True)


def _segmented(source: ImageInput) -> ImageInput:
    source = decoded(source)
    if not isinstance(source.image, Photo) or source.mask:
        return source
    segmenter = Segmenter(source.image.view)
    # A failure is not cached, so it comes again in the file's own turn, and is reported there.
    with suppress(Exception):
        if segmenter.plain.is_plain:
            _ = segmenter.plain.regions
    return replace(source, segmenter=segmenter)


def decoded(source: ImageInput) -> ImageInput:
    """Anything but a sound file of one page is left for `each_page`, which says what is wrong with it."""
    with suppress(Exception):
        if isinstance(source.image, Path) and source.image.is_file():
            with Image.open(source.image, formats=("JPEG", "PNG", "TIFF")) as image:
                is_suited = image.width * image.height <= _MAX_PIXELS and not getattr(image, "is_animated", False)
            if is_suited:
                photo = read_photo(source.image)
                photo.view.halved(2)
                return replace(source, image=photo)
    return source
