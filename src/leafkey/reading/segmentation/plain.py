"""Find what lies on a plain background."""

from dataclasses import dataclass, replace

import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.geometry.raster import dilate, resize_like, shrink
from leafkey.reading.segmentation.backdrop import Backdrop, estimate_backdrop
from leafkey.reading.segmentation.colour import GREEN, difference_from, leaf_hue, lift_for, magnitude, opponent
from leafkey.reading.segmentation.foreground import foreground, without_frame_strips
from leafkey.reading.segmentation.objects import Found, find_objects

# Objects are found on a copy of this size; only their edges are read at full resolution.
SEARCH_SIDE_PX = 640
# On the first grid paper grain averages out, and a blurred leaf edge is still a step. The second sees between the
# leaves of a full sheet.
_GRID_PX, _FINE_GRID_PX = 128, 512
# Where the usual leaf has fewer pixels, or there are more leaves, stalks and gaps need a larger copy.
_ENOUGH_PX, _CROWD = 500, 24
_MOST_ZOOM = 4
_EVEN_COLOUR = 0.025


@dataclass(frozen=True)
class Scene:
    """A reduced image and the objects on it, most prominent first."""

    small: Pixels
    objects: list[Found]
    is_plain: bool
    """False where the background is foliage, soil or the like, and `objects` means little."""
    evenly_lit: bool = False
    bare: float = 0.0
    """The share of the picture that is smooth background."""

    @property
    def is_clear(self) -> bool:
        """Whether the main object lies in the open. A spray against the sky, or a leaf on a hand, is barely plain."""
        return self.is_plain and bool(self.objects) and self.objects[0].on_frame < 0.1 and self.bare > 0.15

    def in_image(self, points: Points, pixels: Pixels) -> Points:
        return np.asarray((points + 0.5) * pixels.shape[1::-1] / self.small.shape[1::-1] - 0.5)


@dataclass(frozen=True)
class Separation:
    """An image parted into its backdrop and what is not backdrop."""

    backdrop: Backdrop
    mask: Mask
    colours: Floats
    difference: Floats


def survey(pixels: Pixels) -> Scene:
    small, grid_px = shrink(pixels, SEARCH_SIDE_PX), _GRID_PX
    scene = _look(small, grid_px)
    if not scene.is_plain and (closer := _look(small, _FINE_GRID_PX)).is_plain:
        scene, grid_px = closer, _FINE_GRID_PX
    if scene.is_plain and small is not pixels and (zoom := _zoom_needed(scene)) > 1:
        return replace(_look(shrink(pixels, zoom * SEARCH_SIDE_PX), grid_px), is_plain=True)
    return scene


def separated(small: Pixels, grid_px: int = _GRID_PX) -> Separation | None:
    backdrop = estimate_backdrop(small, grid_px)
    if backdrop is None:
        return None
    lift = lift_for(np.median(shrink(small, grid_px)[backdrop.seen], axis=0))
    backdrop = backdrop.lifted(small, lift) if lift else backdrop
    colours = opponent(small, lift)
    difference = difference_from(resize_like(backdrop.colours, small), colours)
    seen = resize_like(backdrop.seen.astype(np.float32), small) > 0.5
    return Separation(backdrop, without_frame_strips(foreground(small, colours, difference, seen)), colours, difference)


def _look(small: Pixels, grid_px: int) -> Scene:
    if (parts := separated(small, grid_px)) is None:
        return Scene(small, [], is_plain=False)
    objects = find_objects(parts.mask, parts.colours, parts.difference)
    is_plain = (grid_px == _GRID_PX and _is_plain(small, objects, parts.backdrop)) or _lie_apart(objects, parts)
    return Scene(small, objects, is_plain, parts.backdrop.is_even, float(parts.backdrop.seen.mean()))


def _zoom_needed(scene: Scene) -> int:
    areas = np.array(
        [found.area for found in scene.objects if found.leaf_odds > 0] or [found.area for found in scene.objects]
    )
    if not len(areas):
        return 1
    usual = np.percentile(areas, 25, weights=areas, method="inverted_cdf") * scene.small[..., 0].size
    is_crowded = sum(found.is_leaf for found in scene.objects) > _CROWD
    return int(np.clip(np.ceil(np.sqrt(_ENOUGH_PX / usual)), 1 + is_crowded, _MOST_ZOOM))


def _lie_apart(objects: list[Found], parts: Separation) -> bool:
    """Whether things lie apart, with one even colour between them. Foliage runs together, and off the frame."""
    apart = [found.area for found in objects if found.on_frame < 0.1]
    if sum(apart) < max(0.1, 0.5 * parts.mask.mean()):
        return False
    if max(apart) > 0.9 * sum(apart) and not (objects[0].is_leaf and objects[0].on_frame < 0.02):
        return False
    between = parts.colours[~dilate(parts.mask, 1)][::5]
    if len(between) < 100:
        return False
    tint = np.median(between, axis=0)
    return bool(np.median(magnitude((between - tint) * [0.5, 1, 1])) < _EVEN_COLOUR)


def _is_plain(small: Pixels, objects: list[Found], backdrop: Backdrop) -> bool:
    """Whether bare background shows around the main object, or nearly everywhere if there is none."""
    seen = backdrop.seen
    mostly_bare = bool(seen.mean() > 0.5)
    if mostly_bare or not objects:
        return mostly_bare
    first = max(objects, key=lambda found: found.salience)
    marked = np.zeros(small.shape[:2], np.float32)
    marked[first.patch.box] = first.patch.mask
    main = resize_like(marked, seen) > 0.3
    elsewhere = ~dilate(main, 3)
    # Creased or shaded paper breaks into patches, but is still gentler than foliage or soil.
    if seen.mean() > 0.05 and backdrop.gentle[elsewhere].sum() > 0.42 * elsewhere.sum():
        return True
    tint = np.median(backdrop.colours[seen], axis=0)
    # A little smooth green is another leaf, not card.
    is_green = tint[GREEN] > 0.15 and leaf_hue(tint) > 0 and seen.mean() < 0.4
    around = dilate(main, 7) & ~dilate(main, 2)
    lies_on_it = around.any() and seen[around].mean() > 0.4 and first.on_frame < 0.4
    return bool(lies_on_it and seen.mean() > 0.08 and not is_green)
