"""Generate training examples for the layout network."""

from dataclasses import replace

import cv2
import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.raster import largest_region, pixel_outline
from leafkey.reading.layout_input import CELL_PX, SIDE_PX, layout_frame, planes
from leafkey.terms import LeafType
from scripts.networks.example_stream import TrainingExample
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.noise import apply_gain, blend, direction, fixed_point, log_uniform, noise, pick
from scripts.networks.sprite import PETIOLE, WHOLE, Sprite

CELLS = SIDE_PX // CELL_PX
MAX_LEAFLETS = 26


def layout_example(sampler: LeafSampler, rng: np.random.Generator) -> TrainingExample:
    sprite = sampler.leaf(rng, 190, texture_probability=0.4, damage_probability=0.42)
    is_several = not sprite.is_shoot and rng.random() < 0.11
    for _ in range(is_several * pick(rng, [1, 2, 4, 6], [3, 1.5, 1.5, 1])):
        other = sampler.leaf(
            rng, 190 * rng.uniform(0.6, 1.1), texture_probability=sprite.has_texture, damage_probability=0
        )
        sprite = _overlap_pair(sprite, other, rng)
    frame = np.vstack([layout_frame(pixel_outline(largest_region(sprite.tissue > 40))), [0, 0, 1]])
    is_eaten = int(sprite.parts[..., WHOLE].sum()) > 1.06 * int(sprite.tissue.sum())
    zoom = rng.uniform(0.62, 1) if is_eaten and rng.random() < 0.3 else rng.uniform(0.93, 1.05)
    jitter: Floats = cv2.getRotationMatrix2D((SIDE_PX / 2,) * 2, rng.normal(0, 4), zoom)
    jitter[:, 2] += rng.normal(0, 1.5, 2)
    if sprite.has_texture and rng.random() < 0.75:
        sprite = replace(sprite, colour=cv2.GaussianBlur(sprite.colour, (0, 0), pick(rng, [0.4, 0.6, 0.9, 1.6])))
    else:
        sprite = replace(sprite, has_texture=False)
    warped = sprite.warp(jitter @ frame, (SIDE_PX, SIDE_PX))
    inside = _roughen(warped.tissue / np.float32(255), rng)
    image = None
    if sprite.has_texture:
        image = apply_gain(
            warped.colour, np.exp(0.1 * rng.random() ** 3 * noise(rng, inside.shape, log_uniform(rng, 1.2, 12)))
        )
    elif rng.random() < 0.2:
        image = apply_gain(
            warped.colour * 0 + 90, np.exp(0.08 * rng.random() * noise(rng, inside.shape, log_uniform(rng, 1.2, 30)))
        )
    inputs = planes(inside, image, frame[:2])

    vein = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    cv2.polylines(vein, [fixed_point(warped.midvein)], False, 255, 2, cv2.LINE_AA, 4)
    # Dilate the petiole, so that a very thin one still counts in the loss.
    stalk = cv2.dilate(warped.parts[..., PETIOLE].copy(), np.ones((3, 3))) > 40
    stalk &= warped.parts[..., WHOLE] < 128
    maps = cv2.resize(np.dstack([vein, stalk * np.uint8(255), warped.parts[..., WHOLE]]), (CELLS, CELLS))
    points = np.full((2 + 2 * MAX_LEAFLETS, 2), -999, np.float32)
    points[:2] = warped.midvein[[0, -1]].clip(0, SIDE_PX - 1)
    if warped.leaflets is not None:
        points[2:].reshape(-1, 2, 2)[: len(warped.leaflets)] = warped.leaflets
    # The base and apex of needles are seldom labelled reliably, so give them at least a small weight.
    base, apex = np.maximum(sprite.label_weights, 0.2 * bool({"needle", "scale"} & set(sprite.types)))
    weights = np.array([base, apex, warped.leaflets is not None, 1]) * (not is_several and not sprite.is_shoot)
    return {
        "planes": np.round(127 * inputs).astype(np.int8),
        "maps": maps.transpose(2, 0, 1),
        "points": (points + 0.5) / CELL_PX - 0.5,
        "weights": weights.astype(np.float32),
        "not_one_leaf": np.array([is_several, sprite.is_shoot], np.float32),
        "types": np.array([term in sprite.types and not is_several for term in LeafType], np.float32),
    }


def _roughen(inside: Floats, rng: np.random.Generator) -> Floats:
    """Sometimes degrade the mask's edge, as low resolution or segmentation in a crowded image does."""
    if rng.random() < 0.25:
        soft = cv2.GaussianBlur(inside, (0, 0), rng.uniform(0.6, 1.5))
        wobble = rng.uniform(0, 0.12) * noise(rng, inside.shape, rng.uniform(2, 6))
        rough = ((soft + wobble * (soft > 0.05) - rng.uniform(0.3, 0.5)) * 3 + 0.5).clip(0, 1) * (soft > 0.05)
        return np.asarray(rough, np.float32)
    return inside


def _overlap_pair(one: Sprite, other: Sprite, rng: np.random.Generator) -> Sprite:
    """Two overlapping leaves as one sprite."""
    shape, sprites = (640, 640), []
    for sprite in (one, other):
        x, y = direction(rng.uniform(0, 7))
        linear = np.array([[x, -y], [y, x]])
        sprites.append(sprite.warp(np.column_stack([linear, 320 - linear @ sprite.midvein[16]]), shape))
    one, other = sprites
    step, overlap, below = direction(rng.uniform(0, 7)) * 5, rng.uniform(0.01, 0.3), one.tissue[::4, ::4] > 127
    for distance in range(55, 0, -3):
        shift = np.column_stack([np.eye(2), step * distance / 4])
        above = cv2.warpAffine(other.tissue[::4, ::4].copy(), shift, below.shape) > 127
        if (above & below).sum() > overlap * min(above.sum(), below.sum()):
            break
    other = other.warp(np.column_stack([np.eye(2), step * distance]), shape)
    colour = blend(one.colour, other.colour, other.tissue / np.float32(255))
    return replace(one, colour=colour, parts=np.maximum(one.parts, other.parts))
