"""Synthetic backgrounds: paper, card, grids, print, cloth, wood and stone."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from scripts.networks.noise import (
    Colour,
    apply_gain,
    blend,
    direction,
    fixed_point,
    hsv,
    log_uniform,
    noise,
    pick,
    solid_image,
)


def random_surface(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    make = pick(rng, [paper, card, grid, cloth, wood, stone, printed], [42, 22, 11, 10, 6, 7, 2])
    return make(rng, shape)


def random_colour(rng: np.random.Generator) -> Floats:
    return hsv(rng.uniform(0, 360), rng.random() ** 0.7, rng.uniform(0.1, 1))


def pale_colour(rng: np.random.Generator) -> Floats:
    return hsv(pick(rng, [45, 220, rng.uniform(0, 360)]), 0.22 * rng.random() ** 3, 1 - 0.4 * rng.random() ** 2)


def ink_colour(rng: np.random.Generator) -> Floats:
    return hsv(pick(rng, [225, 225, 0, rng.uniform(0, 360)]), pick(rng, [0, 0.2, 0.85]), rng.uniform(0.05, 0.75))


def _with_grain(rng: np.random.Generator, shape: tuple[int, ...], colour: Colour, roughness: float) -> Pixels:
    gain = 1 + roughness * rng.random() * noise(rng, shape, log_uniform(rng, 1.2, 5))
    gain += roughness * rng.random() * noise(rng, shape, log_uniform(rng, 10, 200))
    if rng.random() < 0.15:
        gain += np.abs(noise(rng, shape, log_uniform(rng, 40, 200))) * rng.normal(0, 0.08)
    return apply_gain(solid_image(shape, colour), gain)


def paper(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    if rng.random() < 0.25:
        whites: list[Colour] = [(255, 255, 255), (250, 250, 250), (246, 245, 240), pale_colour(rng)]
        return solid_image(shape, pick(rng, whites))
    return _with_grain(rng, shape, pale_colour(rng), 0.03)


def card(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    bright = hsv(rng.uniform(180, 400), rng.uniform(0.3, 0.8), rng.uniform(0.7, 1))
    colour = pick(rng, [np.full(3, 45 * rng.random() ** 2), random_colour(rng), bright])
    return _with_grain(rng, shape, colour, 0.05)


def _rotated_coordinates(rng: np.random.Generator, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Each pixel's coordinates in a randomly rotated frame."""
    x, y = direction(pick(rng, [0, rng.normal(0, 0.04), rng.uniform(0, 7)])).astype(np.float32)
    rows, columns = (own.astype(np.float32) + 1000 for own in np.ogrid[: shape[0], : shape[1]])
    return columns * x + rows * y, rows * x - columns * y


def grid(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    """Graph paper, ruled paper or a cutting mat."""
    is_mat = rng.random() < 0.15
    image = card(rng, shape) if is_mat else paper(rng, shape)
    pitch, strength = log_uniform(rng, 2.2, 40), rng.uniform(0.15, 1)
    along = direction(pick(rng, [0, rng.normal(0, 0.04), rng.uniform(0, 7)]))
    marks, reach, middle = np.zeros(shape[:2], np.uint8), max(shape), rng.random(2) * pitch + np.array(shape[1::-1]) / 2
    steps = np.arange(-int(0.8 * reach / pitch), int(0.8 * reach / pitch))
    for every, tone in ((1, rng.uniform(40, 200)), (5, rng.uniform(120, 220)), (10, 255))[: pick(rng, [1, 2, 3])]:
        for u in (along, along[::-1] * [-1, 1])[: 1 if pitch > 12 and strength < 0.4 else 2]:
            starts = middle + np.outer(steps[steps % every == 0] * pitch, u[::-1] * [-1, 1])
            cv2.polylines(
                marks, list(fixed_point(np.stack([starts - reach * u, starts + reach * u], 1))), False, tone, 1, 16, 4
            )
    colour = (
        pale_colour(rng)
        if is_mat
        else pick(rng, [ink_colour(rng), hsv(pick(rng, [10, 25, 130, 200]), rng.uniform(0.3, 0.8), 0.85)])
    )
    return blend(image, colour, marks * np.float32(strength / 255))


def printed(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    image, scale, colour = paper(rng, shape), log_uniform(rng, 0.25, 0.7), ink_colour(rng).tolist()
    for y in np.arange(0, shape[0], 36 * scale):
        cv2.putText(image, random_text(rng, int(shape[1] / 16 / scale)), (0, int(y)), 3, scale, colour, 1, cv2.LINE_AA)
    return image


def random_text(rng: np.random.Generator, count: int) -> str:
    alphabet = pick(rng, ["etaoinshrdlucmfwypgb    ", "0123456789-./ ", "ABCDEFGHKLMNOPQRSTUVWXYZ0123456789 "])
    return "".join(rng.choice(list(alphabet), count))


def cloth(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    colour = pick(rng, [np.full(3, rng.uniform(12, 60)), random_colour(rng), pale_colour(rng)], [3, 2, 1])
    u, v = _rotated_coordinates(rng, shape)
    pitch = np.float32(2 * np.pi / log_uniform(rng, 2.2, 9))
    gain = 1 + np.float32(rng.uniform(0, 0.25)) * np.sin(u * pitch) * np.sin(v * pitch)
    gain += rng.uniform(0, 0.2) * noise(rng, shape, log_uniform(rng, 1, 3), log_uniform(rng, 0.3, 4))
    gain *= np.exp(rng.uniform(0, 0.25) * noise(rng, shape, log_uniform(rng, 25, 120), log_uniform(rng, 0.2, 5)))
    image = solid_image(shape, colour)
    if rng.random() < 0.25:
        pitch = np.float32(log_uniform(rng, 0.05, 0.5))
        checks = (np.sin(u * pitch) > 0).astype(np.float32) + (np.sin(v * pitch) > 0) * pick(rng, [0, 1])
        image = blend(image, pick(rng, [pale_colour, random_colour])(rng), checks * rng.uniform(0.15, 0.5))
    return apply_gain(image, gain)


def wood(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    turned = shape[1::-1] if (is_turned := rng.random() < 0.5) else shape[:2]
    rings = noise(rng, turned, log_uniform(rng, 25, 120), rng.uniform(4, 14)) * rng.uniform(3, 14)
    gain = 1 + rng.uniform(0.03, 0.2) * np.sin(rings) + rng.uniform(0.02, 0.14) * noise(rng, turned, 1.5, 30)
    gain += 0.1 * noise(rng, turned, 30, 10)
    if rng.random() < 0.5:
        pitch = int(rng.integers(50, 200))
        for offset in range(rng.integers(1, 5)):
            gain[pitch // 2 + offset :: pitch] *= 0.4
    colour = hsv(rng.uniform(15, 42), rng.uniform(0.1, 0.7), rng.uniform(0.25, 0.9))
    return apply_gain(solid_image(shape, colour), np.ascontiguousarray(gain.T) if is_turned else gain)


def stone(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    colour = hsv(pick(rng, [30, 300, 220]), rng.uniform(0, 0.25), rng.uniform(0.25, 0.8))
    return _with_grain(rng, shape, colour, log_uniform(rng, 0.05, 0.28))
