"""Split a compound leaf into its leaflets."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafkey.arrays import Mask, Points
from leafkey.geometry.outline import area, as_complex, gaps_between
from leafkey.geometry.raster import contact_share, cover, depth_in, dilate, erode, largest_region, resize_like, trace
from leafkey.imaging.view import View
from leafkey.reading.leaf import Leaf
from leafkey.reading.orientation import orient
from leafkey.reading.segmentation.edges import Patch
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
    pixels = as_complex((np.argwhere(inside)[:, ::-1] + 0.5) * step / zoom + low).astype(np.complex64)
    bases, tips = (as_complex(ends).astype(np.complex64)[:, None] for ends in (axes[:, 0], axes[:, 1]))
    # Each pixel in each leaflet's frame, in which the base is 0 and the tip is 1.
    framed = (pixels - bases) * (1 / (tips - bases + 1e-6))
    nearest = (np.abs(framed - framed.real.clip(0.1, 1)) * np.abs(tips - bases)).argmin(axis=0)
    owners, is_outer = np.zeros(inside.shape, np.uint8), np.zeros_like(inside)
    owners[inside], is_outer[inside] = nearest + 1, framed.real[nearest, np.arange(len(pixels))] > 0.5
    fineness, leaflets = np.divide(coverage.shape, inside.shape), []
    for number in gaps_between(axes[:, 1], leaf.blade).argmin(axis=1).argsort():
        if not (own := owners == number + 1).any():
            continue
        patch = Patch.around(own, inside, np.zeros(2, int))
        body = _without_stalk(patch.mask, is_outer[patch.box])
        rows, columns = (
            slice(round(one.start * by), round(one.stop * by)) for one, by in zip(patch.box, fineness, strict=True)
        )
        near = (dilate(body, 2) & ~(inside[patch.box] & ~body)).astype(np.float32)
        lines = trace(coverage[rows, columns] * resize_like(near, coverage[rows, columns])) if body.any() else []
        if lines and area(lines[0]) > 12:
            is_hidden = contact_share(body, patch.others) > _MAX_CONTACT_SHARE
            outline, *own_holes = ((line + np.array([columns.start, rows.start])) / zoom + low for line in lines)
            flags = (*leaf.flags, *[Flag.OVERLAPPED] * is_hidden)
            leaflets.append(Leaflet(Silhouette(outline, tuple(own_holes), 1 / zoom, flags), axes[number, 1]))
    return leaflets


def _without_stalk(leaflet: Mask, is_outer: Mask) -> Mask:
    """Thin parts are removed only from the half toward the base, so that a long tip stays."""
    reach = max(1, round(_MAX_STALK_THICKNESS * depth_in(leaflet).max()))
    return largest_region(leaflet & (dilate(largest_region(erode(leaflet, reach)), reach + 1) | is_outer))


def oriented_leaflet(part: Leaflet, view: View) -> Leaf:
    """With its apex at the tip that was found on the whole leaf, if there is one."""
    leaflet = orient(part.silhouette, view, tip=part.tip)
    assert leaflet.prediction
    if part.tip is None:
        return leaflet
    # The leaf's own verdict on being a shoot stands for its leaflets.
    flags = tuple(flag for flag in leaflet.flags if flag is not Flag.SHOOT)
    return replace(leaflet, flags=flags, prediction=replace(leaflet.prediction, axis_confidence=np.array(1.0)))
