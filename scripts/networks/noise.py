"""Random sampling, noise textures and small drawing helpers."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from leafkey.arrays import Floats, Indices, Pixels, Points
from leafkey.geometry.outline import from_frame

Bytes: TypeAlias = NDArray[Any]
"""A uint8 array that is not an RGB image: an alpha mask, a stack of them, or bit flags."""
Colour: TypeAlias = Sequence[float] | Floats
"""Red, green and blue, from 0 to 255."""
Option = TypeVar("Option")


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain_px: float, stretch: float = 1.0) -> Floats:
    """Smooth noise of about unit variance, with features `grain_px` high and `stretch` times as wide."""
    cells = [max(2, int(side / size) + 2) for side, size in zip(shape[:2], (grain_px, grain_px * stretch), strict=True)]
    return cv2.resize(rng.standard_normal(cells, np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng: np.random.Generator, options: Sequence[Option], weights: Sequence[float] | None = None) -> Option:
    """One of `options`, at random. The weights need not sum to 1."""
    return options[rng.choice(len(options), p=None if weights is None else np.divide(weights, np.sum(weights)))]


def direction(radians: float | Floats) -> Points:
    return np.array([np.cos(radians), np.sin(radians)])


def blob(
    rng: np.random.Generator,
    centre: Points,
    radius: float,
    raggedness: float = 0.2,
    stretch: float = 1.0,
    radians: float | None = None,
) -> Points:
    """The outline of an irregular disc, elongated `stretch` times in the direction `radians`."""
    angles, orders = np.linspace(0, 2 * np.pi, 72, endpoint=False), np.arange(2, 16)
    waves = (
        rng.normal(size=14) / orders ** rng.uniform(0.7, 1.8) @ np.cos(np.outer(orders, angles) + orders[:, None] ** 2)
    )
    points = direction(angles).T * np.exp(raggedness * waves)[:, None] * [stretch, 1]
    return from_frame(points, centre, centre + radius * direction(rng.uniform(0, 7) if radians is None else radians))


def fixed_point(points: ArrayLike) -> Indices:
    """Coordinates for OpenCV's drawing functions with `shift=4`."""
    return np.asarray(np.round(np.asarray(points) * 16).astype(np.int32))


def blend(below: Pixels, above: Pixels | Floats, alpha: Floats) -> Pixels:
    """Alpha-blend an image, or a single colour, over `below`. `alpha` runs from 0 to 1."""
    if np.ndim(above) == 1:
        above = solid_image(below.shape, above)
    alpha = np.ascontiguousarray(alpha, np.float32)
    return cv2.blendLinear(np.ascontiguousarray(below), np.ascontiguousarray(above), 1 - alpha, alpha)


def solid_image(shape: tuple[int, ...], colour: Colour) -> Pixels:
    image = np.empty((*shape[:2], 3), np.uint8)
    return cv2.rectangle(image, (0, 0), shape[1::-1], np.clip(colour, 0, 255).tolist(), -1)


def apply_gain(image: Pixels, gain: Floats) -> Pixels:
    """Multiply by `gain`, which has one value per pixel or one per channel and pixel."""
    gain = gain.astype(np.float32, copy=False)
    return cv2.multiply(image, cv2.merge([gain] * 3) if gain.ndim == 2 else gain, dtype=cv2.CV_8U)


def hsv(hue: float, saturation: float, value: float) -> Floats:
    """RGB from 0 to 255, given hue in degrees, and saturation and value from 0 to 1."""
    shares = np.array([[[hue % 360, saturation, value]]], np.float32)
    return np.asarray(255 * cv2.cvtColor(shares, cv2.COLOR_HSV2RGB)[0, 0])
