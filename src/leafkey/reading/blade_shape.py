"""Terms for the blade's shape, base and apex, each with the number behind it."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import area, hull, nearest, norm, resample, two_sides
from leafkey.terms import ApexTerm, BaseTerm, ShapeTerm

_STATIONS = 101


@dataclass(frozen=True)
class BladeShape:
    length_to_width: float
    widest_at: float
    """From 0 at the lower end of the blade to 1 at the upper."""
    asymmetry: float
    """Difference between the two halves' areas over their sum."""
    base_angle: float
    apex_angle: float
    base_notch: float
    """How far the blade extends below its base, as a share of its length."""
    tip_taper: float
    """The angle close to the tip over `apex_angle`; under 1 the tip is drawn out."""
    term: ShapeTerm
    base: BaseTerm
    apex: ApexTerm


def blade_shape(framed: Points) -> BladeShape:
    """Read a blade in its own frame, best with its teeth cut off."""
    outline = resample(framed, 1024)
    left, right = two_sides(outline, nearest(outline, np.array([1.0, 0.0])))
    low, high = outline[:, 0].min(), outline[:, 0].max()
    length = high - low
    widths = _widths(hull(outline), np.linspace(low, high, _STATIONS))
    ratio = length / max(widths.max(), 1e-6)
    # The middle of the widest stretch moves less than its single widest point.
    widest_at = float(np.flatnonzero(widths >= 0.97 * widths.max()).mean() / (_STATIONS - 1))
    base_near, base_angle = (_opening(left, right, reach * length) for reach in (0.08, 0.25))
    down_left, down_right = ((side[::-1] - [1, 0]) * [-1, 1] for side in (left, right))
    apex_tip, apex_near, apex_angle = (_opening(down_left, down_right, reach * length) for reach in (0.04, 0.09, 0.25))
    taper = min(apex_tip, apex_near) / max(apex_angle, 1e-6)
    halves = area(left), area(right)
    return BladeShape(
        length_to_width=float(ratio),
        widest_at=widest_at,
        asymmetry=abs(halves[0] - halves[1]) / max(sum(halves), 1e-12),
        base_angle=base_angle,
        apex_angle=apex_angle,
        base_notch=float(-low / length),
        tip_taper=taper,
        term=_shape_term(ratio, widest_at, float((widths >= 0.9 * widths.max()).mean())),
        base=_base_term(base_angle, base_near, -low / length),
        apex=_apex_term(apex_angle, apex_tip, taper),
    )


def _widths(corners: Points, stations: Floats) -> Floats:
    start, end = corners, np.roll(corners, -1, axis=0)
    share = (stations[:, None] - start[:, 0]) / np.where(end[:, 0] == start[:, 0], 1e-12, end[:, 0] - start[:, 0])
    crossed, y = (share >= 0) & (share <= 1), start[:, 1] + share * (end[:, 1] - start[:, 1])
    return np.asarray((np.where(crossed, y, -np.inf).max(axis=1) - np.where(crossed, y, np.inf).min(axis=1)).clip(0))


def _opening(left: Points, right: Points, reach: float) -> float:
    """The angle in degrees, through the blade, between the points where two sides are `reach` from (0, 0)."""
    ends = [
        side[min(int(np.searchsorted(np.maximum.accumulate(norm(side)), reach)), len(side) - 1)]
        for side in (left, right)
    ]
    return abs(float(np.degrees(np.arctan2(ends[1][1], ends[1][0]) - np.arctan2(ends[0][1], ends[0][0]))))


def _shape_term(ratio: float, widest_at: float, parallel_share: float) -> ShapeTerm:
    if ratio >= 9:
        return ShapeTerm.LINEAR
    if parallel_share > 0.48 and ratio > 1.5:
        return ShapeTerm.OBLONG
    if widest_at > 0.57:
        return ShapeTerm.OBLANCEOLATE if ratio >= 3 else ShapeTerm.OBOVATE
    if widest_at < 0.45:
        return ShapeTerm.LANCEOLATE if ratio >= 3 else ShapeTerm.OVATE
    return ShapeTerm.ORBICULAR if ratio < 1.2 else ShapeTerm.ELLIPTIC


def _base_term(angle: float, near: float, notch: float) -> BaseTerm:
    if notch > 0.025 and near > 190:
        return BaseTerm.CORDATE
    if angle > 160:
        return BaseTerm.TRUNCATE
    if near > 125:
        return BaseTerm.ROUNDED
    return BaseTerm.ATTENUATE if near < 0.85 * angle else BaseTerm.CUNEATE


def _apex_term(angle: float, tip: float, taper: float) -> ApexTerm:
    if tip > 190:
        return ApexTerm.EMARGINATE
    if taper < 0.9:
        return ApexTerm.ACUMINATE
    if tip > 135:
        return ApexTerm.ROUNDED
    return ApexTerm.ACUTE if angle < 90 else ApexTerm.OBTUSE
