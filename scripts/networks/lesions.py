"""Paint diseased, dead and turned tissue on a leaf, and give the mask of it."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.geometry.raster import depth_in
from leafkey.reading.segmentation.colour import GREEN, opponent
from scripts.networks.noise import apply_gain, blend, blob, fixed_point, hsv, log_uniform, noise, pick, solid_image
from scripts.networks.sprite import Sprite

# Sampling weight, then the ranges of hue, saturation and value, on a leaf of ordinary brightness.
_COLOURS = {
    "brown": (5, (5, 36), (0.35, 0.8), (0.2, 0.55)),
    "tan": (3, (18, 44), (0.25, 0.65), (0.5, 0.8)),
    "black": (3, (-20, 50), (0.02, 0.4), (0.07, 0.22)),
    "grey": (1, (-10, 45), (0.1, 0.28), (0.35, 0.7)),
    "orange": (2.5, (28, 47), (0.55, 0.95), (0.6, 0.95)),
    "yellow": (2, (46, 57), (0.55, 0.95), (0.65, 0.95)),
    "straw": (1.5, (42, 60), (0.35, 0.6), (0.5, 0.85)),
    "red": (2, (-25, 18), (0.45, 0.9), (0.25, 0.75)),
}
_ORDINARY_BRIGHTNESS = 115
# A narrow halo counts as part of its lesion. One that fades slowly into the green counts only where it is strong.
_HALO_REACHES_PX, _COUNTED_HALO_OPACITIES = (2.5, 12), (0.3, 0.8)
# A yellowing that shifts the log ratio of red to green by less than this is not told from a sound leaf's variation.
_MIN_YELLOWING = 0.1


def lesion_colour(rng: np.random.Generator, names: tuple[str, ...] = tuple(_COLOURS)) -> Floats:
    _, *ranges = _COLOURS[pick(rng, names, [_COLOURS[name][0] for name in names])]
    return hsv(*(rng.uniform(*bounds) for bounds in ranges))


def with_lesions(image: Pixels, sprite: Sprite, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """The image with one symptom painted over the sprite's leaf, and each pixel's share that this discolours."""
    shape, inside = sprite.tissue.shape, sprite.tissue > 127
    grey = cv2.cvtColor(sprite.colour, cv2.COLOR_RGB2GRAY) + np.float32(15)
    brightness = float(np.median(sprite.colour[..., 1][inside])) / _ORDINARY_BRIGHTNESS
    exposure = min(brightness ** rng.uniform(0.4, 0.9), 1.2)
    symptom = pick(rng, [_spots, _blotches, _dieback, _scorch], [5, 2.5, 2, 0.8])
    depth = symptom(sprite, rng) + rng.uniform(0, 1.2) * noise(rng, shape, log_uniform(rng, 1.5, 5))
    if rng.random() < 0.33:
        return _with_chlorosis(image, depth, exposure, rng)

    softness = log_uniform(rng, 0.7, 2.5 if symptom is _spots else 8)
    core, discoloured = (depth / softness + 0.5).clip(0, 1), (depth + 0.5 + 0.1 * softness).clip(0, 1)
    if rng.random() < 0.45:
        reach = log_uniform(rng, 1.5, 14)
        halo = rng.uniform(0.3, 1.1) * np.exp(depth.clip(max=0) / reach / np.exp(0.35 * noise(rng, shape, 12)))
        image, is_visible = _yellowed(image, exposure * lesion_colour(rng, ("yellow", "straw")), halo)
        counted = float(np.interp(reach, _HALO_REACHES_PX, _COUNTED_HALO_OPACITIES))
        discoloured = np.maximum(discoloured, ((halo - counted) * 10 + 0.5).clip(0, 1) * is_visible)

    fill = solid_image(shape, exposure * lesion_colour(rng))
    if rng.random() < 0.5:
        mottling = 0.4 + rng.uniform(0.2, 0.8) * noise(rng, shape, log_uniform(rng, 2, 25))
        fill = blend(fill, exposure * lesion_colour(rng), mottling.clip(0, 1))
    if rng.random() < 0.4:
        centre = (depth - log_uniform(rng, 0.7, 4)) / log_uniform(rng, 0.7, 4)
        fill = blend(fill, exposure * lesion_colour(rng), centre.clip(0, 1))
    texture = (grey / np.median(grey[inside])) ** rng.uniform(0.2, 1.2)
    fill = apply_gain(fill, texture * np.exp(rng.uniform(0, 0.18) * noise(rng, shape, log_uniform(rng, 1, 6))))
    return blend(image, fill, core * rng.uniform(0.82, 1)), discoloured


def _with_chlorosis(image: Pixels, depth: Floats, exposure: float, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """Living tissue that has yellowed: some green still shows through it, and its edge is soft."""
    softness = log_uniform(rng, 1, 4.5)
    opacity = rng.uniform(0.3, 0.9) * np.exp(0.2 * noise(rng, depth.shape, log_uniform(rng, 1.5, 20)))
    colour = exposure * lesion_colour(rng, ("yellow", "orange", "straw"))
    image, is_visible = _yellowed(image, colour, opacity * (depth / softness + 0.5).clip(0, 1))
    return image, (depth + 0.5 + 0.25 * softness).clip(0, 1) * is_visible


def _yellowed(image: Pixels, colour: Floats, opacity: Floats) -> tuple[Pixels, Mask]:
    """The image with the colour blended in, and where that made a difference that a person would mark."""
    painted = blend(image, colour, opacity.clip(0, 1))
    shift = 2**0.5 * (opponent(image) - opponent(painted))[..., GREEN]
    return painted, shift > _MIN_YELLOWING


# Each symptom is a signed distance in pixels from the edge of the affected tissue, positive within it.


def _signed_distance(affected: Mask) -> Floats:
    inward, outward = (cv2.distanceTransform(one.view(np.uint8), cv2.DIST_L2, 3) for one in (affected, ~affected))
    return cv2.GaussianBlur(np.where(affected, inward - 0.5, 0.5 - outward).clip(-99, 99), (0, 0), 0.6)


def _spots(sprite: Sprite, rng: np.random.Generator) -> Floats:
    spots, places, edge = np.zeros_like(sprite.tissue), np.argwhere(sprite.tissue > 127)[:, ::-1], sprite.edge
    size = len(places) ** 0.5
    largest = log_uniform(rng, 1.5, 2 + 0.22 * size)
    stretch, radians = pick(rng, [(rng.uniform(1, 1.6), None), (rng.uniform(2, 6), _heading(sprite))], [5, 1])
    for _ in range(int(log_uniform(rng, 1, 2 + 1.3 * size / largest))):
        centre = pick(rng, [places, edge], [4, 1])
        radius = max(largest * rng.uniform(0.3, 1) / stretch**0.5, 0.8)
        outline = blob(rng, centre[rng.integers(len(centre))], radius, rng.uniform(0.05, 0.45), stretch, radians)
        cv2.fillPoly(spots, [fixed_point(outline)], 1, shift=4)
    return _signed_distance(spots > 0)


def _blotches(sprite: Sprite, rng: np.random.Generator) -> Floats:
    shape = sprite.tissue.shape
    field = noise(rng, shape, log_uniform(rng, 3, 20), log_uniform(rng, 0.4, 2.5))
    field += rng.uniform(0, 1.5) * noise(rng, shape, 40) + rng.uniform(0, 0.7) * noise(rng, shape, 2.5)
    return _signed_distance(field > np.quantile(field[sprite.tissue > 127], 1 - log_uniform(rng, 0.03, 0.85)))


def _dieback(sprite: Sprite, rng: np.random.Generator) -> Floats:
    shape, edge = sprite.tissue.shape, sprite.edge
    x, y = sprite.midvein[-1] if rng.random() < 0.6 else edge[rng.integers(len(edge))]
    rows, columns = np.indices(shape, np.float32)
    distance = np.hypot(columns - x, rows - y) + rng.uniform(1, 8) * noise(rng, shape, log_uniform(rng, 5, 30))
    return np.asarray(np.quantile(distance[sprite.tissue > 127], 0.95 * rng.random() ** 2) - distance, np.float32)


def _scorch(sprite: Sprite, rng: np.random.Generator) -> Floats:
    inward = depth_in(sprite.tissue > 127)
    width = inward.max() * log_uniform(rng, 0.08, 0.5) * (rng.uniform(0, 1) + 0.7 * noise(rng, inward.shape, 25))
    return np.asarray(width - inward, np.float32)


def _heading(sprite: Sprite) -> float:
    return float(np.arctan2(*(sprite.midvein[-1] - sprite.midvein[0])[::-1]))
