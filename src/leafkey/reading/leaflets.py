"""Split a compound leaf into its leaflets."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import area, norm, to_frame
from leafkey.geometry.raster import cover, dilate, erode, largest_region, trace
from leafkey.imaging.view import View
from leafkey.reading.editing import with_ends
from leafkey.reading.leaf import Leaf
from leafkey.reading.orientation import orient, with_prediction
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

_MAX_TRACED_PX = 2200
_LABEL_MAP_PX = 500
# As a share of its leaflet's thickness. A morphological opening of this size removes the stalk.
_MAX_STALK_THICKNESS = 0.22
# A leaflet that touches others along more than this share of its edge is flagged as overlapped.
_MAX_CONTACT_SHARE = 0.22


@dataclass(frozen=True, eq=False)
class Leaflet:
    silhouette: Silhouette
    tip: Points | None = None
    """As it was found on the whole leaf. One that a person made has none."""


def part_leaflets(leaf: Leaf, axes: Points) -> list[Leaflet]:
    """The leaflets, in clockwise order from the leaf's base. `axes` holds each one's approximate base and tip."""
    zoom, low = min(1 / leaf.pixel, _MAX_TRACED_PX / leaf.size), leaf.blade.min(axis=0) - 3 * leaf.pixel
    blade, *holes = ((line - low) * zoom for line in (leaf.blade, *leaf.holes))
    coverage = cover([blade], tuple((blade.max(axis=0) + 4).astype(int)[::-1]), holes, fineness=3)
    step = max(max(coverage.shape) / _LABEL_MAP_PX, 1)
    inside = cv2.resize(coverage, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA) > 0.3
    pixels = (np.argwhere(inside)[:, ::-1] + 0.5) * step / zoom + low
    framed = np.array([to_frame(pixels, base, tip) for base, tip in axes])
    gaps = (
        np.hypot(framed[..., 0] - framed[..., 0].clip(0.1, 1), framed[..., 1]) * norm(axes[:, 1] - axes[:, 0])[:, None]
    )
    owners = np.full(inside.shape, -1)
    owners[inside] = gaps.argmin(axis=0)
    leaflets = []
    for number in norm(leaf.blade - axes[:, 1:]).argmin(axis=1).argsort():
        own, outer = owners == number, np.zeros_like(inside)
        outer[inside] = framed[number, :, 0] > 0.5
        reach = max(1, round(_MAX_STALK_THICKNESS * cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3).max()))
        body = largest_region(own & (dilate(largest_region(erode(own, reach)), reach + 1) | outer))
        others = inside & ~own
        near = (dilate(body, 2) & ~(inside & ~body)).astype(np.float32)
        lines = trace(coverage * cv2.resize(near, coverage.shape[::-1])) if body.any() else []
        if lines and area(lines[0]) > 12:
            rim = body & ~erode(body, 1)
            is_hidden = (rim & dilate(others, 1)).sum() > _MAX_CONTACT_SHARE * rim.sum()
            outline, *own_holes = (line / zoom + low for line in lines)
            flags = (*leaf.flags, *[Flag.OVERLAPPED] * bool(is_hidden))
            leaflets.append(Leaflet(Silhouette(outline, tuple(own_holes), 1 / zoom, flags), axes[number, 1]))
    return leaflets


def oriented_leaflet(part: Leaflet, view: View) -> Leaf:
    """With its apex at the tip that was found on the whole leaf, if there is one."""
    leaflet, tip = orient(part.silhouette, view), part.tip
    if tip is None:
        return leaflet
    if norm(leaflet.apex - tip) > 0.25 * leaflet.size:
        whole = leaflet.whole
        apex = whole[norm(whole - tip).argmin()]
        leaflet = with_prediction(with_ends(leaflet, whole[norm(whole - apex).argmax()], apex), view)
    assert leaflet.prediction
    return replace(leaflet, prediction=replace(leaflet.prediction, axis_confidence=np.array(1.0)))
