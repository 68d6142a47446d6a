"""Find what lies on a plain background."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.raster import dilate, resize_like, shrink
from leafkey.reading.segmentation.backdrop import Backdrop, estimate_backdrop
from leafkey.reading.segmentation.colour import GREEN, difference_from, leaf_hue, opponent
from leafkey.reading.segmentation.foreground import foreground, without_frame_strips
from leafkey.reading.segmentation.objects import Found, find_objects

# Objects are found on a copy of this size; only their edges are read at full resolution.
SEARCH_SIDE_PX = 640


@dataclass(frozen=True)
class Scene:
    """A reduced image and the objects on it, most prominent first."""

    small: Pixels
    objects: list[Found]
    is_plain: bool
    """False where the background is foliage, soil or the like, and `objects` means little."""


def survey(pixels: Pixels) -> Scene:
    small = shrink(pixels, SEARCH_SIDE_PX)
    backdrop = estimate_backdrop(small)
    if backdrop is None:
        return Scene(small, [], is_plain=False)
    colours = opponent(small)
    difference = difference_from(resize_like(backdrop.colours, small), colours)
    seen = resize_like(backdrop.seen.astype(np.float32), small) > 0.5
    objects = find_objects(without_frame_strips(foreground(small, colours, difference, seen)), colours, difference)
    return Scene(small, objects, _is_plain(objects, backdrop))


def _is_plain(objects: list[Found], backdrop: Backdrop) -> bool:
    """Whether bare background shows around the main object, or nearly everywhere if there is none."""
    seen = backdrop.seen
    mostly_bare = bool(seen.mean() > 0.5)
    if mostly_bare or not objects:
        return mostly_bare
    main = resize_like(objects[0].mask.astype(np.float32), seen) > 0.3
    elsewhere = ~dilate(main, 3)
    # Creased or shaded paper breaks into patches, but is still gentler than foliage or soil.
    if seen.mean() > 0.05 and backdrop.gentle[elsewhere].sum() > 0.42 * elsewhere.sum():
        return True
    tint = np.median(backdrop.colours[seen], axis=0)
    # A little smooth green is another leaf, not card.
    is_green = tint[GREEN] > 0.15 and leaf_hue(tint) > 0 and seen.mean() < 0.4
    around = dilate(main, 7) & ~dilate(main, 2)
    lies_on_it = around.any() and seen[around].mean() > 0.4 and objects[0].on_frame < 0.4
    return bool(lies_on_it and seen.mean() > 0.08 and not is_green)
