"""The blade's mean colour, and the share of it that is discoloured."""

import cv2
import numpy as np

from leafkey.arrays import Mask, Pixels
from leafkey.geometry.outline import project
from leafkey.geometry.raster import erode, fill
from leafkey.reading.reading import Reading
from leafkey.reading.segmentation.colour import GREEN, LIGHT, LIGHTNESS_WEIGHT, YELLOW, opponent
from leafkey.traits.memoize import memoize_last

_SAMPLES = 200
# Yellow lies about 50 degrees of hue from leaf green, and brown 80.
_DISCOLOURED_HUE_SHIFT = np.radians(30)
# Below this, a colour is grey and its hue is meaningless.
_MIN_CHROMA = 0.08


@memoize_last
def _samples(reading: Reading) -> tuple[Pixels, Mask]:
    """Colours sampled on a grid over the blade, and a mask of the samples that are inside it and clear of its edge."""
    leaf = reading.leaf
    zoom = min(_SAMPLES / leaf.size, 1)
    grid = np.column_stack([zoom * np.eye(2), -zoom * np.floor(leaf.blade.min(axis=0))])
    samples = reading.view.warped(grid, int(zoom * leaf.size) + 3, averaged=False)
    inside = fill([project(leaf.blade, grid)], samples.shape, [project(hole, grid) for hole in leaf.holes])
    return samples, next((mask for mask in (erode(inside, 1), inside) if mask.any()), np.ones_like(inside))


def mean_colour(reading: Reading) -> str:
    samples, inside = _samples(reading)
    return "#" + bytes(map(round, cv2.mean(samples, inside.view(np.uint8))[:3])).hex()


def share_discoloured(reading: Reading) -> float | None:
    """None for a grey image. Hue is relative to the leaf's greenest part, which cancels the colour of the light."""
    samples, inside = _samples(reading)
    colours = opponent(cv2.medianBlur(samples, 3))
    light, green, yellow = (colours[..., axis][inside] for axis in (LIGHT, GREEN, YELLOW))
    hue, chroma = np.arctan2(yellow, green), np.hypot(yellow, green)
    if (chroma > _MIN_CHROMA).mean() < 0.1:
        return None
    healthy = (chroma > _MIN_CHROMA) & (green >= np.percentile(green[chroma > _MIN_CHROMA], 60))
    turn = (hue - np.median(hue[healthy]) + np.pi) % (2 * np.pi) - np.pi
    # Gloss is grey or bluish and light, where dead tissue is redder or much darker.
    is_dead = (chroma < 0.3 * np.median(chroma[healthy])) & (light < np.median(light[healthy]) - 0.4 * LIGHTNESS_WEIGHT)
    return float((((turn > _DISCOLOURED_HUE_SHIFT) & (chroma > _MIN_CHROMA)) | is_dead).mean())
