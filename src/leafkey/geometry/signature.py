"""Shape descriptors that are invariant to rotation, reflection and scale."""

from itertools import pairwise

import numpy as np
from numpy import fft

from leafkey.arrays import Floats, Points
from leafkey.geometry.curvature import smoothed
from leafkey.geometry.outline import (
    area,
    centroid,
    extent,
    feret_diameters,
    hull,
    norm,
    perimeter,
    resample,
    resample_path,
    smooth,
    to_frame,
    two_sides,
)

POINTS = 1024
_SIGMAS = np.array([1, 2, 4, 8, 16, 32, 64])
_QUANTILES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
_STATIONS = np.array([0.01, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.6, 0.7, 0.78, 0.85, 0.9, 0.94, 0.97, 0.99])

SIGNATURE_FEATURES = 281


def _log(values: Floats | float, floor: float) -> Floats:
    return np.asarray(np.log(np.maximum(values, 0) + floor))


def _quantiles(values: Floats) -> Floats:
    return np.asarray(np.sort(values, axis=-1)[..., (_QUANTILES * values.shape[-1]).astype(int)])


def curvature_signature(outline: Points) -> Floats:
    """The distribution of curvature, and of the detail that smoothing removes, at seven scales."""
    points = resample(outline, POINTS) / extent(outline)
    smoothings = smoothed(points, _SIGMAS)
    curves, velocity = smoothings.curves, smoothings.velocity
    speed = np.maximum(np.abs(velocity), 1e-9)
    curvature = smoothings.turn_rate / speed
    bend = np.arcsinh(curvature * np.sqrt(_SIGMAS[:, None]) / 8)
    # The difference between successive scales: normal component in the real part, tangential in the imaginary.
    removed = (curves[:-1] - curves[1:]) * 1j * np.conj(velocity[1:]) / speed[1:]
    flips = ((curvature > 0) != np.roll(curvature > 0, 1, axis=1)).sum(axis=1)
    parts = [
        _quantiles(bend),
        bend.mean(axis=1),
        _log(bend.std(axis=1), 0.01),
        (curvature < 0).mean(axis=1),
        _log(flips, 2),
        _log(1 - speed.mean(axis=1) / (perimeter(points) / POINTS), 1e-3),
        np.arcsinh(_quantiles(removed.real) * 4000 / _SIGMAS[:-1, None]),
        _log(np.abs(removed.imag).mean(axis=1), 1e-5),
    ]
    return np.concatenate([part.ravel() for part in parts])


def bulk_signature(outline: Points) -> Floats:
    """Proportions, and the spectrum of the distance from the centre."""
    points = resample(outline, POINTS)
    longest, narrowest = feret_diameters(points[::4])
    wrapped, size = hull(points), max(area(points), 1e-9)
    radii = norm(points - centroid(points)) / longest
    power = np.abs(fft.rfft(radii)) / POINTS
    bands = np.add.reduceat(power**2, [9, 12, 16, 22, 30, 42, 60, 85, 120, 170, 240])
    proportions = [
        _log(narrowest / longest, 1e-3),
        _log(size / longest**2, 1e-3),
        _log(1 - size / max(area(wrapped), 1e-9), 0.01),
        _log(perimeter(points) / perimeter(wrapped) - 1, 0.01),
        _log(perimeter(points) ** 2 / size, 0),
        size / max(longest * narrowest, 1e-9),
    ]
    return np.concatenate([proportions, _quantiles(radii), np.sqrt(power[:9]), _log(bands, 1e-9)])


def axial_signature(outline: Points, end: int) -> Floats:
    """Shape along the axis from the first point to point `end`, with the two sides averaged."""
    framed = to_frame(outline, outline[0], outline[end])
    low, length = framed[:, 0].min(), max(float(np.ptp(framed[:, 0])), 1e-9)
    left, right = two_sides(framed, end)
    sides = [left * [1, -1], right]
    stations = low + _STATIONS * length
    profiles, walks, deviations = [], [], []
    for side in sides:
        even = resample_path(side, POINTS // 2 + 1)
        profiles.append(_outermost(even, stations) / length)
        walks.append(even[16:-1:32] / length)
        deviations.append(_tangent_deviation(even))
    widths = np.maximum(profiles[0] + profiles[1], 1e-4)
    ends = []
    for origin, order in ((np.zeros(2), slice(None)), (np.array([1.0, 0.0]), slice(None, None, -1))):
        angles = [_angles_from(origin, side[order], length) for side in sides]
        ends += [(angles[0] + angles[1]) / 2, np.abs(angles[0] - angles[1])[[1, 3]]]
    walk = (walks[0] + walks[1]) / 2
    parts = [
        widths / widths.max(),
        _log(widths[::4], 0.01),
        walk[:, 0],
        walk[:, 1] / widths.max(),
        [-low / length, _log(np.abs(profiles[0] - profiles[1]).mean() / widths.max(), 0.02)],
        (deviations[0] + deviations[1]) / 2,
        *ends,
    ]
    return np.concatenate(parts)


def _outermost(side: Points, stations: Floats) -> Floats:
    """How far from the axis the side reaches at each station."""
    before = side[None, :, 0] < stations[:, None]
    crossing = before[:, 1:] != before[:, :-1]
    return np.asarray(np.where(crossing.any(axis=1), np.where(crossing, side[1:, 1], -np.inf).max(axis=1), 0))


def _angles_from(origin: Points, side: Points, length: float) -> Floats:
    """The direction of the side from one end of the axis, at five distances."""
    offsets = side - origin
    reached = np.maximum.accumulate(norm(offsets))
    at = offsets[np.searchsorted(reached, np.array([0.02, 0.05, 0.1, 0.18, 0.3]) * length).clip(0, len(side) - 1)]
    forward = at[:, 0] * (1 if origin[0] == 0 else -1)
    return np.asarray(np.arctan2(np.abs(at[:, 1]), forward))


def _tangent_deviation(side: Points) -> Floats:
    """The size and skew of the tangent's deviation from its trend, in each third of a side and at three scales."""
    step = np.diff(side[:, 0] + 1j * side[:, 1])
    trends = [smooth(step, sigma, closed=False) for sigma in (0.7, 2.5, 8, 24)]
    features = []
    for fine, coarse in pairwise(trends):
        deviation = np.angle(fine * np.conj(coarse))[16:-16].reshape(3, -1)
        features += [_log(np.abs(deviation).mean(axis=1), 0.01), 4 * np.cbrt((deviation**3).mean(axis=1))]
    return np.concatenate(features)
