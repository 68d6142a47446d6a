"""Estimate what a plain background would look like with nothing lying on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.geometry.outline import hull
from leafkey.geometry.raster import fill, regions, shrink
from leafkey.reading.segmentation.colour import (
    GREEN,
    LIGHT,
    LIGHTNESS_WEIGHT,
    YELLOW,
    leaf_hue,
    magnitude,
    opponent,
    steepness,
)

_RIM_PX = 5
_SMOOTH_STEP = 0.035
_SAME_COLOUR = 0.08
_LEAF_HUE = 0.12
_EVEN_LIGHT = 0.08
_DARKEST_PAPER = LIGHTNESS_WEIGHT * np.log(80)


@dataclass(frozen=True)
class Backdrop:
    """The bare background on a coarse grid."""

    colours: Floats
    seen: Mask
    """Where the background shows; elsewhere `colours` is filled in from the nearest such place."""
    gentle: Mask
    """Where the image is nearly as smooth, light and colourless as paper."""

    def lifted(self, pixels: Pixels, lift: float) -> "Backdrop":
        colours = opponent(shrink(pixels, max(self.seen.shape)), lift)
        return Backdrop(_filled_in(colours, self.seen), self.seen, self.gentle)

    @property
    def is_even(self) -> bool:
        """Whether it is lit as a scanner lights it. Lamps, daylight and lenses leave one part darker."""
        dark, light = np.percentile(self.colours[self.seen, LIGHT], [5, 95]) / LIGHTNESS_WEIGHT
        return bool(light - dark < _EVEN_LIGHT)


def estimate_backdrop(pixels: Pixels, grid_px: int) -> Backdrop | None:
    """Join the smooth regions that are background. None if the image has no such region."""
    colours = opponent(shrink(pixels, grid_px))
    rim = np.ones(colours.shape[:2], bool)
    rim[_RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX] = False
    # Near black, the same sensor noise is a larger step in log colour.
    steps = steepness(colours) * np.clip(np.exp(colours[..., LIGHT] / LIGHTNESS_WEIGHT) / 55, 0.4, 1)
    patches = regions(steps < _SMOOTH_STEP, min_area=6, connectivity=4, most=60)
    if not patches:
        return None
    tints = np.array([np.median(colours[patch], axis=0) for patch in patches])
    on_rim = np.array([(patch & rim).sum() for patch in patches])
    # A tightly cropped leaf cuts the background into corners, so patches of one colour vote together.
    alike = magnitude(tints[:, None] - tints) < _SAME_COLOUR
    votes = (alike @ on_rim) * np.where(tints[:, GREEN] > 0.05, np.where(leaf_hue(tints) > _LEAF_HUE, 0.3, 1), 1)
    main = int((votes + 1e-3 * on_rim).argmax())
    seen = np.zeros_like(rim)
    for patch, tint, rim_count, same in zip(patches, tints, on_rim, alike[main], strict=True):
        if (same and rim_count) or _is_another_sheet(patch, tint, tints[main], rim_count / rim.sum(), colours):
            seen |= patch
    if not seen.any():
        return None
    gentle = (
        (steps < 2.5 * _SMOOTH_STEP)
        & (leaf_hue(colours) < 0.06)
        & (colours[..., GREEN] < 0.08)
        & (colours[..., LIGHT] > _DARKEST_PAPER)
    )
    return Backdrop(_filled_in(colours, seen), seen, gentle)


def _filled_in(colours: Floats, seen: Mask) -> Floats:
    _, closest = cv2.distanceTransformWithLabels((~seen).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    filled = colours[seen][closest.astype(int) - 1]
    return np.where(seen[..., None], colours, cv2.GaussianBlur(filled, (0, 0), 2))


def _is_another_sheet(patch: Mask, tint: Floats, main: Floats, rim_share: float, colours: Floats) -> bool:
    """Whether a patch is paper on a table, or a second background, and not a pale leaf."""
    if leaf_hue(tint) > max(_LEAF_HUE, leaf_hue(main)) or tint[LIGHT] < _DARKEST_PAPER:
        return False
    if rim_share > 0.08 and magnitude(tint - main) < 0.25:
        return True
    if patch.mean() < 0.02:
        return False
    held = colours[fill([hull(np.argwhere(patch)[:, ::-1].astype(float))], patch.shape)]
    lying_on_it = (
        (magnitude(held - tint) > 0.25)
        & (magnitude(held - main) > 2 * _SAME_COLOUR)
        & (magnitude((held - tint)[:, [GREEN, YELLOW]]) > 0.08)
        & (held[:, LIGHT] < tint[LIGHT])
    )
    return bool(lying_on_it.mean() > 0.015)
