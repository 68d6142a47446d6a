"""An outline smoothed at many scales in one Fourier transform."""

from dataclasses import dataclass

import numpy as np
from numpy import fft

from leafkey.arrays import Floats, Points


@dataclass(frozen=True)
class Smoothed:
    """Complex points and velocities, with one row for each scale."""

    curves: Floats
    velocity: Floats
    turn_rate: Floats
    """Radians turned at each point, positive where convex. Unlike curvature, it stays finite at a cusp."""


def smoothed(outline: Points, sigmas: Floats) -> Smoothed:
    """Smooth an evenly sampled outline with a Gaussian at each of `sigmas`, which are in points."""
    omega = 2 * np.pi * fft.fftfreq(len(outline))
    blurred = fft.fft(outline[:, 0] + 1j * outline[:, 1]) * np.exp(-0.5 * (sigmas[:, None] * omega) ** 2)
    curves, velocity, acceleration = (fft.ifft(blurred * (1j * omega) ** order) for order in range(3))
    return Smoothed(
        curves, velocity, (np.conj(velocity) * acceleration).imag / np.maximum(np.abs(velocity) ** 2, 1e-18)
    )
