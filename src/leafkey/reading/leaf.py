"""A leaf's blade, petiole and midvein."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafkey.arrays import Floats, Points, median
from leafkey.geometry.outline import (
    arc,
    area,
    as_complex,
    contains,
    distances_along,
    extent,
    from_frame,
    gaps_between,
    nearest,
    norm,
    perimeter,
    resample,
    resample_path,
    to_frame,
)
from leafkey.geometry.signature import axial_signature, bulk_signature, curvature_signature
from leafkey.reading.segmentation.silhouette import gaps_among
from leafkey.terms import Flag

MIN_OUTLINE_POINTS = 768
_ALONG = np.linspace(0, 1, 33)
# On a straight leaf the predicted midvein deviates by this share of its length, and on a broad one by more.
_MIDVEIN_NOISE = 0.004


@dataclass(frozen=True, eq=False)
class LayoutPrediction:
    """The layout network's prediction for a leaf. Every field is an array, so that it can be stored directly."""

    types: Floats
    """The probability of each `LeafType`."""
    axis_confidence: Floats
    several_probability: Floats
    """The probability that the outline holds more than one leaf."""
    midvein: Points
    whole: Points
    """The blade's rough outline before any damage."""
    surely_whole: Points
    """The same outline at a higher probability threshold."""
    gaps: Points
    """A point in each hole that was there before any damage, as between lobes or leaflets that overlap."""
    leaflet_axes: Points
    """Each leaflet's approximate base and tip."""
    leaflet_confidences: Floats


@dataclass(frozen=True, eq=False)
class Petiole:
    outline: Points
    length: float
    width: float

    @classmethod
    def between(cls, outline: Points, before: int, after: int) -> "Petiole":
        piece = arc(outline, before, after)
        points = resample_path(piece, 801)
        across = gaps_between(points[:360:20], points[400:]).min(axis=1)
        width = min(median(across), area(piece) ** 0.5)
        return cls(piece, max(float(distances_along(piece)[-1]) - width, width) / 2, width)

    @property
    def insertion_width(self) -> float:
        """The petiole's width just below the blade, clear of where it flares."""
        along = distances_along(self.outline)
        below = min(self.width, self.length / 3)
        one = self.outline[np.searchsorted(along, np.linspace(0.5, 1.5, 5) * below).clip(max=len(along) - 1)]
        other = self.outline[along >= along[-1] - min(4 * below, 0.45 * along[-1])]
        return median(gaps_between(one, other).min(axis=1))


