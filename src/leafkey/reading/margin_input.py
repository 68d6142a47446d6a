"""The margin network's input: the differences between successive Gaussian smoothings of a blade's outline."""

import numpy as np
from numpy import fft

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import as_complex, extent, nearest, perimeter, resample

POINTS = 1536
HALF_POINTS = POINTS // 2
"""The network reads half of the outline at a time, from the base onward."""
_SIGMAS = np.array([0, 1.5, 4, 10, 25, 60, 140], np.float32)
PLANES = 2 * (len(_SIGMAS) - 1) + 3
_BLURS = np.exp(-0.5 * (_SIGMAS[:, None] * 2 * np.pi * fft.fftfreq(POINTS)) ** 2).astype(np.float32)


def margin_features(blade: Points, apex: Points, pixel: float) -> Floats:
    """The input channels, each with a value for every point of the resampled outline.

    They are the outward displacement at each scale, the displacement toward the apex at each scale, the position
    between base and apex, the log resolution, and the log ratio of perimeter to size.
    """
    points, size = resample(blade, POINTS), extent(blade)
    step = perimeter(points) / POINTS
    spectrum = fft.fft(as_complex(points - points[0]) / step, norm="ortho").astype(np.complex64)
    curves = fft.ifft(spectrum * _BLURS, norm="ortho")
    wrapped = np.hstack([curves[1:, -1:], curves[1:], curves[1:, :1]])
    onward = wrapped[:, 2:] - wrapped[:, :-2]
    away = (curves[:-1] - curves[1:]) * onward.conj() * (1 / (np.abs(onward) * _SIGMAS[1:, None] + 1e-9))
    tip = int(np.clip(nearest(points, apex), 1, POINTS - 2))
    away.real[:, tip:] *= -1
    planes = np.empty((PLANES, POINTS), np.float32)
    np.arcsinh(10 * np.vstack([-away.imag, away.real]), out=planes[:-3])
    planes[-3] = np.interp(np.arange(POINTS), [0, tip, POINTS], [-1, 1, -1])
    planes[-2:] = np.log([[np.clip(size / pixel, 100, 900) / 400], [step * POINTS / size / 3]])
    return planes
