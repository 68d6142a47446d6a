"""Terms for the blade's shape, base and apex, each with the numbers behind it.

They follow the Manual of Leaf Architecture (Ellis et al. 2009), characters 9 to 12 and 16 to 20. Angles are built as in
its first edition (Ash et al. 1999), to where the margins cross a line a quarter of the way along the midvein.
"""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import area, close, hull, nearest, norm, resample, two_sides
from leafkey.reading.damage import Bite, with_bites_restored
from leafkey.reading.leaf import Leaf
from leafkey.reading.petiole import stub_behind
from leafkey.reading.reading import Reading
from leafkey.reading.teeth import without_teeth
from leafkey.terms import ApexTerm, BaseTerm, ShapeTerm
from leafkey.traits.memoize import memoize_last

_STATIONS = 101
# A basal notch deeper than this share of the blade's length makes the base cordate.
CORDATE_NOTCH = 0.025
# An apical notch deeper than this share makes the apex emarginate.
APEX_NOTCH = 0.01
# A bristle's least length and greatest width, as shares of the blade's length.
_BRISTLE_LENGTH, _BRISTLE_WIDTH = 0.012, 0.008
# A triangle or a rhombus fills half of its bounding rectangle, and an ellipse nearly four fifths.
_MAX_ANGULAR_FULLNESS = 0.66


@dataclass(frozen=True)
class BladeShape:
    """Shape measurements of one blade. `traits.catalogue` defines each."""

    length_to_width: float
    widest_at: float
    parallel_share: float
    fullness: float
    asymmetry: float
    base_angle: float
    base_curve: float
    base_notch: float
    base_evenness: float
    apex_angle: float
    apex_curve: float
    apex_notch: float
    tip_taper: float
    bristle_share: float

    @property
    def term(self) -> ShapeTerm:
        ratio, at = self.length_to_width, self.widest_at
        is_angular = self.fullness < _MAX_ANGULAR_FULLNESS and self.base_notch <= 2 * CORDATE_NOTCH
        tests = {
            ShapeTerm.LINEAR: ratio >= 10,
            ShapeTerm.FAN_SHAPED: ratio < 1 and at > 0.5 and self.apex_angle > 130 and self.fullness < 0.72,
            ShapeTerm.DELTOID: is_angular and ratio < 1.5 and at < 0.25,
            ShapeTerm.RHOMBIC: is_angular and ratio < 2 and 0.35 < at < 0.6 and self.base_curve < 125,
            ShapeTerm.OBLONG: self.parallel_share >= 1 / 3 and ratio > 1.2,
            ShapeTerm.OBLANCEOLATE if ratio >= 3 else ShapeTerm.OBOVATE: at > 0.6,
            ShapeTerm.LANCEOLATE if ratio >= 3 else ShapeTerm.OVATE: at < 0.4,
            ShapeTerm.OBLATE: ratio < 1,
            ShapeTerm.ORBICULAR: ratio <= 1.2,
        }
        return next((term for term, holds in tests.items() if holds), ShapeTerm.ELLIPTIC)

    @property
    def base(self) -> BaseTerm:
        tests = {
            BaseTerm.CORDATE: self.base_notch > CORDATE_NOTCH,
            BaseTerm.OBLIQUE: self.base_evenness < 0.65,
            BaseTerm.TRUNCATE: self.base_curve > 165 and self.base_angle > 110,
            BaseTerm.ROUNDED: self.base_curve > max(125, 1.15 * self.base_angle),
            BaseTerm.ATTENUATE: self.base_curve < 0.85 * self.base_angle,
        }
        return next((term for term, holds in tests.items() if holds), BaseTerm.CUNEATE)

    @property
    def apex(self) -> ApexTerm:
        tests = {
            ApexTerm.EMARGINATE: self.apex_notch > APEX_NOTCH,
            ApexTerm.BRISTLE_TIPPED: self.bristle_share >= _BRISTLE_LENGTH,
            ApexTerm.ACUMINATE: self.tip_taper < 0.9,
            ApexTerm.ROUNDED: self.apex_curve > 150,
            ApexTerm.ACUTE: self.apex_angle < 90,
        }
        return next((term for term, holds in tests.items() if holds), ApexTerm.OBTUSE)


@memoize_last
def shape_of(reading: Reading) -> BladeShape:
    leaf, bites = reading.leaf, reading.bites
    blade = leaf.straightened(without_teeth(with_bites_restored(leaf.blade, bites), reading.projections))
    return blade_shape(_with_eaten_ends(blade, leaf, bites), leaf.inner_base is not None)


def _with_eaten_ends(straightened: Points, leaf: Leaf, bites: list[Bite]) -> Points:
    """Where the base or apex was eaten, extend the midvein to the restored margin and rescale it to unit length."""
    is_eaten = [any(end in bite.edge for bite in bites) for end in (0, leaf.apex_index)]
    crossings = straightened[np.diff(straightened[:, 1] > 0, append=straightened[0, 1] > 0), 0]
    if not (any(is_eaten) and len(crossings)):
        return straightened
    low, high = np.where(is_eaten, [min(crossings.min(), 0), max(crossings.max(), 1)], [0, 1])
    moved = (straightened - [low, 0]) / (high - low)
    return np.asarray(np.roll(moved, -nearest(moved, np.zeros(2)), axis=0))


