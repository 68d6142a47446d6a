"""Split a silhouette into blade and petiole, and give it its axis."""

from dataclasses import replace

import cv2
import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.notches import peaks
from leafkey.geometry.outline import (
    centroid,
    close,
    contains,
    extent,
    nearest,
    norm,
    perimeter,
    resample,
    smooth,
    to_frame,
    turning,
    unit,
)
from leafkey.geometry.raster import block_size
from leafkey.imaging.view import View
from leafkey.reading.layout import LayoutMaps
from leafkey.reading.leaf import FEWEST_POINTS, LayoutPrediction, Leaf, Petiole, cut_off, holes_in
from leafkey.reading.petiole import is_stalk, petiole_ends, stub_behind
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag, LeafType

# Enough to take the staircase off a silhouette's edge, and no more: smoothing shortens a toothed margin.
_STAIRCASE_SIGMA_PX = 0.8
ON_OUTLINE = 0.025
"""As a share of the leaf's size: a point this near the outline is on it."""
_APEX_POINTS = 512
_STEP_BACK = 0.68
# If more than this share of the undamaged blade lies behind the base, a projection there is the edge of a bite.
_EATEN_END = 0.05
# As a share of the leaf, the knot where leaflets meet; and in log reach, more than a tooth and less than a leaflet.
_HUB, _STANDS_OUT = 0.1, 0.13


def even_outline(silhouette: Silhouette) -> Points:
    """The outline in steps of about half a pixel, or a whole one on large leaves, without its staircase."""
    length_px = perimeter(silhouette.outline) / silhouette.pixel
    count = int(np.clip(2 * length_px, FEWEST_POINTS, max(3000, min(length_px, 12000))))
    return smooth(resample(silhouette.outline, count), _STAIRCASE_SIGMA_PX * min(count / length_px, count / 200))


def orient(silhouette: Silhouette, view: View, is_even: bool = False) -> Leaf:
    """`is_even` says that the outline has been evened already, and would be blunted by more."""
    if not is_even:
        silhouette = replace(silhouette, pixel=max(silhouette.pixel, block_size(silhouette.outline)))
    outline = silhouette.outline if is_even else even_outline(silhouette)
    layout = LayoutMaps.of(replace(silhouette, outline=outline), view)
    base = layout.base()
    apex = layout.apex(base)
    ends = petiole_ends(outline, layout.petiole_odds(outline), base, layout.cell, silhouette.pixel)
    stub = None if ends else stub_behind(outline, base, apex)
    if stub is not None and layout.blade_share_behind(base, apex) < _EATEN_END:
        # The point nearest to the network's base would be on the stub's side, with the stub behind it like a lobe.
        ends = (int(stub[0]), int(stub[-1])) if is_stalk(outline, stub[0], stub[-1]) else None
        base = outline[list(ends)].mean(axis=0) if ends else outline[stub[len(stub) // 2]]
    blade = cut_off(outline, *ends, outline[list(ends)].mean(axis=0)) if ends else outline
    is_within = contains(blade, base) and norm(blade - base).min() > 1.5 * ON_OUTLINE * extent(blade)
    if not ends or is_within:
        blade = np.roll(blade, -foot_of(blade, base, apex, is_within), axis=0)
    leaf = Leaf(
        blade,
        apex_near(blade, apex),
        Petiole.between(outline, *ends) if ends else None,
        holes_in(blade, silhouette.holes),
        silhouette.pixel,
        silhouette.flags,
        base if is_within else None,
    )
    return _with(layout, leaf, view)


def with_prediction(leaf: Leaf, view: View) -> Leaf:
    """What the network makes of a leaf whose outline and ends are settled."""
    return _with(LayoutMaps.of(Silhouette(leaf.whole, leaf.holes, leaf.pixel), view), leaf, view)


def _with(layout: LayoutMaps, leaf: Leaf, view: View) -> Leaf:
    prediction = layout.prediction(leaf.base, leaf.apex)
    if layout.overflows:
        wider = LayoutMaps.of(Silhouette(leaf.whole, leaf.holes, leaf.pixel), view, _STEP_BACK)
        seen = wider.prediction(leaf.base, leaf.apex)
        prediction = replace(prediction, whole=seen.whole, surely_whole=seen.surely_whole)
    return replace(leaf, prediction=_with_radiating_leaflets(prediction, leaf))


def _with_radiating_leaflets(seen: LayoutPrediction, leaf: Leaf) -> LayoutPrediction:
    """Leaflets that radiate stand out from the base more plainly than the network sees their tips."""
    if list(LeafType)[seen.types.argmax()] not in (LeafType.TRIFOLIATE, LeafType.PALMATELY_COMPOUND):
        return seen
    points = close(resample(leaf.blade, _APEX_POINTS))
    if len(tips := peaks(np.log(norm(points - leaf.base) / leaf.size + _HUB), _STANDS_OUT)) < 3:
        return seen
    axes = np.stack([np.tile(leaf.base, (len(tips), 1)), points[tips]], axis=1)
    return replace(seen, leaflet_axes=axes, leaflet_confidences=np.ones(len(tips)))


def foot_of(blade: Points, base: Points, apex: Points, is_within: bool) -> int:
    """Where the two margins part: at the base, or behind it if it lies within the outline."""
    if not is_within:
        return nearest(blade, base)
    along, across = to_frame(blade, base, apex).T
    return int((np.hypot(along, 2 * across) + 9 * (along > 0)).argmin())


def apex_near(blade: Points, guess: Points) -> int:
    """The very tip, or the notch, if there is one close by (Cerutti et al. 2013, 3.1). The blade starts at its base."""
    points, offsets = resample(blade, _APEX_POINTS), np.arange(-12, 13)
    rough = 40 + nearest(points[40:-40], guess)
    window, size = rough + offsets, extent(points)
    salience = turning(smooth(points, 1), 7)[window] * (1 - 0.55 * (offsets / 12) ** 2)
    if salience.max() < 0.7 and salience[6:-6].min() < -0.5:
        return nearest(blade, points[window[salience.argmin()]])
    if salience.max() < 0.4:
        return nearest(blade, points[rough])
    beyond = norm(points[window] - points[0]) / size
    tip = window[(salience.clip(max=1.2) + 12 * beyond * (salience > 0.35)).argmax()]
    outward = 2 * points[tip] - points[tip - 10] - points[tip + 10]
    close_by = np.flatnonzero(norm(blade - points[tip]) < ON_OUTLINE * size + norm(blade - points[tip]).min())
    return int(np.clip(close_by[(blade[close_by] @ outward).argmax()], 1, len(blade) - 1))


def oriented_by_box(silhouette: Silhouette) -> Leaf:
    """An object that is no leaf. It has no petiole, and its axis runs the way it is longest when boxed."""
    outline = even_outline(silhouette)
    _, (width, height), degrees = cv2.minAreaRect(outline.astype(np.float32))
    heading = np.radians(degrees + (90 if height > width else 0))
    offsets = outline - centroid(outline)
    alignment = unit(offsets) @ np.array([np.cos(heading), np.sin(heading)])
    base, apex = int(alignment.argmin()), int(alignment.argmax())
    flags = (*silhouette.flags, Flag.NOT_LEAF_LIKE)
    return Leaf(
        np.roll(outline, -base, axis=0), (apex - base) % len(outline), None, silhouette.holes, silhouette.pixel, flags
    )
