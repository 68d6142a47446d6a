"""Build shoots: twigs with several leaves, and whole plants with roots, as on herbarium sheets."""

from collections.abc import Iterator

import cv2
import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import extent
from scripts.networks.compound import paste_blade
from scripts.networks.deform import distort, with_new_petiole
from scripts.networks.noise import direction, fixed_point, hsv, log_uniform, pick, solid_image
from scripts.networks.sprite import MIDVEIN_STEPS, Sprite

_STEM_POINTS = 24


def leafy_shoot(leaf: Sprite, rng: np.random.Generator, size_px: float) -> Sprite:
    """Stems that bear copies of `leaf`. Unlike leaflets, those have petioles, and vary in size, angle and spacing."""
    is_whole_plant = rng.random() < 0.5
    stems = list(_stems(rng, is_whole_plant))
    leaf_length = log_uniform(rng, 0.08, 0.25) if is_whole_plant else log_uniform(rng, 0.25, 0.8)
    stalks = [stalk for stem in stems for stalk in _leaf_axes(stem, leaf_length, rng)]
    roots = list(_roots(rng)) if is_whole_plant and rng.random() < 0.8 else []
    reached = np.vstack([*stems, *stalks, *roots])
    zoom = size_px / extent(reached)
    margin = 0.7 * leaf_length * zoom + 4
    low = reached.min(axis=0) * zoom - margin
    shape = tuple((reached.max(axis=0) * zoom - low + margin).astype(int)[::-1])

    bark = hsv(rng.uniform(10, 45), rng.uniform(0.2, 0.7), rng.uniform(0.15, 0.6))
    green = np.array(cv2.mean(leaf.colour, leaf.tissue)[:3])
    colour, tissue = solid_image(shape, pick(rng, [bark, green], [3, 1])), np.zeros(shape, np.uint8)
    thickness = max(1, round(size_px * log_uniform(rng, 0.003, 0.008 if is_whole_plant else 0.02)))
    for lines, width in ((stems, thickness), (roots, 1), ([stalk[:2] for stalk in stalks], max(1, thickness // 2))):
        cv2.polylines(tissue, [fixed_point(line * zoom - low) for line in lines], False, 255, width, cv2.LINE_AA, 4)
    blade = distort(with_new_petiole(leaf, rng), rng, max(leaf_length * zoom, 24))
    for _, base, tip in stalks:
        paste_blade(blade, np.array([base, tip]) * zoom - low, rng.uniform(0.55, 1.15), colour, tissue, rng, True)
    midvein = np.outer(MIDVEIN_STEPS, stems[0][-1]) * zoom - low
    parts = np.dstack([tissue, 0 * tissue, tissue])
    return Sprite(colour, parts, midvein, (), (0.0, 0.0), has_texture=leaf.has_texture, is_shoot=True)


def _wandering(start: Points, heading: float, length: float, wobble: float, rng: np.random.Generator) -> Points:
    headings = heading + np.cumsum(rng.normal(0, wobble, _STEM_POINTS - 1))
    return np.vstack([start, start + np.cumsum(direction(headings).T, axis=0) * length / _STEM_POINTS])


def _stems(rng: np.random.Generator, is_whole_plant: bool) -> Iterator[Points]:
    wobble = rng.uniform(0.02, 0.12)
    yield (main := _wandering(np.zeros(2), 0, 1, wobble, rng))
    for _ in range(rng.integers(5) if is_whole_plant else pick(rng, [0, 1, 2], [4, 1, 1])):
        start = main[rng.integers(1 if is_whole_plant and rng.random() < 0.5 else 16)]
        yield _wandering(start, pick(rng, [1, -1]) * rng.uniform(0.2, 0.9), rng.uniform(0.3, 0.9), wobble, rng)


def _leaf_axes(stem: Points, leaf_length: float, rng: np.random.Generator) -> Iterator[Points]:
    """For each leaf: its node, and the base and apex of its blade."""
    petiole, is_opposite = log_uniform(rng, 0.08, 0.9), rng.random() < 0.25
    nodes = int(np.clip(extent(stem) / leaf_length * rng.uniform(0.6, 2.2) / (1 + is_opposite), 3, 9))
    bare = rng.uniform(0.1, 0.55)
    places = np.linspace(1, bare, nodes) + np.r_[0, rng.normal(0, 0.25 * (1 - bare) / nodes, nodes - 1)]
    for rank, place in enumerate(places):
        at = int(np.clip(place * (_STEM_POINTS - 1), 1, _STEM_POINTS - 1))
        along = np.arctan2(*(stem[at] - stem[at - 1])[::-1])
        for side in (1, -1) if is_opposite else (pick(rng, [1, -1], [5, 1]) * (-1) ** rank,):
            heading = along + side * rng.uniform(0.1 if rank == 0 else 0.4, 1.3)
            length = leaf_length * rng.uniform(0.5, 1.15)
            base = stem[at] + direction(heading) * length * petiole * rng.uniform(0.6, 1.2)
            yield np.array([stem[at], base, base + direction(heading + rng.normal(0, 0.45)) * length])


def _roots(rng: np.random.Generator) -> Iterator[Points]:
    yield (taproot := _wandering(np.zeros(2), np.pi + rng.normal(0, 0.7), rng.uniform(0.1, 0.45), 0.2, rng))
    for _ in range(int(log_uniform(rng, 2, 40))):
        start = taproot[rng.integers(_STEM_POINTS)]
        yield _wandering(start, np.pi + rng.normal(0, 0.9), log_uniform(rng, 0.04, 0.25), 0.3, rng)
