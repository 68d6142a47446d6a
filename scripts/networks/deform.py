"""Geometric augmentations of a leaf: warps, cuts, blunt tips and synthetic petioles."""

from dataclasses import replace

import cv2
import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import extent, norm, unit
from scripts.networks.noise import Bytes, apply_gain, blend, direction, fixed_point, log_uniform, pick
from scripts.networks.sprite import MIDVEIN_STEPS, PETIOLE, TISSUE, WHOLE, Sprite

_ALONG = np.concatenate([[-9], np.linspace(0, 1, 21), [10]])


def distort(
    sprite: Sprite,
    rng: np.random.Generator,
    size_px: float,
    strength: float = 1.0,
    closing: float = 1.0,
    widening: float = 1.0,
    wedge: float = 0.0,
    sweep: float = 0.0,
) -> Sprite:
    """Apply a random smooth warp. The result has its midvein along the x axis.

    `closing` above 1 rotates both sides back about the base, until basal lobes overlap. `widening` scales the width.
    `wedge`, from 0 to 1, narrows the blade toward its base. `sweep` shears the margin toward the apex, which hooks its
    teeth.
    """
    edge = sprite.to_leaf_frame(sprite.edge[::3])
    x = _ALONG.clip(0, 1)
    slide, taper, bend, swerve, skew, bias, stretch = strength * rng.normal(0, [0.2, 0.2, 0.02, 0.02, 0.05, 0.05, 0.13])
    if rng.random() < 0.25:
        bend *= np.clip(1.3 / (np.ptp(edge[:, 1]) + 1e-3), 1, 5)
    shifted = _ALONG + np.clip(slide, -0.7, 0.7) * x * (1 - x)
    widths, sag = widening * np.exp(stretch + taper * (x - 0.5)), 4 * x * (1 - x) * (bend + swerve * (2 * x - 1))

    widths *= 1 - wedge * (1 - x) ** 2.5

    def scale_angles(points: Points, factor: float) -> Points:
        if factor == 1:
            return points
        angle = (np.arctan2(points[..., 1], points[..., 0]) * factor).clip(-np.pi, np.pi)
        return np.asarray(np.stack([np.cos(angle), np.sin(angle)], axis=-1) * norm(points)[..., None])

    def forward(points: Points) -> Points:
        along, across = points.T
        across = across * np.interp(along, _ALONG, widths) * np.exp(bias * np.sign(across))
        along = np.interp(along, _ALONG, shifted) + skew * across + sweep * abs(across)
        along, across = scale_angles(np.column_stack([along, across]), closing).T
        return np.column_stack([along, across + np.interp(along, _ALONG, sag)])

    def backward(points: Points) -> Points:
        points[:, 1] -= np.interp(points[:, 0], _ALONG, sag)
        along, across = scale_angles(points, 1 / closing).T
        along = np.interp(along - skew * across - sweep * abs(across), shifted, _ALONG)
        return np.column_stack([along, across / np.interp(along, _ALONG, widths) / np.exp(bias * np.sign(across))])

    reached = np.vstack([forward(edge), [[0, 0], [1, 0]]])
    blade = reached[reached[:, 0] > -0.3]
    zoom = size_px / max(extent(blade), 0.6 * extent(reached))
    low = reached.min(axis=0) * zoom - 6
    width, height = (reached.max(axis=0) * zoom - low + 7).astype(int)
    # The warp is smooth except where the two sides meet, so it is computed on a coarse grid and interpolated.
    step = 2 if closing > 1 else 4
    columns, rows = width // step + 1, height // step + 1
    grid = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2) + 0.5) * step - 0.5
    coarse = sprite.from_leaf_frame(backward((grid + low) / zoom)).reshape(rows, columns, 2).astype(np.float32)
    source = cv2.resize(coarse, (step * columns, step * rows))
    if closing > 1:
        jumps = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) > 8 * sprite.length / zoom
        blocky = cv2.resize(coarse, source.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        source = np.where(jumps.repeat(step, 0).repeat(step, 1)[..., None], blocky, source)
    return sprite.map_points(
        lambda points: forward(sprite.to_leaf_frame(points)) * zoom - low,
        colour=cv2.remap(sprite.colour, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        parts=cv2.remap(sprite.parts, source, None, cv2.INTER_LINEAR),
    )


def _disc(sprite: Sprite, centre: Points, radius: float) -> Bytes:
    disc = np.zeros_like(sprite.tissue)
    return cv2.circle(disc, fixed_point(centre).tolist(), int(16 * radius), 255, -1, cv2.LINE_AA, 4) if radius else disc


def with_petiole_cut(sprite: Sprite, length: float) -> Sprite:
    """Shorten the petiole to `length`, relative to the blade's length."""
    kept = np.minimum(sprite.parts[..., PETIOLE], _disc(sprite, sprite.midvein[0], length * sprite.length))
    tissue = sprite.tissue - (sprite.parts[..., PETIOLE] - kept).clip(0, sprite.tissue)
    return replace(sprite, parts=np.dstack([tissue, kept, sprite.parts[..., WHOLE]]))


def with_new_petiole(sprite: Sprite, rng: np.random.Generator, angle_spread: float = 0.2) -> Sprite:
    """Replace the petiole with a synthetic one, which may pass over or under the blade."""
    sprite = with_petiole_cut(sprite, 0)
    length, width = log_uniform(rng, 0.03, 0.9) * sprite.length, log_uniform(rng, 0.008, 0.032) * sprite.length
    t = np.linspace(0, 1, 24)
    back = sprite.midvein[0] - sprite.midvein[4]
    angles = np.arctan2(back[1], back[0]) + rng.normal(0, angle_spread) + rng.normal(0, 0.45) * t
    path = sprite.midvein[0] - 3 * unit(back) + np.cumsum(direction(angles).T * (length + 3) / 23 * (t > 0)[:, None], 0)
    swelling = 1 + rng.uniform(0, 0.5) * np.exp(-t * length / width) + 1.2 * rng.random() ** 2 * t**8
    side = direction(angles + np.pi / 2).T * (width / 2 * swelling)[:, None]
    stalk = np.vstack([path + side, (path - side)[::-1]])
    left, top = np.maximum(3 - stalk.min(axis=0), 0).astype(int)
    right, bottom = np.maximum(stalk.max(axis=0) + 4 - sprite.tissue.shape[::-1], 0).astype(int)
    colour = cv2.copyMakeBorder(sprite.colour, top, bottom, left, right, cv2.BORDER_REPLICATE)
    parts: Bytes = cv2.copyMakeBorder(sprite.parts, top, bottom, left, right, cv2.BORDER_CONSTANT)
    stalk_mask = np.zeros(parts.shape[:2], np.uint8)
    cv2.fillPoly(stalk_mask, [fixed_point(np.add(stalk, [left, top]))], 255, cv2.LINE_AA, 4)
    tint = pick(rng, [(1, 1, 1), (1.5, 1.3, 1), (1.7, 0.7, 0.9), (2, 1.6, 1.6), (1.1, 0.6, 0.6)])
    values = np.array(cv2.mean(sprite.colour, (sprite.tissue > 200).view(np.uint8))[:3]) * tint
    alpha = cv2.dilate(stalk_mask, np.ones((3, 3))) / np.float32(255)
    colour = blend(colour, values, alpha if rng.random() < 0.5 else alpha * (parts[..., TISSUE] < 128))
    parts[..., PETIOLE] = cv2.subtract(stalk_mask, parts[..., TISSUE].copy())
    parts[..., TISSUE] += parts[..., PETIOLE]
    return sprite.map_points(lambda points: np.add(points, [left, top]), colour=colour, parts=parts)


def cut_across(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Keep one side of a straight cut, as with a leaf too large for the scanner, or a cut blade of grass."""
    axis = sprite.midvein[-1] - sprite.midvein[0]
    x, y = sprite.midvein[0] + rng.uniform(0.25, 0.65) * axis
    across, down = direction(np.arctan2(axis[1], axis[0]) + rng.normal(0, 0.12)) * pick(rng, [1, -1])
    rows, columns = np.ogrid[: len(sprite.tissue), : sprite.tissue.shape[1]]
    kept = apply_gain(sprite.parts, ((columns - x) * across + (rows - y) * down).clip(0, 1))
    return replace(sprite, parts=kept) if kept[..., TISSUE].sum() > 0.2 * sprite.tissue.sum() else sprite


def with_blunt_tip(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Round off the apex. Most training species have pointed leaves, but blunt and worn tips are common elsewhere."""
    radius = rng.uniform(0.03, 0.16) * sprite.length
    soft = cv2.stackBlur(np.pad(sprite.tissue, 20), (int(radius) | 1,) * 2)[20:-20, 20:-20] / np.float32(255)
    rows, columns = np.ogrid[: len(soft), : soft.shape[1]]
    x, y = sprite.midvein[-1]
    nearness = (1 - np.hypot(columns - x, rows - y) / (2.5 * radius)).clip(0)
    keep = ((soft - 1.2 * nearness) * radius / 2 + 1).clip(0, 1)
    return trim_midvein(replace(sprite, parts=apply_gain(sprite.parts, keep)))


def trim_midvein(sprite: Sprite) -> Sprite:
    """Shorten the midvein to the remaining tissue. If little remains, base and apex get zero weight in the loss."""
    dense = np.column_stack([np.interp(np.linspace(0, 1, 200), MIDVEIN_STEPS, values) for values in sprite.midvein.T])
    x, y = np.round(dense).astype(int).clip(0, np.array(sprite.tissue.shape[::-1]) - 1).T
    inside = np.flatnonzero(cv2.dilate(sprite.tissue, np.ones((3, 3)))[y, x] > 60)
    if len(inside) < 60:
        return replace(sprite, label_weights=(0.0, 0.0))
    return replace(sprite, midvein=dense[np.linspace(inside[0], inside[-1], len(MIDVEIN_STEPS)).astype(int)])
