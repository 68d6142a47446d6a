"""Augmentations of a leaf's appearance: colour, lesions, lighting and damage."""

from dataclasses import replace

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import norm
from leafkey.geometry.raster import largest_region
from scripts.networks.deform import trim_midvein
from scripts.networks.noise import (
    Bytes,
    apply_gain,
    blend,
    blob,
    direction,
    fixed_point,
    hsv,
    log_uniform,
    noise,
    pick,
    solid_image,
)
from scripts.networks.sprite import PETIOLE, WHOLE, Sprite

# Sampling weight, then the ranges of hue, saturation and value.
_PALETTE = (
    (10, (70, 130), (0.3, 0.9), (0.2, 0.7)),
    (2, (70, 150), (0.2, 0.7), (0.06, 0.25)),
    (2.2, (70, 170), (0.06, 0.35), (0.4, 0.82)),
    (1, (80, 130), (0.6, 0.95), (0.7, 0.95)),
    (2, (35, 65), (0.4, 0.95), (0.55, 0.95)),
    (2.5, (15, 45), (0.25, 0.75), (0.2, 0.85)),
    (1, (-15, 25), (0.5, 0.9), (0.3, 0.85)),
    (1, (270, 350), (0.3, 0.8), (0.15, 0.7)),
    (0.4, (0, 360), (0, 0.8), (0.05, 0.85)),
)
_LESIONS = ((90, 55, 30), (40, 28, 25), (165, 150, 125), (205, 175, 50), (190, 185, 175), (150, 95, 40))
_DEAD_TISSUE = ((90, 55, 30), (40, 28, 25), (165, 150, 125), (190, 165, 115), (185, 175, 160), (150, 95, 40))


def leaf_colour(rng: np.random.Generator) -> Floats:
    _, *ranges = pick(rng, _PALETTE, [row[0] for row in _PALETTE])
    return hsv(*(rng.uniform(*bounds) for bounds in ranges))


