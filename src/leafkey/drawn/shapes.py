"""The geometry of drawn leaves. The base is at (0, 0) and the apex at (1, 0)."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import clockwise, distances_along, from_frame, norm, resample_path, smooth, unit

ToothForm = Literal["serrate", "dentate", "crenate", "doubly_serrate", "spiny"]
_MIRROR = np.array([1, -1])
_SAMPLES = 1500


@dataclass(frozen=True)
class LeafForm:
    """A leaf to draw. Lengths are shares of the blade's length; angles are in degrees."""

    width: float = 0.55
    widest_at: float = 0.42
    base_angle: float = 130
    """Above 180 the base is heart-shaped."""
    apex_angle: float = 60
    teeth: int = 0
    """Primary teeth on each side of the blade, or on each side of every palmate lobe."""
    tooth_form: ToothForm = "serrate"
    tooth_height: float = 0.018
    palmate_lobes: int = 1
    pinnate_lobes: int = 0
    """On each side."""
    lobe_depth: float = 0.45
    petiole: float = 0.25
    petiole_width: float = 0.018
    bend: float = 0.0
    lopsided: float = 0.0
    """How much narrower the right side is at the base."""
    bristle: float = 0.0
    leaflets: int = 1
    """Odd. Above 1, every leaflet has the form that the other fields give."""
    leaflets_radiate: bool = False


@dataclass(frozen=True)
class LeafGeometry:
    """A synthetic leaf's polygons, with the ground truth that measurements are compared against."""

    blades: tuple[Points, ...]
    stalks: tuple[Points, ...]
    veins: tuple[Points, ...]
    tooth_tips: Points
    base: Points
    apex: Points

    def placed(self, base: Points, apex: Points) -> "LeafGeometry":
        """The same leaf, moved so that (0, 0) falls on `base` and (1, 0) on `apex`."""

        def move(points: Points) -> Points:
            return from_frame(points, base, apex)

        return LeafGeometry(
            tuple(map(move, self.blades)),
            tuple(map(move, self.stalks)),
            tuple(map(move, self.veins)),
            move(self.tooth_tips),
            move(self.base),
            move(self.apex),
        )


def construct(form: LeafForm, margin: Points | None = None) -> LeafGeometry:
    """Build a leaf's geometry. `margin`, one side from base to apex, replaces the side that `form` would give."""
    if form.leaflets > 1:
        return _compound(form)
    if margin is not None:
        stretches, veins = _given_side(margin, form)
    else:
        stretches, veins = _palmate_side(form) if form.palmate_lobes > 1 else _simple_side(form)
    toothed = [_add_teeth(path, form, toward_end) for path, toward_end in stretches]
    side = np.concatenate([path[:-1] for path, _ in toothed] + [np.array([[1.0, 0.0]])])
    tips = np.concatenate([tips for _, tips in toothed])

    if form.bristle:
        side = np.vstack([side[side[:, 1] > 0.002] * [1 - form.bristle, 1], [[1, 0.001], [1, 0]]])
        side = np.vstack([[0, 0], side])

    def bent(points: Points) -> Points:
        along, across = points[:, 0].clip(0, 1), points[:, 1]
        narrowing = form.lopsided * across.clip(0) * (1 - 2 * along).clip(0) ** 0.5
        return points + np.outer(4 * form.bend * along * (1 - along) - narrowing, [0, 1])

    return LeafGeometry(
        blades=(bent(clockwise(np.concatenate([side, side[-2:0:-1] * _MIRROR]))),),
        stalks=(_stalk(-form.petiole, 0.03, form.petiole_width),) if form.petiole else (),
        veins=tuple(bent(resample_path(vein * flip, 20)) for vein in veins for flip in (1, _MIRROR)),
        tooth_tips=bent(np.concatenate([tips, tips * _MIRROR])),
        base=np.zeros(2),
        apex=np.array([1.0, 0.0]),
    )


