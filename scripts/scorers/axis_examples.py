"""Endless examples for the axis network, from leaves whose petiole shows where their base is.

Each is shown with its petiole cut short or gone, distorted, and often spoilt as a leaf on the tree is.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.geometry.outline import extent, nearest, norm, project, resample, smooth, solidity
from leafkey.geometry.raster import cover, fill
from leafkey.naming.descriptors.portrait import portrait, upright
from leafkey.reading.axis import find_apex
from leafkey.reading.axis_map import CELL_PX, SIDE_PX, framing, planes

POINTS = 384
SHAPE, CELLS = (SIDE_PX, SIDE_PX), (SIDE_PX // CELL_PX,) * 2
CELL_CENTRES = (np.stack(np.meshgrid(*map(np.arange, CELLS)), axis=-1) + 0.5) * CELL_PX - 0.5


@dataclass(frozen=True)
class Taught:
    """A blade that starts at its base, in the pixels of its portrait if it has one."""

    blade: np.ndarray
    apex: int
    stalk: np.ndarray
    holes: tuple = ()
    portrait: np.ndarray | None = None

    @classmethod
    def real(cls, reading):
        """None if the petiole is doubtful, or the leaf is tiny or a needle."""
        leaf, petiole = reading.leaf, reading.leaf.petiole
        if not petiole or petiole.length < max(1.5 * petiole.width, 0.025 * leaf.size, 5 * leaf.pixel):
            return None
        if leaf.size < 55 * leaf.pixel or np.ptp(leaf.framed[:, 1]) < 0.1:
            return None
        blade = resample(leaf.blade, POINTS)
        holes = leaf.gaps if solidity(blade) < 0.85 else ()
        return cls(
            project(blade, upright(leaf)),
            nearest(blade, leaf.apex),
            project(resample(petiole.outline, 96), upright(leaf)),
            tuple(project(hole, upright(leaf)) for hole in holes),
            portrait(reading),
        )

    @classmethod
    def drawn(cls, blade):
        blade = resample(blade, POINTS)
        return cls(blade * 200 / extent(blade), find_apex(blade), np.zeros((0, 2)))


def example(leaf, neighbour, rng):
    """The network's input, the cells on the outline, and for base and apex each cell's share of the truth."""
    blade = smooth(leaf.blade, rng.uniform(0.3, 1.3) ** 2)
    if rng.random() < 0.3:
        # Most of these trees have pointed leaves, but blunt and worn tips are common elsewhere.
        near_tip = np.exp(-(((np.arange(POINTS) - leaf.apex) / 55) ** 4))[:, None]
        blade = blade + near_tip * (smooth(blade, rng.uniform(3, 26)) - blade)
    stalk = leaf.stalk[norm(leaf.stalk - blade[0]) < rng.choice([0, 0, 12, 45]) * rng.random()]
    distortion = _distortion(blade, leaf.apex, rng)
    frame = framing(cv2.perspectiveTransform(np.vstack([blade, stalk])[None], distortion)[0])
    jitter = cv2.getRotationMatrix2D((SIDE_PX / 2,) * 2, rng.normal(0, 4), rng.uniform(0.94, 1.04))
    jitter[:, 2] += rng.normal(0, 1.5, 2)
    flips = rng.choice([-1, 1], 2)
    frame = jitter * flips[:, None] @ np.vstack([frame, [0, 0, 1]])
    frame[:, 2] += (flips < 0) * (SIDE_PX - 1)

    def placed(points):
        return project(cv2.perspectiveTransform(points[None], distortion)[0], frame)

    parts = [placed(part) for part in (blade, stalk) if len(part) > 2]
    inside = cover(parts, SHAPE, [placed(hole) for hole in leaf.holes], fineness=3)
    picture = None
    if leaf.portrait is not None and rng.random() < 0.72:
        picture = _photographed(leaf.portrait, np.vstack([frame, [0, 0, 1]]) @ distortion, rng)
    seen = planes(inside, picture)
    if picture is not None and rng.random() < 0.45:
        seen = _spoilt(seen, neighbour, rng)
    seen[1] *= rng.choice([-1, 1]) * rng.uniform(0.7, 1.2)
    edge = cv2.morphologyEx((seen[0] > 0.3).view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    on_outline = cv2.resize(edge.astype(np.float32), CELLS, interpolation=cv2.INTER_AREA) > 0
    gaps = norm(CELL_CENTRES - parts[0][[0, leaf.apex], None, None]) + 1e3 * ~on_outline
    truth = np.exp(-((gaps**2 - gaps.min(axis=(1, 2), keepdims=True) ** 2) / (2 * 3.0**2)))
    return seen, on_outline, (truth / truth.sum(axis=(1, 2), keepdims=True)).astype(np.float32)


def _distortion(blade, apex, rng):
    """A perspective map: the leaf made narrower or wider, sheared, and with its widest part moved."""
    along = (blade[apex] - blade[0]) / max(norm(blade[apex] - blade[0]), 1)
    axes = np.array([[-along[1], along[0]], along]) / extent(blade)
    centred = np.vstack([np.column_stack([axes, -axes @ blade.mean(axis=0)]), [0, 0, 1]])
    tilt = rng.normal([0, -0.04], [0.15, 0.22]).clip(-0.55, 0.55)
    return np.array([[np.exp(rng.normal(-0.03, 0.18)), 0, 0], [rng.normal(0, 0.1), 1, 0], [*tilt, 1]]) @ centred


def _photographed(portrait, transform, rng):
    blurred = cv2.GaussianBlur(portrait, (0, 0), rng.choice([0.6, 0.8, 1.8]))
    picture = cv2.warpPerspective(blurred, transform, SHAPE, borderValue=(255,) * 3)
    blotches = sum(
        cv2.resize(rng.normal(0, 0.09 * rng.random() ** 3, (cells, cells)).astype(np.float32), SHAPE)
        for cells in (12, 35, 90)
    )
    return picture * np.exp(blotches)[..., None]


def _spoilt(seen, neighbour, rng):
    """With its notches closed, cut by the frame, overlapped by a neighbour, or merged with one."""
    if rng.random() < 0.4:
        seen[0] = cv2.morphologyEx(seen[0], cv2.MORPH_CLOSE, np.ones((rng.integers(2, 9),) * 2, np.uint8))
    for _ in range(rng.integers(1, 3)):
        heading, kind = rng.uniform(0, 2 * np.pi), rng.random()
        out, along = np.array([[np.cos(heading), np.sin(heading)], [-np.sin(heading), np.cos(heading)]])
        rim = SIDE_PX / 2 + out * rng.uniform(30, 50)
        if kind < 0.4:
            seen *= ~fill([rim + np.array([along, along + out, out - along, -along]) * SIDE_PX], SHAPE)
            continue
        shape = (neighbour.blade - neighbour.blade.mean(axis=0)) @ np.array([out, along]) * rng.uniform(0.08, 0.28)
        other = fill([rim + shape], SHAPE)
        if kind < 0.65:
            seen *= ~other
        elif (seen[0, other] > 0.5).any():
            added = other & (seen[0] < 0.5)
            seen[1, added] = np.roll(seen[1], np.round(rim - SIDE_PX / 2).astype(int)[::-1], (0, 1)).T[added]
            seen[0, added] = 1
    return seen
