"""Tell holes, through which the background shows, from sheen, veins and pale spots."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.geometry.outline import area, extent, perimeter, resample, unit
from leafkey.geometry.raster import fill
from leafkey.reading.segmentation.colour import lift_for, magnitude, opponent

MIN_HOLE_PX2 = 4
# As shares of the way from the background's colour to the leaf's: plainly background; perhaps background in shade.
_BARE, _SHADED = 0.12, 0.4
# A hole's rim is at least this steep, as a share of the margin's own step. Sheen fades.
_STEEP = 0.55


def pinholes(crop: Pixels, interior: Mask, leaf: Floats, background: Floats) -> Mask | None:
    """Around the specks of background that were too small to show on the reduced image, if there are any."""
    slack = 0.2 * np.abs(leaf - background).max()
    specks = cv2.inRange(crop, tuple((background - slack).tolist()), tuple((background + slack).tolist()))
    cv2.bitwise_and(specks, interior.view(np.uint8), specks)
    return cv2.dilate(specks, np.ones((5, 5), np.uint8)).view(bool) & interior if cv2.countNonZero(specks) else None


def true_holes(crop: Pixels, outline: Points, hollows: list[Points], leaf: Floats, background: Floats) -> list[Points]:
    """The hollows that are as the background is, or nearly so and as sharply edged as the leaf."""
    if not hollows:
        return []
    lift = lift_for(background)
    paper, blade = opponent(np.array([[background, leaf]]).astype(np.uint8), lift)[0]
    contrast, span = max(float(magnitude(blade - paper)), 1e-3), background - leaf
    reach = max(2.0, extent(outline) / 600)
    margin_step = _step(crop, outline, reach, reach, span)

    def is_hole(hollow: Points) -> bool:
        low = np.maximum(hollow.min(axis=0), 0).astype(int)
        box = crop[low[1] : int(hollow[:, 1].max()) + 2, low[0] : int(hollow[:, 0].max()) + 2]
        gaps = magnitude(opponent(box, lift)[fill([hollow - low], box.shape)] - paper)
        unlike = np.partition(gaps, len(gaps) // 6)[len(gaps) // 6] / contrast
        step = -_step(crop, hollow, min(reach, area(hollow) / perimeter(hollow)), reach, span)
        return bool(step > _STEEP * margin_step and unlike < _SHADED) or bool(
            unlike < _BARE and area(hollow) > 20 * reach**2
        )

    return list(filter(is_hole, hollows))


def _step(crop: Pixels, outline: Points, inward: float, outward: float, span: Floats) -> float:
    """How far the colour usually moves along `span`, from just inside an outline to just outside it."""
    points = resample(outline, min(len(outline), 200))
    normals = unit(np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0))[:, ::-1] * [1, -1]
    at = np.array([points - inward * normals, points + outward * normals], np.float32)
    inside, outside = cv2.remap(crop, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) @ span
    return float(np.median(outside - inside) / max(span @ span, 1))
