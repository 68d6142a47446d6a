"""Distinguish holes, through which the background shows, from specular highlights, veins and pale spots."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.geometry.outline import area, extent, perimeter, resample, unit
from leafkey.geometry.raster import fill
from leafkey.reading.segmentation.colour import lift_for, magnitude, opponent

MIN_HOLE_PX2 = 4
# A colour within this distance of the background's, as a share of the leaf's distance, is plainly background.
_BACKGROUND_DISTANCE = 0.12
# Within this share, it may be background in shadow.
_SHADED_BACKGROUND_DISTANCE = 0.4
# The colour step across a hole's rim, as a share of that across the margin. Highlights have softer edges.
_MIN_RIM_CONTRAST = 0.55
# A patch that saturates the sensor is glare, if the background reaches no more than this share of that level.
_SATURATED, _GLARE_MARGIN = 252, 0.95


def pinholes(crop: Pixels, interior: Mask, leaf: Floats, background: Floats) -> Mask | None:
    """A mask around the background-coloured specks that were too small to show on the reduced image, or None."""
    slack = 0.2 * np.abs(leaf - background).max()
    specks = cv2.inRange(crop, tuple((background - slack).tolist()), tuple((background + slack).tolist()))
    cv2.bitwise_and(specks, interior.view(np.uint8), specks)
    return cv2.dilate(specks, np.ones((5, 5), np.uint8)).view(bool) & interior if cv2.countNonZero(specks) else None


def true_holes(crop: Pixels, outline: Points, contours: list[Points], leaf: Floats, background: Floats) -> list[Points]:
    """The contours that have the background's colour, or nearly that colour and an edge as sharp as the margin."""
    if not contours:
        return []
    lift = lift_for(background)
    paper, blade = opponent(np.array([[background, leaf]]).astype(np.uint8), lift)[0]
    contrast, span = max(float(magnitude(blade - paper)), 1e-3), background - leaf
    reach = max(2.0, extent(outline) / 600)
    margin_step = _edge_contrast(crop, outline, reach, reach, span)

    def is_hole(contour: Points) -> bool:
        low = np.maximum(contour.min(axis=0), 0).astype(int)
        box = crop[low[1] : int(contour[:, 1].max()) + 2, low[0] : int(contour[:, 0].max()) + 2]
        inside = box[fill([contour - low], box.shape)]
        if background.max() < _GLARE_MARGIN * _SATURATED and (inside.min(axis=1) >= _SATURATED).mean() > 0.3:
            return False
        gaps = magnitude(opponent(inside[None], lift)[0] - paper)
        distance = np.partition(gaps, len(gaps) // 6)[len(gaps) // 6] / contrast
        step = -_edge_contrast(crop, contour, min(reach, area(contour) / perimeter(contour)), reach, span)
        return bool(step > _MIN_RIM_CONTRAST * margin_step and distance < _SHADED_BACKGROUND_DISTANCE) or bool(
            distance < _BACKGROUND_DISTANCE and area(contour) > 20 * reach**2
        )

    return list(filter(is_hole, contours))


def _edge_contrast(crop: Pixels, outline: Points, inward: float, outward: float, span: Floats) -> float:
    """The median colour change from just inside an outline to just outside it, as a share of the vector `span`."""
    points = resample(outline, min(len(outline), 200))
    normals = unit(np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0))[:, ::-1] * [1, -1]
    at = np.array([points - inward * normals, points + outward * normals], np.float32)
    inside, outside = cv2.remap(crop, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) @ span
    return float(np.median(outside - inside) / max(span @ span, 1))
