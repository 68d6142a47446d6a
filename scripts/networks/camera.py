"""Augmentations of a whole image: lighting, blur, noise and JPEG compression."""

import cv2
import numpy as np

from leafkey.arrays import Pixels
from scripts.networks.noise import apply_gain, log_uniform, noise, pick


def simulate_camera(image: Pixels, rng: np.random.Generator, is_mild: bool = False) -> Pixels:
    """Add the artefacts of a camera or scanner. `is_mild` halves the probability of a change in lighting."""
    shape = image.shape[:2]
    if rng.random() < (0.35 if is_mild else 0.7):
        coarse = (shape[0] // 4, shape[1] // 4)
        gain = rng.normal(-0.1, 0.22) + rng.uniform(0, 0.25) * noise(rng, coarse, max(coarse) * rng.uniform(0.4, 1))
        if rng.random() < 0.3:
            # The shadow of a hand or a phone.
            gain -= rng.uniform(0.15, 0.7) * (
                (noise(rng, coarse, max(coarse) / 2.5) - 0.4) * log_uniform(rng, 1.5, 20)
            ).clip(0, 1)
        if rng.random() < 0.12:
            # Sunflecks under a canopy.
            flecks = noise(rng, coarse, max(coarse) * log_uniform(rng, 0.04, 0.2), log_uniform(rng, 0.5, 2))
            gain += rng.uniform(0.2, 0.7) * (((flecks - rng.uniform(0, 1)) * rng.uniform(1.5, 5)).clip(0, 1) - 0.6)
        if rng.random() < 0.08:
            # Underexposure.
            gain -= rng.uniform(0.3, 1)
        if rng.random() < 0.3:
            rows, columns = np.ogrid[-1 : 1 : coarse[0] * 1j, -1 : 1 : coarse[1] * 1j]
            gain -= (rows**2 + columns**2) * rng.uniform(0, 0.35)
        gain = np.exp(
            gain[..., None] * rng.normal(1, 0.08, 3) + rng.normal(0, pick(rng, [0.05, 0.13], [4, 1]), 3)
        ).astype(np.float32)
        image = apply_gain(image, cv2.resize(gain, shape[::-1]))
    if rng.random() < 0.07:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4:
        blurred = cv2.GaussianBlur(image, (0, 0), log_uniform(rng, 0.4, 1.5))
        image = blurred if rng.random() < 0.7 else cv2.addWeighted(image, 1.7, blurred, -0.7, 0)
    if rng.random() < 0.25:
        image = apply_gain(image, 1 + log_uniform(rng, 0.01, 0.07) * noise(rng, shape, 1.3))
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))]
        decoded = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
        assert decoded is not None
        image = decoded
    return image