def blade_shape(straightened: Points, base_is_within: bool = False) -> BladeShape:
    """Measure a blade whose midvein runs from (0, 0) to (1, 0), preferably with its teeth cut off."""
    outline = resample(straightened, 1024)
    up = two_sides(outline, int(np.clip(nearest(outline, np.array([1.0, 0.0])), 2, 1022)))
    down = [(side[::-1] - [1, 0]) * [-1, 1] for side in up]
    low, high = outline[:, 0].min(), outline[:, 0].max()
    length, corners = high - low, hull(outline)
    widths = np.ptp(_y_range_at(corners, np.linspace(low, high, _STATIONS)), axis=0)
    widest = max(widths.max(), 1e-6)
    base_notch, apex_notch = max(0, -low / length), max(0, (high - 1) / length)
    if stub_behind(outline, np.zeros(2), np.array([1.0, 0.0])) is not None:
        base_notch = 0
    at_base, at_apex = np.abs(_y_range_at(outline, np.array([0.25, 0.75]))).T
    lower = np.abs(_y_range_at(outline, np.linspace(low, low + length / 4, 20)[1:])).sum(axis=1)
    base_angle = _notch_angle(up) if base_notch > CORDATE_NOTCH else float(np.degrees(np.arctan(4 * at_base).sum()))
    apex_angle = _notch_angle(down) if apex_notch > APEX_NOTCH else float(np.degrees(np.arctan(4 * at_apex).sum()))
    tip, near, far = (_opening_angle(down, reach * length) for reach in (0.04, 0.09, 0.25))
    reaches = np.linspace(0.002, 0.06, 30)
    is_thin = np.ptp(_y_range_at(outline, high - reaches * length), axis=0) < _BRISTLE_WIDTH * length
    bristle = float((reaches * np.logical_and.accumulate(is_thin)).max())
    # Tell a bristle from an acuminate tip, which is only about twice as wide at twice the distance from its end.
    is_abrupt = np.ptp(_y_range_at(outline, np.array([high - 2 * bristle * length]))) > 3.5 * _BRISTLE_WIDTH * length
    halves = area(up[0]), area(up[1])
    return BladeShape(
        length_to_width=float(length / widest),
        # The middle of the widest stretch is more stable than the single widest point.
        widest_at=float(np.flatnonzero(widths >= 0.97 * widths.max()).mean() / (_STATIONS - 1)),
        parallel_share=float((widths >= 0.96 * widths.max()).mean()),
        fullness=float(area(corners) / length / widest),
        asymmetry=abs(halves[0] - halves[1]) / max(sum(halves), 1e-12),
        base_angle=360.0 if base_is_within else base_angle,
        base_curve=_opening_angle(up, 0.08 * length),
        base_notch=float(base_notch),
        base_evenness=float(lower.min() / max(lower.max(), 1e-9)),
        apex_angle=apex_angle,
        apex_curve=tip,
        apex_notch=float(apex_notch),
        tip_taper=min(tip, near) / max(far, 1e-6),
        bristle_share=bristle if is_abrupt else 0.0,
    )


def _y_range_at(outline: Points, stations: Floats) -> Floats:
    """The least and the greatest y at which the outline crosses each x; 0 where it does not."""
    x, y = close(outline).T
    is_before = x < stations[:, None]
    station, edge = np.divmod(np.flatnonzero(is_before[:, 1:] != is_before[:, :-1]), len(outline))
    crossings = y[edge] + (stations[station] - x[edge]) / (x[edge + 1] - x[edge]) * (y[edge + 1] - y[edge])
    ranges = np.full((2, len(stations)), np.nan)
    np.fmin.at(ranges[0], station, crossings)
    np.fmax.at(ranges[1], station, crossings)
    return np.where(np.isnan(ranges), 0, ranges)


def _angle_at_origin(points: list[Points]) -> float:
    """The angle in degrees at (0, 0), through the blade, between a point on each side."""
    return abs(float(np.degrees(np.arctan2(points[1][1], points[1][0]) - np.arctan2(points[0][1], points[0][0]))))


def _notch_angle(sides: tuple[Points, ...] | list[Points]) -> float:
    """At a notch, the angle between the points where the sides reach furthest past it."""
    return float(
        sum(
            np.degrees(np.arctan2(abs(y), x))
            for x, y in (side[3:][side[3:, 0].argmin()] if len(side) > 3 else side[-1] for side in sides)
        )
    )


def _opening_angle(sides: tuple[Points, ...] | list[Points], reach: float) -> float:
    """The angle between the points where two sides are `reach` from (0, 0)."""
    return _angle_at_origin(
        [side[min(int(np.searchsorted(np.maximum.accumulate(norm(side)), reach)), len(side) - 1)] for side in sides]
    )
