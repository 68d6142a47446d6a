"""Light, blur, noise and compression."""

import cv2
import numpy as np

from scripts.networks.noise import lit, log_uniform, noise


def photographed(picture, rng, is_mild=False):
    """As a camera or a scanner, and then compression, would leave it."""
    shape = picture.shape[:2]
    if rng.random() < (0.35 if is_mild else 0.7):
        coarse = (shape[0] // 4, shape[1] // 4)
        light = rng.normal(-0.1, 0.22) + rng.uniform(0, 0.25) * noise(rng, coarse, max(coarse) * rng.uniform(0.4, 1))
        if rng.random() < 0.3:
            # The shadow of a hand or a phone.
            light -= rng.uniform(0.15, 0.7) * (
                (noise(rng, coarse, max(coarse) / 2.5) - 0.4) * log_uniform(rng, 1.5, 20)
            ).clip(0, 1)
        if rng.random() < 0.3:
            rows, columns = np.ogrid[-1 : 1 : coarse[0] * 1j, -1 : 1 : coarse[1] * 1j]
            light -= (rows**2 + columns**2) * rng.uniform(0, 0.35)
        light = np.exp(light[..., None] * rng.normal(1, 0.08, 3) + rng.normal(0, 0.06, 3)).astype(np.float32)
        picture = lit(picture, cv2.resize(light, shape[::-1]))
    if rng.random() < 0.07:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4:
        blurred = cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.4, 1.5))
        picture = blurred if rng.random() < 0.7 else cv2.addWeighted(picture, 1.7, blurred, -0.7, 0)
    if rng.random() < 0.25:
        picture = lit(picture, 1 + log_uniform(rng, 0.01, 0.07) * noise(rng, shape, 1.3))
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))]
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
    return picture