@dataclass(frozen=True, eq=False)
class Leaf:
    """A leaf in pixels of the full-size image. The blade's outline starts at the base."""

    blade: Points
    apex_index: int
    petiole: Petiole | None = None
    holes: tuple[Points, ...] = ()
    pixel: float = 1.0
    flags: tuple[Flag, ...] = ()
    inner_base: Points | None = None
    """The base, where it lies within the outline: behind overlapping lobes, or on a peltate leaf."""
    prediction: LayoutPrediction | None = None
    """None for an object that is not a leaf."""

    @property
    def base(self) -> Points:
        return np.asarray(self.blade[0]) if self.inner_base is None else self.inner_base

    @property
    def apex(self) -> Points:
        return np.asarray(self.blade[self.apex_index])

    @cached_property
    def axis_length(self) -> float:
        return max(float(norm(self.apex - self.base)), 1e-6)

    @cached_property
    def size(self) -> float:
        """The blade's greatest extent, to which thresholds are relative."""
        return extent(self.blade)

    @cached_property
    def framed(self) -> Points:
        """The blade with its base at (0, 0) and its apex at (1, 0). The left margin comes first."""
        return to_frame(self.blade, self.base, self.apex)

    @cached_property
    def _bend(self) -> Floats:
        """The midvein's coefficients for the `bows` basis. Zero (straight) if a user has moved the axis far off."""
        if self.prediction is None:
            return np.zeros(2)
        along, across = to_frame(self.prediction.midvein, self.base, self.apex).T
        if np.abs(across[[0, -1]]).max() > 0.15:
            return np.zeros(2)
        bend = np.linalg.lstsq(midvein_basis(along.clip(0, 1)), across)[0]
        sag, noise = (
            np.abs(midvein_basis(_ALONG) @ bend).max() + 1e-9,
            _MIDVEIN_NOISE * (1 + 2 * np.ptp(self.framed[:, 1])),
        )
        return np.asarray(bend * np.clip(sag / noise - 1, 0, 1))

    @cached_property
    def framed_midvein(self) -> Points:
        return np.column_stack([_ALONG, midvein_basis(_ALONG) @ self._bend])

    @property
    def midvein(self) -> Points:
        return from_frame(self.framed_midvein, self.base, self.apex)

    @cached_property
    def midvein_length(self) -> float:
        return float(distances_along(self.framed_midvein)[-1]) * self.axis_length

    def straightened(self, points: Points) -> Points:
        """Points as if the midvein ran straight from (0, 0) to (1, 0)."""
        framed = to_frame(points, self.base, self.apex)
        if not self._bend.any():
            return framed
        vein, lengths = as_complex(self.framed_midvein), distances_along(self.framed_midvein)
        directions = np.gradient(vein)
        at = np.interp(framed[:, 0], _ALONG, lengths)
        for _ in range(2):
            direction = np.interp(at, lengths, directions)
            offset = (as_complex(framed) - np.interp(at, lengths, vein)) * direction.conj() / np.abs(direction)
            at = at.clip(0, lengths[-1]) + offset.real
        return np.asarray(np.column_stack([at, offset.imag]) / lengths[-1])

    def mirrored(self, points: Points) -> Points:
        """The points reflected across the curved midvein."""
        along, across = to_frame(points, self.base, self.apex).T
        vein = np.interp(along, _ALONG, self.framed_midvein[:, 1])
        slope = np.interp(along, _ALONG, np.gradient(self.framed_midvein[:, 1], _ALONG))
        offset = -1j * (across - vein) * np.exp(2j * np.arctan(slope))
        return from_frame(np.column_stack([along + offset.real, vein + offset.imag]), self.base, self.apex)

    @cached_property
    def gaps(self) -> tuple[Points, ...]:
        return gaps_among(self.holes, self.blade)

    @cached_property
    def whole(self) -> Points:
        """The outline of blade and petiole together."""
        if not self.petiole:
            return self.blade
        before, after = (nearest(self.blade, end) for end in self.petiole.outline[[0, -1]])
        joined = np.concatenate([self.petiole.outline[1:-1], arc(self.blade, after, before)])
        return resample(joined, round(len(self.blade) * perimeter(joined) / perimeter(self.blade)))

    @cached_property
    def signature(self) -> Floats:
        """The blade's shape descriptor, invariant to rotation, scale and reflection."""
        return np.concatenate(
            [curvature_signature(self.blade), bulk_signature(self.blade), axial_signature(self.blade, self.apex_index)]
        )


def midvein_basis(along: Floats) -> Floats:
    """The two basis functions of a midvein's curve on 0 to 1: one C-shaped and one S-shaped."""
    bow = along * (1 - along)
    return np.array([bow, bow * (2 * along - 1)]).T


def cut_off(outline: Points, before: int, after: int, base: Points) -> Points:
    """The blade's outline, starting at `base`, without the petiole between indices `before` and `after`."""
    blade = np.vstack([base, arc(outline, after, before)])
    return resample(blade, max(MIN_OUTLINE_POINTS, round(len(outline) * perimeter(blade) / perimeter(outline))))


def holes_in(blade: Points, holes: tuple[Points, ...]) -> tuple[Points, ...]:
    polygon = blade.astype(np.float32)
    return tuple(hole for hole in holes if contains(polygon, hole[0]))
