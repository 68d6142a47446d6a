"""Segment a large image in tiles. The network is unreliable further from a border than it ever was in training."""

from collections.abc import Iterator
from itertools import pairwise, product

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.networks.runtime import Network
from leafkey.reading.segmentation.network_input import STRIDE_PX, centred, with_contrast

_MAX_TILE_PX, _MIN_OVERLAP_PX = 576, 48
_MAP_COUNT, _BACKGROUND_LOGIT = 4, -9.0


def maps_by_tiles(network: Network, picture: Pixels, is_wanted: Mask) -> Floats:
    """The logit maps. Tiles that hold nothing of `is_wanted`, a mask at any resolution, are taken to be background."""
    planes, wanted = with_contrast(picture), cv2.resize(is_wanted.view(np.uint8), picture.shape[1::-1])
    maps = np.full((_MAP_COUNT, *wanted.shape), _BACKGROUND_LOGIT, np.float32)
    for (rows, kept_rows), (columns, kept_columns) in product(*map(_tiles_along, wanted.shape)):
        if wanted[kept_rows, kept_columns].any():
            tile = network(picture=centred(planes[None, :, rows, columns]))[0][0]
            maps[:, kept_rows, kept_columns] = tile[:, _within(kept_rows, rows), _within(kept_columns, columns)]
    return maps


def _tiles_along(length: int) -> Iterator[tuple[slice, slice]]:
    """Each tile's span, and the part of it that is kept, which ends halfway through each overlap."""
    count = max(int(np.ceil((length - _MIN_OVERLAP_PX) / (_MAX_TILE_PX - _MIN_OVERLAP_PX))), 1)
    size = STRIDE_PX * int(np.ceil((length + _MIN_OVERLAP_PX * (count - 1)) / count / STRIDE_PX))
    starts = np.linspace(0, length - size, count).astype(int).tolist()
    limits = [0, *((before + size + start) // 2 for before, start in pairwise(starts)), length]
    for start, kept in zip(starts, pairwise(limits), strict=True):
        yield slice(start, start + size), slice(*kept)


def _within(part: slice, whole: slice) -> slice:
    return slice(part.start - whole.start, part.stop - whole.start)
