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
    rolled,
    smooth,
    to_frame,
    turning,
    unit,
)
from leafkey.geometry.raster import block_size
from leafkey.imaging.view import View
from leafkey.reading.layout import LayoutMaps
from leafkey.reading.leaf import MIN_OUTLINE_POINTS, LayoutPrediction, Leaf, Petiole, cut_off, holes_in
from leafkey.reading.petiole import is_stalk, petiole_ends, stub_behind
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import SPOILING_FLAGS, Flag, LeafType

# Just enough to remove the pixel staircase from an outline: more smoothing would shorten a toothed margin.
_STAIRCASE_SIGMA_PX = 0.8
ON_OUTLINE = 0.025
"""As a share of the leaf's size: a point this near the outline is on it."""
_APEX_POINTS = 512
# As a share of a leaflet's size: how far its own apex may be from the tip that was found on the whole leaf.
_MAX_TIP_ERROR = 0.25
# The zoom of a second pass of the network, when the undamaged blade overflows the first.
_ZOOM_OUT = 0.68
# If more than this share of the undamaged blade lies behind the base, a projection there is the edge of a bite.
_EATEN_BASE_SHARE = 0.05
# Withholding a compound leaf's traits is a loss too, so a shoot must be this likely.
_SHOOT_PROBABILITY = 0.7
# The size of the junction of radiating leaflets, as a share of the leaf's. Added to distances before the log.
_HUB_RADIUS = 0.1
# The least prominence of a leaflet's tip, in log distance from the base. A tooth's is less.
_LEAFLET_PROMINENCE = 0.13


def even_outline(silhouette: Silhouette) -> Points:
    """The outline resampled at about half a pixel, or a whole one on large leaves, with its staircase smoothed."""
    length_px = perimeter(silhouette.outline) / silhouette.pixel
    count = int(np.clip(2 * length_px, MIN_OUTLINE_POINTS, max(3000, min(length_px, 12000))))
    return smooth(resample(silhouette.outline, count), _STAIRCASE_SIGMA_PX * min(count / length_px, count / 200))


def orient(silhouette: Silhouette, view: View, is_even: bool = False, tip: Points | None = None) -> Leaf:
    """Find the petiole, base and apex.

    With `is_even`, the outline is already smoothed, and more would blunt it. `tip` is near a leaflet's apex.
    """
    if not is_even:
        silhouette = replace(silhouette, pixel=max(silhouette.pixel, block_size(silhouette.outline)))
    outline = silhouette.outline if is_even else even_outline(silhouette)
    layout = LayoutMaps.of(replace(silhouette, outline=outline), view, may_repeat=tip is None)
    base = layout.base()
    apex = layout.apex(base)
    if tip is not None and norm(apex - tip) > _MAX_TIP_ERROR * extent(outline):
        apex = outline[nearest(outline, tip)]
        base, ends = outline[norm(outline - apex).argmax()], None
    else:
        ends = petiole_ends(outline, layout.petiole_logits(outline), base, layout.cell, silhouette.pixel)
    stub = None if ends else stub_behind(outline, base, apex)
    if stub is not None and layout.blade_share_behind(base, apex) < _EATEN_BASE_SHARE:
        # The point nearest the predicted base would be on the stub's side, and the stub would then look like a lobe.
        ends = (int(stub[0]), int(stub[-1])) if is_stalk(outline, stub[0], stub[-1]) else None
        base = outline[list(ends)].mean(axis=0) if ends else outline[stub[len(stub) // 2]]
    blade = cut_off(outline, *ends, outline[list(ends)].mean(axis=0)) if ends else outline
    is_within = contains(blade, base) and norm(blade - base).min() > 1.5 * ON_OUTLINE * extent(blade)
    if not ends or is_within:
        blade = rolled(blade, -outline_start(blade, base, apex, is_within))
    leaf = Leaf(
        blade,
        apex_near(blade, apex),
        Petiole.between(outline, *ends) if ends else None,
        holes_in(blade, silhouette.holes),
        silhouette.pixel,
        _with_shoot_flag(silhouette.flags, layout),
        base if is_within else None,
    )
    return _attach_prediction(layout, leaf, view)


def _with_shoot_flag(flags: tuple[Flag, ...], layout: LayoutMaps) -> tuple[Flag, ...]:
    is_new = layout.shoot_probability > _SHOOT_PROBABILITY and Flag.SHOOT not in flags
    return (*flags, Flag.SHOOT) if is_new else flags


def with_prediction(leaf: Leaf, view: View) -> Leaf:
    """Attach the layout network's prediction to a leaf whose outline, base and apex are already fixed."""
    return _attach_prediction(LayoutMaps.of(Silhouette(leaf.whole, leaf.holes, leaf.pixel), view), leaf, view)


def _attach_prediction(layout: LayoutMaps, leaf: Leaf, view: View) -> Leaf:
    prediction = layout.prediction(leaf.base, leaf.apex)
    if layout.overflows and not SPOILING_FLAGS.intersection(leaf.flags):
        wider = LayoutMaps.of(Silhouette(leaf.whole, leaf.holes, leaf.pixel), view, _ZOOM_OUT, may_repeat=False)
        predicted = wider.prediction(leaf.base, leaf.apex)
        prediction = replace(prediction, whole=predicted.whole, surely_whole=predicted.surely_whole)
    return replace(leaf, prediction=_with_radiating_leaflets(prediction, leaf))


def _with_radiating_leaflets(predicted: LayoutPrediction, leaf: Leaf) -> LayoutPrediction:
    """For radiating leaflets, use peaks of distance from the base as tips: the network's are less reliable."""
    if list(LeafType)[predicted.types.argmax()] not in (LeafType.TRIFOLIATE, LeafType.PALMATELY_COMPOUND):
        return predicted
    points = close(resample(leaf.blade, _APEX_POINTS))
    if len(tips := peaks(np.log(norm(points - leaf.base) / leaf.size + _HUB_RADIUS), _LEAFLET_PROMINENCE)) < 3:
        return predicted
    axes = np.stack([np.tile(leaf.base, (len(tips), 1)), points[tips]], axis=1)
    return replace(predicted, leaflet_axes=axes, leaflet_confidences=np.ones(len(tips)))


def outline_start(blade: Points, base: Points, apex: Points, is_within: bool) -> int:
    """The index at which the two margins start: at the base, or behind it if it lies within the outline."""
    if not is_within:
        return nearest(blade, base)
    along, across = to_frame(blade, base, apex).T
    return int((np.hypot(along, 2 * across) + 9 * (along > 0)).argmin())


def apex_near(blade: Points, guess: Points) -> int:
    """The index of the tip, or of an apical notch, near `guess` (Cerutti et al. 2013, 3.1).

    The outline must start at the base.
    """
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
    """Orient an object that is not a leaf: no petiole, and an axis along its minimum-area bounding rectangle."""
    outline = even_outline(silhouette)
    _, (width, height), degrees = cv2.minAreaRect(outline.astype(np.float32))
    heading = np.radians(degrees + (90 if height > width else 0))
    offsets = outline - centroid(outline)
    alignment = unit(offsets) @ np.array([np.cos(heading), np.sin(heading)])
    base, apex = int(alignment.argmin()), int(alignment.argmax())
    flags = (*silhouette.flags, Flag.NOT_LEAF_LIKE)
    return Leaf(rolled(outline, -base), (apex - base) % len(outline), None, silhouette.holes, silhouette.pixel, flags)
