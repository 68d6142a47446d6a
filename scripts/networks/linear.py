"""Draw linear leaves: blades of grass, which taper gradually, and needles, which keep their width to the tip."""

from dataclasses import replace

import numpy as np

from leafkey.arrays import Floats
from scripts.networks.noise import apply_gain, direction, log_uniform, noise, pick
from scripts.networks.sprite import MIDVEIN_STEPS, Sprite, from_outlines

_ALONG = np.linspace(0, 1, 161)


def grass_blade(rng: np.random.Generator, size_px: float) -> Sprite:
    """Cut or pulled from its sheath, so the base is blunt. The tip may have withered to a thread."""
    taper_from = rng.uniform(0.15, 0.75)
    widths = 1 - ((_ALONG - taper_from).clip(0) / (1 - taper_from)) ** rng.uniform(1.1, 2.4)
    widths *= 1 - rng.uniform(0, 0.45) * (1 - _ALONG / rng.uniform(0.03, 0.4)).clip(0) ** 2
    if rng.random() < 0.45:
        withered_from = rng.uniform(0.55, 0.92)
        widths *= np.interp(
            _ALONG, [withered_from, withered_from + rng.uniform(0.02, 0.15)], [1, rng.uniform(0.3, 0.7)]
        )
    widths = np.maximum(widths, rng.uniform(0.08, 0.25) * (_ALONG < 1))
    widths *= 1 + rng.uniform(0, 0.07) * np.interp(_ALONG, np.linspace(0, 1, 24), rng.normal(size=24))
    curl = rng.normal(0, pick(rng, [0.05, 0.7], [3, 1])) * ((_ALONG - rng.uniform(0.6, 0.92)) * 8).clip(0, 1)
    sprite = _strip(widths * log_uniform(rng, 0.016, 0.085), curl, "simple", rng, size_px)
    shape = sprite.tissue.shape
    gain = 1 + rng.uniform(0, 0.12) * noise(rng, shape, 1.5, 80) + 0.06 * noise(rng, shape, 60)
    return replace(sprite, colour=apply_gain(sprite.colour, gain), has_texture=True)


def needle(rng: np.random.Generator, size_px: float) -> Sprite:
    widths = np.sqrt(np.interp(_ALONG, [0, rng.uniform(0.01, 0.06), rng.uniform(0.9, 0.98), 1], [0.5, 1, 1, 0]))
    return _strip(widths * log_uniform(rng, 0.008, 0.035), 0 * _ALONG, "needle", rng, size_px)


def _strip(widths: Floats, curl: Floats, leaf_type: str, rng: np.random.Generator, size_px: float) -> Sprite:
    """A gently curved strip of length 1. `curl` is added to its heading, in radians."""
    bend, swerve = rng.normal(0, [0.25, 0.06]) * pick(rng, [0.3, 1])
    headings = bend * (_ALONG - 0.5) + swerve * np.sin(2 * np.pi * _ALONG) + curl
    midline = np.cumsum(direction(headings).T, axis=0) / len(_ALONG)
    side = direction(headings + np.pi / 2).T * widths[:, None] / 2
    midvein = midline[np.round(MIDVEIN_STEPS * (len(_ALONG) - 1)).astype(int)]
    outline = np.vstack([midline - side, (midline + side)[::-1]])
    return from_outlines([outline], [], [], midvein, size_px, (leaf_type,))[0]