def recolour(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Give the leaf a random colour, keeping its texture."""
    mean_colour = np.array(cv2.mean(sprite.colour, (sprite.tissue > 127).view(np.uint8))[:3]) + 1
    shape = sprite.tissue.shape
    if rng.random() < 0.4 and np.ptp(mean_colour) > 12:
        return sprite
    colour = solid_image(shape, leaf_colour(rng))
    if rng.random() < 0.25:
        patches = 0.3 + rng.uniform(0.2, 0.9) * noise(rng, shape, log_uniform(rng, 12, 120))
        colour = blend(colour, leaf_colour(rng), patches.clip(0, 1))
    if rng.random() < 0.4:
        colour = blend(colour, leaf_colour(rng), (sprite.parts[..., PETIOLE] > 0) * rng.random())
    gain = (cv2.cvtColor(sprite.colour, cv2.COLOR_RGB2GRAY) + np.float32(25)) / (mean_colour @ [0.3, 0.59, 0.11] + 25)
    return replace(sprite, colour=apply_gain(colour, 1 + (gain - 1) * np.float32(rng.uniform(0.3, 1.4))))


def add_blemishes(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Add lesions, gloss and the shading of folds, each at random."""
    colour, shape, size = sprite.colour, sprite.tissue.shape, sprite.length
    if rng.random() < 0.27:
        spots, edge = np.zeros(shape, np.uint8), sprite.edge
        largest = log_uniform(rng, 0.012, 0.16) * size
        for _ in range(int(log_uniform(rng, 1, 2 + 0.5 * size / largest))):
            centre = edge[rng.choice(len(edge))] if rng.random() < 0.4 else rng.random(2) * shape[::-1]
            cv2.fillPoly(spots, [fixed_point(blob(rng, centre, largest * rng.uniform(0.4, 1)))], 255, cv2.LINE_AA, 4)
        if rng.random() < 0.5:
            halo = cv2.blur(spots, (7, 7)) * np.float32(2 / 255)
            colour = blend(colour, np.array(pick(rng, _LESIONS)), halo.clip(0, 1))
        colour = blend(colour, np.array(pick(rng, _LESIONS)) * rng.uniform(0.8, 1.15), spots * np.float32(0.9 / 255))
    if rng.random() < (0.5 if np.ptp(sprite.to_leaf_frame(sprite.edge)[:, 1]) < 0.2 else 0.1):
        colour = blend(colour, np.array(pick(rng, _DEAD_TISSUE)) * rng.uniform(0.7, 1.1), _dieback(sprite, rng))
    if rng.random() < 0.06:
        flecks = noise(rng, shape, log_uniform(rng, 2, 7), log_uniform(rng, 0.5, 2)) - rng.uniform(1.2, 2.4)
        colour = blend(colour, np.array([215, 220, 200]), (3 * flecks).clip(0, rng.uniform(0.4, 0.9)))
    if rng.random() < 0.2:
        gloss = noise(rng, shape, size * rng.uniform(0.1, 0.4)) + rng.uniform(0, 0.5) * noise(rng, shape, 4, 2) - 0.5
        colour = blend(colour, np.array([215, 225, 235]), gloss.clip(0, 1) * rng.uniform(0.2, 0.7))
    if rng.random() < 0.3:
        colour = apply_gain(
            colour, np.exp(rng.uniform(0.05, 0.3) * noise(rng, shape, size * log_uniform(rng, 0.06, 0.5)))
        )
    return replace(sprite, colour=colour)


def _dieback(sprite: Sprite, rng: np.random.Generator) -> Floats:
    """An alpha mask of tissue that has died back from the apex, or from some point of the margin."""
    shape, edge = sprite.tissue.shape, sprite.edge
    x, y = sprite.midvein[-1] if rng.random() < 0.6 else edge[rng.integers(len(edge))]
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    distance = np.hypot(columns - x, rows - y) / (sprite.length * log_uniform(rng, 0.1, 0.7))
    depth = 1 - distance + rng.uniform(0.05, 0.25) * noise(rng, shape, log_uniform(rng, 5, 40))
    return np.asarray((depth * log_uniform(rng, 2, 30)).clip(0, 0.95))


def add_backlighting(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Add dark patches, as where the lobes of a backlit leaf overlap."""
    overlap = np.zeros_like(sprite.tissue)
    for bearing in (np.pi, *rng.uniform(0.3, 1.7, 3) * [1, -1, pick(rng, [1, -1])]):
        if rng.random() < 0.6:
            centre = direction(bearing) * (rng.uniform(0.15, 0.4) if bearing == np.pi else rng.uniform(0.4, 0.7))
            outline = blob(rng, centre, log_uniform(rng, 0.015, 0.1), 0.3, rng.uniform(1.3, 4), bearing)
            cv2.fillPoly(overlap, [fixed_point(sprite.from_leaf_frame(outline))], 255, cv2.LINE_AA, 4)
    return replace(sprite, colour=apply_gain(sprite.colour, 1 - overlap * np.float32(rng.uniform(0.4, 0.8) / 255)))


def random_bites(rng: np.random.Generator, edge: Points, midvein: Points, size: float) -> list[Points]:
    """Outlines of pieces to remove from a margin, as if eaten or torn."""
    kind, raggedness = (
        pick(rng, ["round", "long", "end", "side"], [4, 1.5, 3, 2]),
        rng.uniform(0, 0.5) * (rng.random() < 0.7),
    )
    breadth = 2 * norm(edge[::8, None] - midvein[::4]).min(axis=1).max()
    if kind in ("end", "side"):
        tip, inner = midvein[[-1, -8]] if rng.random() < 0.55 else midvein[[0, 7]]
        radius, depth = log_uniform(rng, 0.12, 1.2) * size, rng.uniform(0.05, 0.45) * size
        if kind == "side":
            tip = edge[rng.integers(len(edge))]
            inner, depth = midvein[norm(midvein - tip).argmin()], rng.uniform(0.05, 0.5) * breadth
        outward = np.arctan2(*(tip - inner)[::-1]) + rng.normal(0, 0.3)
        radius = max(radius, 0.8 * depth)
        return [blob(rng, tip + direction(outward) * (radius - depth), radius, raggedness * 0.1 * size / radius)]
    outlines = []
    for _ in range(int(log_uniform(rng, 1, 7 if kind == "round" else 3))):
        at = rng.integers(len(edge))
        along = edge[(at + len(edge) // 25) % len(edge)] - edge[at - len(edge) // 25]
        radius = log_uniform(rng, 0.04, 0.42) * min(breadth, 0.7 * size)
        stretch = rng.uniform(2, 5) if kind == "long" else log_uniform(rng, 0.3, 1.7)
        centre = edge[at] + rng.normal(0, 0.3 * radius, 2)
        outlines.append(
            blob(rng, centre, radius * (0.7 if kind == "long" else 1), raggedness, stretch, np.arctan2(*along[::-1]))
        )
    return outlines


def add_damage(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Remove bites and holes. The `WHOLE` mask keeps the undamaged blade as a target."""
    shape, size = sprite.tissue.shape, sprite.length
    blade = replace(sprite, parts=sprite.parts[..., ::-1]).edge
    outlines = random_bites(rng, blade, sprite.midvein, size) if rng.random() < 0.8 else []
    if not outlines or rng.random() < 0.4:
        largest = log_uniform(rng, 0.006, 0.08) * size
        for _ in range(int(log_uniform(rng, 1, 3 + 1.3 * size / largest))):
            centre = rng.random(2) * shape[::-1]
            outlines.append(blob(rng, centre, largest * rng.uniform(0.3, 1), 0.3 * rng.random(), rng.uniform(1, 1.8)))
    damage = np.zeros(shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(damage, [fixed_point(outline)], 255, cv2.LINE_AA, 4)
    remaining: Bytes = cv2.subtract(sprite.tissue.copy(), damage)
    remaining *= cv2.dilate(largest_region(remaining > 60).view(np.uint8), np.ones((3, 3)))
    if int(remaining.sum()) < 0.45 * int(sprite.tissue.sum()):
        return sprite
    parts = np.dstack([remaining, np.minimum(sprite.parts[..., PETIOLE], remaining), sprite.parts[..., WHOLE]])
    colour = sprite.colour
    if sprite.has_texture and rng.random() < 0.3:
        colour = blend(colour, np.array(pick(rng, _LESIONS)), (cv2.blur(damage, (5, 5)) / np.float32(120)).clip(0, 1))
    return trim_midvein(replace(sprite, colour=colour, parts=parts, leaflets=None))
