"""Generate training examples for the discolouration network: sound real leaves, with lesions painted on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.geometry.raster import depth_in, erode
from leafkey.reading.discolouration_input import discolouration_planes
from scripts.networks.example_stream import TrainingExample
from scripts.networks.lesions import lesion_colour, with_lesions
from scripts.networks.linear import grass_blade
from scripts.networks.noise import apply_gain, blend, direction, fixed_point, hsv, log_uniform, noise, pick
from scripts.networks.specimen import Specimen
from scripts.networks.sprite import PETIOLE, Sprite, add_veins, from_specimen, synthetic_leaf

_MIN_LEAF_PX = 140
# Sampling weight, then the ranges of hue, saturation and value: green, yellow-green, dark, olive, and pale undersides.
_SOUND_COLOURS = (
    (5, (78, 135), (0.35, 0.95), (0.25, 0.7)),
    (3, (63, 85), (0.45, 0.95), (0.35, 0.75)),
    (1.5, (70, 170), (0.2, 0.7), (0.1, 0.28)),
    (1.2, (52, 72), (0.3, 0.75), (0.2, 0.45)),
    (1.5, (70, 160), (0.12, 0.4), (0.4, 0.8)),
)
# A real leaf is taken as sound if less than this share of it is much redder than the rest.
_MAX_BLEMISHED_SHARE = 0.01


class DiscolourationSampler:
    def __init__(self, specimens: Sequence[Specimen]) -> None:
        leaves = [one for one in specimens if one.photo and one.packed_outlines and one.size_px > _MIN_LEAF_PX]
        self._count = len(leaves)
        self._real = cache(lambda number: (sprite := from_specimen(leaves[number]), _condition(sprite)))

    def __call__(self, shape: tuple[int, int], rng: np.random.Generator) -> TrainingExample:
        sprite, condition = self._leaf(rng)
        sprite = _placed(sprite, shape, rng)
        is_turned = condition == "turned" or rng.random() < 0.04
        if condition != "turned" and (is_turned or condition == "grey" or rng.random() < 0.55):
            colour = lesion_colour(rng, ("brown", "tan", "orange", "yellow", "red")) if is_turned else _green(rng)
            sprite = _recoloured(sprite, colour, rng)
        if not is_turned:
            sprite = replace(sprite, colour=_with_natural_marks(sprite, rng))

        image, discoloured = sprite.colour, np.full(shape, is_turned, np.float32)
        for _ in range(pick(rng, [0, 1, 2, 3], [3, 4.5, 2, 0.5])):
            image, painted = with_lesions(image, sprite, rng)
            discoloured = np.maximum(discoloured, painted)
        image = _photographed(_with_glare(_with_coloured_veins(image, sprite, rng), rng), sprite, rng)
        tissue = _traced(sprite, rng)
        return {
            "planes": discolouration_planes(image, tissue).astype(np.float16),
            "discoloured": discoloured.astype(np.float16),
        }

    def _leaf(self, rng: np.random.Generator) -> tuple[Sprite, str]:
        kind = pick(rng, ["real", "grass", "drawn"], [82, 14, 4])
        if kind != "real":
            return (grass_blade(rng, 400) if kind == "grass" else synthetic_leaf(rng)), "grey"
        while True:
            sprite, condition = self._real(int(rng.integers(self._count)))
            # Most of the photos are underexposed, and show little of what a leaf's surface looks like.
            brightness = cv2.mean(sprite.colour, sprite.tissue.copy())[1]
            if condition != "unknown" and rng.random() < (brightness / 90) ** 2:
                return sprite, condition


def _condition(sprite: Sprite) -> str:
    """Whether a real leaf is `sound`, wholly `turned` or a `grey` picture. One that is partly each is `unknown`."""
    inside = erode(sprite.tissue > 127, 2)
    if inside.sum() < 500:
        return "unknown"
    colours = cv2.blur(sprite.colour, (3, 3))[inside][::5]
    hues, saturations, values = cv2.cvtColor(colours[None] / np.float32(255), cv2.COLOR_RGB2HSV)[0].T
    hues = (hues + 90) % 360 - 90
    hue, saturation, value = np.median([hues, saturations, values], axis=1)
    if saturation < 0.02:
        return "grey"
    if saturation > 0.3 and value > 0.25 and np.percentile(hues, 90) < (56 if value > 0.6 else 40):
        return "turned"
    is_green = (60 if value > 0.5 else 50) < hue < 170
    return "sound" if is_green and (hues < min(hue - 15, 50)).mean() < _MAX_BLEMISHED_SHARE else "unknown"


def _placed(sprite: Sprite, shape: tuple[int, int], rng: np.random.Generator) -> Sprite:
    """The blade without its petiole, turned and scaled to cover much of an image of this shape."""
    parts = sprite.parts.copy()
    parts[..., 0] = cv2.subtract(sprite.tissue.copy(), parts[..., PETIOLE].copy())
    moments = cv2.moments(parts[..., 0].copy())
    zoom = (rng.uniform(0.25, 0.75) * shape[0] * shape[1] * 255 / moments["m00"]) ** 0.5
    zoom = min(zoom, rng.uniform(1, 3.5) * shape[1] / sprite.length)
    x, y = zoom * direction(rng.uniform(0, 7))
    linear = np.array([[x, -y], [y, x]])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    transform = np.column_stack([linear, np.array(shape[::-1]) / 2 - linear @ centre])
    return replace(sprite, parts=parts).warp(transform, shape)


def _green(rng: np.random.Generator) -> Floats:
    _, *ranges = pick(rng, _SOUND_COLOURS, [row[0] for row in _SOUND_COLOURS])
    return hsv(*(rng.uniform(*bounds) for bounds in ranges))


def _recoloured(sprite: Sprite, colour: Floats, rng: np.random.Generator) -> Sprite:
    """The leaf with this mean colour. It keeps its own variation in lightness and hue, weakened or strengthened."""
    mean = np.array(cv2.mean(sprite.colour, (sprite.tissue > 127).view(np.uint8))[:3], np.float32)
    variation = ((sprite.colour + np.float32(25)) / (mean + 25)) ** np.float32(rng.uniform(0.6, 1.3))
    return replace(sprite, colour=(variation * (colour + 25) - 25).clip(0, 255).astype(np.uint8))


def _with_natural_marks(sprite: Sprite, rng: np.random.Generator) -> Pixels:
    """Add what a sound leaf may show: a gradual change of green, variegation, pale flecks, and its underside."""
    image, shape = sprite.colour, sprite.tissue.shape
    green = float(np.median(image[..., 1][sprite.tissue > 127]))
    cream = hsv(rng.uniform(55, 100), rng.uniform(0.03, 0.27), min(green / 255 * rng.uniform(1.5, 2.5), 0.97))
    if rng.random() < 0.45:
        other = hsv(rng.uniform(58, 100), rng.uniform(0.5, 0.95), min(green / 255 * rng.uniform(0.9, 1.35), 0.8))
        drift = rng.uniform(0, 0.4) + rng.uniform(0.1, 0.4) * noise(rng, shape, log_uniform(rng, 22, 80))
        image = blend(image, other, drift.clip(0, 0.9))
    if rng.random() < 0.1:
        flecks = noise(rng, shape, log_uniform(rng, 1.2, 4), log_uniform(rng, 0.5, 2)) - rng.uniform(1, 2.2)
        image = blend(image, cream, (3 * flecks).clip(0, rng.uniform(0.5, 1)))
    if rng.random() < 0.06:
        inward = depth_in(sprite.tissue > 127)
        inward = inward / inward.max() + rng.uniform(0.02, 0.2) * noise(rng, shape, log_uniform(rng, 4, 15))
        variegation = pick(rng, [rng.uniform(0.1, 0.4) - inward, inward - rng.uniform(0.5, 0.8)], [2, 1])
        image = blend(image, cream, (variegation * log_uniform(rng, 6, 40)).clip(0, 1))
    if rng.random() < 0.08:
        underside = hsv(rng.uniform(70, 150), rng.uniform(0.1, 0.4), min(green / 255 * rng.uniform(1.2, 1.8), 0.9))
        image = blend(image, underside, (20 * (noise(rng, shape, 50) - 0.8)).clip(0, 0.9))
    return image


def _with_coloured_veins(image: Pixels, sprite: Sprite, rng: np.random.Generator) -> Pixels:
    """Sound veins are often yellow, cream or red, which are also the colours of lesions."""
    if rng.random() < 0.45:
        return image
    flat = replace(sprite, colour=np.full_like(image, 128))
    veins = np.abs(add_veins(flat, rng).colour[..., 0] - np.float32(128))
    veins = ((veins - 15) / 40).clip(0, 1) * np.float32(rng.random())
    midrib, thickness = np.zeros_like(sprite.tissue), rng.uniform(0.3, 2.8) * (sprite.length / 150) ** 0.5
    for end, share in ((33, 0.3), (24, 0.65), (12, 1)):
        width = max(round(share * thickness), 1)
        cv2.polylines(midrib, [fixed_point(sprite.midvein[:end])], False, 255, width, cv2.LINE_AA, 4)
    alpha = np.maximum(veins, midrib * np.float32(min(thickness, 1) / 255))
    if rng.random() < 0.3:
        alpha = np.maximum(alpha, cv2.GaussianBlur(alpha, (0, 0), rng.uniform(1, 2.5)))
    value = float(np.median(sprite.colour[..., 1][sprite.tissue > 127])) / 255 * rng.uniform(1.1, 1.7)
    colour = hsv(pick(rng, [rng.uniform(46, 80), rng.uniform(-10, 45)], [6, 1]), rng.uniform(0.25, 0.9), min(value, 1))
    return blend(image, colour, alpha * np.float32(rng.uniform(0.5, 1)))


def _with_glare(image: Pixels, rng: np.random.Generator) -> Pixels:
    if rng.random() < 0.6:
        return image
    shape = image.shape[:2]
    glare = (noise(rng, shape, log_uniform(rng, 6, 60), log_uniform(rng, 0.4, 2.5)) - rng.uniform(0, 1.3)).clip(0, 1.3)
    glare *= np.exp(rng.uniform(0, 0.5) * noise(rng, shape, log_uniform(rng, 1, 5))) * log_uniform(rng, 0.12, 0.8)
    return blend(image, rng.normal([228, 228, 232], [9, 4, 14]), glare.clip(0, 0.95))


def _photographed(image: Pixels, sprite: Sprite, rng: np.random.Generator) -> Pixels:
    """Lay the leaf on a background, and add shade, the colour of the light and the camera's own faults."""
    shape = sprite.tissue.shape
    background = hsv(rng.uniform(0, 360), pick(rng, [0.1, 0.9], [3, 1]) * rng.random(), rng.uniform(0.05, 1))
    image = blend(image, background, 1 - sprite.tissue / np.float32(255))
    light = rng.uniform(0, 0.25) * noise(rng, shape, log_uniform(rng, 8, 90), log_uniform(rng, 0.4, 2.5))
    if rng.random() < 0.3:
        shadow = noise(rng, shape, log_uniform(rng, 12, 90), log_uniform(rng, 0.4, 2.5)) - rng.uniform(-0.5, 1.2)
        light -= rng.uniform(0.2, 1.4) * ((shadow * log_uniform(rng, 1, 15)).clip(0, 1) - rng.uniform(0.1, 0.7))
    # Shade is lit by the sky, and so is bluer than sunlight.
    tint = 1 + rng.uniform(-0.03, 0.15) * np.array([1, 0, -1.5])
    cast = rng.normal(-0.05, 0.22) + rng.normal(0, pick(rng, [0.03, 0.09], [2, 1]), 3)
    image = apply_gain(image, np.exp(light[..., None] * tint.astype(np.float32) + cast.astype(np.float32)))
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = float(np.exp(rng.normal(0, 0.2)))
    image = cv2.addWeighted(image, saturation, grey, 1 - saturation, rng.normal(0, 5))
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.9))
    return (image + rng.standard_normal(image.shape, np.float32) * rng.uniform(0, 2.5)).clip(0, 255).astype(np.uint8)


def _traced(sprite: Sprite, rng: np.random.Generator) -> Floats:
    """The mask as segmentation gives it, which may take in a rim of background or shadow."""
    tissue = sprite.tissue / np.float32(255)
    shift = np.column_stack([np.eye(2), rng.normal(0, pick(rng, [0.3, 0.8], [3, 1]), 2)])
    return np.asarray(np.maximum(tissue, cv2.warpAffine(tissue, shift, tissue.shape[::-1])))