def _direction(degrees: float) -> Points:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def _bezier(*controls: Points) -> Points:
    t = np.linspace(0, 1, 200)[:, None]
    a, b, c, d = controls
    return np.asarray((1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d)


def _stalk(start: float, end: float, width: float) -> Points:
    return np.array([[start, -width / 2], [end, -width / 2], [end, width / 2], [start, width / 2]])


def _simple_side(form: LeafForm) -> tuple[list[tuple[Points, bool]], list[Points]]:
    base, apex, along = np.zeros(2), np.array([1.0, 0.0]), np.array([1.0, 0.0])
    widest = np.array([form.widest_at, form.width / 2])
    lower_reach, upper_reach = 0.4 * np.hypot(*widest), 0.36 * np.hypot(*(apex - widest))
    lower = _bezier(
        base,
        _direction(form.base_angle / 2) * min(lower_reach * max(1, form.base_angle / 150), form.width * 0.55),
        widest - along * form.widest_at * max(0.45, form.base_angle / 300),
        widest,
    )
    shoulder = _direction(180 - form.apex_angle / 2)
    upper = _bezier(
        widest,
        widest + along * (1 - form.widest_at) * 0.45,
        apex + shoulder * min(upper_reach, 0.35 * form.width / shoulder[1]),
        apex,
    )
    side = resample_path(np.concatenate([lower, upper[1:]]), _SAMPLES)
    if form.pinnate_lobes:
        phase = ((side[:, 0] - 0.08) / 0.84).clip(0, 1) * form.pinnate_lobes
        side[:, 1] *= 1 - form.lobe_depth * np.sin(np.pi * phase) ** 4
        side = resample_path(side, _SAMPLES)
    laterals = [np.array([[max(x - 0.7 * y, 0), 0], [x, 0.88 * y]]) for x, y in side[250:1400:165]]
    return [(side, True)], [np.array([base, 0.97 * apex]), *laterals]


def _given_side(margin: Points, form: LeafForm) -> tuple[list[tuple[Points, bool]], list[Points]]:
    """Only the midvein is known. The teeth of a palmate leaf lean toward the tip of their own lobe."""
    side = resample_path(margin, _SAMPLES)
    is_rising = np.diff(smooth(norm(side), _SAMPLES / 60, closed=False)) > 0
    ends = [0, *(1 + np.flatnonzero(np.diff(is_rising)) if form.palmate_lobes > 1 else ()), _SAMPLES - 1]
    stretches = [
        (side[start : end + 1], form.palmate_lobes == 1 or bool(is_rising[start])) for start, end in pairwise(ends)
    ]
    return stretches, [np.array([[0, 0], [0.97, 0]])]


def _palmate_side(form: LeafForm) -> tuple[list[tuple[Points, bool]], list[Points]]:
    pairs = form.palmate_lobes // 2
    spacing = {1: 50, 2: 46, 3: 37}.get(pairs, 31)
    tips = [_direction(spacing * rank) * (1 - 0.13 * rank**1.2) for rank in range(pairs, -1, -1)]

    def flank(start: Points, end: Points) -> Points:
        outward = (end - start)[::-1] * np.array([-1, 1]) * 0.09
        third = (end - start) / 3
        return resample_path(_bezier(start, start + third + outward, end - third + outward, end), _SAMPLES // 2)

    stretches = [(flank(np.zeros(2), tips[0]), True)]
    for outer, inner in pairwise(tips):
        sinus = (outer + inner) / 2 * (1 - form.lobe_depth)
        stretches += [(flank(outer, sinus), False), (flank(sinus, inner), True)]
    return stretches, [np.array([np.zeros(2), 0.95 * tip]) for tip in tips]


def _add_teeth(path: Points, form: LeafForm, toward_end: bool) -> tuple[Points, Points]:
    """Add teeth to a stretch of margin. Serrate teeth lean toward its end if `toward_end`, or else its start."""
    if not form.teeth or len(path) < _SAMPLES / 15:
        return path, np.empty((0, 2))
    along = distances_along(path)
    position = along / along[-1] if toward_end else 1 - along / along[-1]
    first, last = (0.3, 0.85) if form.palmate_lobes > 1 else (0.12, 0.92)
    phase = ((position - first) / (last - first)).clip(0, 1) * form.teeth
    rise, peaks = _tooth_profile(phase % 1, form.tooth_form)
    outward = unit(np.gradient(path, axis=0))[:, ::-1] * np.array([-1, 1])
    toothed = path + outward * (form.tooth_height * rise)[:, None]
    tips = [np.abs(phase - tooth - peak).argmin() for tooth in range(form.teeth) for peak in peaks]
    return toothed, toothed[tips]


def _tooth_profile(phase: Floats, form: ToothForm) -> tuple[Floats, tuple[float, ...]]:
    if form == "crenate":
        return np.sin(np.pi * phase) ** 0.8, (0.5,)
    if form == "spiny":
        return (1 - np.abs(2 * phase - 1)) ** 2.5, (0.5,)
    if form == "doubly_serrate":
        return np.interp(phase, [0, 0.3, 0.42, 0.78, 1], [0, 0.72, 0.42, 1.3, 0]), (0.3, 0.78)
    peak = 0.8 if form == "serrate" else 0.5
    return np.interp(phase, [0, peak, 1], [0, 1, 0]), (peak,)


def _compound(form: LeafForm) -> LeafGeometry:
    leaflet = construct(replace(form, leaflets=1, petiole=0.06, petiole_width=0.035))
    pairs = form.leaflets // 2
    if form.leaflets_radiate:
        length, spacing = 0.95, min(75, 230 / (2 * pairs))
        places = [(0.0, spacing * rank, length * (1 - 0.13 * rank)) for rank in range(1, pairs + 1)]
    else:
        length = min(0.42, 0.62 / (pairs * form.width * 1.25))
        places = [(rank * (1 - 1.25 * length) / max(pairs - 1, 1), 72.0, length) for rank in range(pairs)]
    rachis_end = 1 - 1.05 * length
    places = [(rachis_end, 0.0, length)] + [(x, side * turn, size) for x, turn, size in places for side in (1, -1)]
    parts = [
        leaflet.placed(
            np.array([x, 0]) + 0.05 * size * _direction(turn), np.array([x, 0]) + 1.05 * size * _direction(turn)
        )
        for x, turn, size in places
    ]
    return LeafGeometry(
        blades=tuple(part.blades[0] for part in parts),
        stalks=(_stalk(-form.petiole, rachis_end + 0.01, form.petiole_width), *(part.stalks[0] for part in parts)),
        veins=tuple(vein for part in parts for vein in part.veins),
        tooth_tips=np.concatenate([part.tooth_tips for part in parts]),
        base=np.zeros(2),
        apex=np.array([1.0, 0.0]),
    )
