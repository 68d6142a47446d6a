"""The margin network's input: the differences between successive Gaussian smoothings of a blade's outline."""

import numpy as np
from numpy import fft

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import as_complex, extent, nearest, perimeter, resample

POINTS = 1536
HALF_POINTS = POINTS // 2
"""The network reads half of the outline at a time, from the base onward."""
_SIGMAS = np.array([0, 1.5, 4, 10, 25, 60, 140])
PLANES = 2 * (len(_SIGMAS) - 1) + 3
_BLURS = np.exp(-0.5 * (_SIGMAS[:, None] * 2 * np.pi * fft.fftfreq(POINTS)) ** 2)


def margin_features(blade: Points, apex: Points, pixel: float) -> Floats:
    """The input channels, each with a value for every point of the resampled outline.

    They are the outward displacement at each scale, the displacement toward the apex at each scale, the position
    between base and apex, the log resolution, and the log ratio of perimeter to size.
    """
    points, size = resample(blade, POINTS), extent(blade)
    curves = fft.ifft(fft.fft(as_complex(points)) * _BLURS)
    onward = np.roll(curves[1:], -1, axis=1) - np.roll(curves[1:], 1, axis=1)
    step = perimeter(points) / POINTS
    away = (curves[:-1] - curves[1:]) * np.conj(onward) / np.maximum(np.abs(onward), 1e-9) / (step * _SIGMAS[1:, None])
    tip, index = int(np.clip(nearest(points, apex), 1, POINTS - 2)), np.arange(POINTS)
    along = np.where(index < tip, 1, -1) * away.real
    global_features = np.log([np.clip(size / pixel, 100, 900) / 400, step * POINTS / size / 3])
    place = np.interp(index, [0, tip, POINTS], [-1, 1, -1])
    return np.vstack(
        [np.arcsinh(10 * np.vstack([-away.imag, along])), place, np.outer(global_features, np.ones(POINTS))]
    ).astype(np.float32)
