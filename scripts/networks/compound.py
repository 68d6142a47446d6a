"""Build leaves from copies of one blade: compound leaves, and the pinnatisect leaves and shoots that resemble them."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import cv2
import numpy as np

from leafkey.arrays import Pixels, Points
from leafkey.drawn.shapes import LeafForm
from leafkey.geometry.outline import extent
from scripts.networks.deform import distort, with_petiole_cut
from scripts.networks.noise import Bytes, apply_gain, blend, direction, fixed_point, log_uniform, pick, solid_image
from scripts.networks.sprite import GREEN, MIDVEIN_STEPS, Sprite

Placement: TypeAlias = tuple[Points, float, float]
"""A leaflet's point of attachment, its angle in radians, and its length."""


@dataclass(frozen=True)
class Arrangement:
    """Where the leaflets go. Lengths are relative to the longest leaflet."""

    leaf_type: str
    placements: list[Placement]
    breadth: float
    rachis: float
    stalklet: float = 0.0
    wing: float = 0.0
    """The width of the blade that runs along the rachis."""
    has_leaflet_labels: bool = True


def compound_leaf(leaflet: Sprite, rng: np.random.Generator, size_px: float) -> Sprite:
    """A trifoliate, palmate or pinnate leaf."""
    arrangement = pick(rng, [_trifoliate, _palmate, _pinnate], [2.5, 5.5, 5])(rng)
    return assemble(leaflet, replace(arrangement, stalklet=rng.uniform(0, 0.13) * (rng.random() < 0.5)), rng, size_px)


def leaf_with_lobed_leaflets(leaflet: Sprite, rng: np.random.Generator, size_px: float) -> Sprite:
    """A few broad, uneven leaflets on stalks, as in tomato, box elder and poison ivy."""
    if rng.random() < 0.4:
        arrangement = replace(_trifoliate(rng), breadth=rng.uniform(0.45, 0.8))
    else:
        arrangement = _pinnate(rng, 4.5, rng.uniform(0.45, 0.8), 1)
    placements = [
        (origin, angle + rng.normal(0, 0.12), length * (1.15 if abs(angle) < 0.3 else rng.uniform(0.5, 1)))
        for origin, angle, length in arrangement.placements
    ]
    return assemble(leaflet, replace(arrangement, placements=placements, stalklet=rng.uniform(0, 0.3)), rng, size_px)


def lyrate_leaf(leaflet: Sprite, rng: np.random.Generator, size_px: float) -> Sprite:
    """A large terminal leaflet, and much smaller ones far apart on the rachis, as in avens and young tomato plants."""
    pairs, pitch, length = pick(rng, [1, 2, 3], [4, 3, 1]), rng.uniform(0.25, 0.6), rng.uniform(0.3, 0.75)
    rachis = pairs * pitch
    placements: list[Placement] = [(np.array([rachis, 0]), rng.normal(0, 0.1), 1.0)]
    for rank in range(pairs):
        for side in (1, -1) if rank == 0 or rng.random() < 0.7 else (pick(rng, [1, -1]),):
            origin = np.array([max(rachis - (rank + 1 + rng.normal(0, 0.08)) * pitch, 0), 0])
            placements.append((origin, side * rng.uniform(0.9, 1.8), length * 0.7**rank * rng.uniform(0.8, 1.15)))
    arrangement = Arrangement("pinnately_compound", placements, rng.uniform(0.4, 0.75), rachis, rng.uniform(0.05, 0.35))
    return assemble(leaflet, arrangement, rng, size_px)


def feathery_leaf(leaflet: Sprite, rng: np.random.Generator, size_px: float) -> Sprite:
    """A twice pinnate leaf whose tiny leaflets are so close that each pinna is a strip, as in acacias and mimosas."""
    pinna = _pinnate(rng, 26, rng.uniform(0.25, 0.4), 12, (0.7, 1.15))
    whole = _pinnate(rng, 12, log_uniform(rng, 0.09, 0.22), 4, (0.9, 1.7))
    sweep = rng.uniform(0.6, 1)
    swept = [(origin / sweep, angle * sweep, length) for origin, angle, length in whole.placements]
    whole = replace(whole, placements=swept, rachis=whole.rachis / sweep, has_leaflet_labels=False)
    return assemble(assemble(leaflet, pinna, rng, 0.6 * size_px), whole, rng, size_px)


def twice_divided_leaf(leaflet: Sprite, rng: np.random.Generator, size_px: float) -> Sprite:
    """A twice pinnate leaf, or the frond of a fern, which narrows toward its tip."""
    is_frond = rng.random() < 0.5
    pinna = _pinnate(rng, 16, rng.uniform(0.25, 0.55), 4, pick(rng, [(0.7, 1.2), (0.8, 2)], [2, 1]))
    whole = _pinnate(rng, 16 if is_frond else 11, log_uniform(rng, 0.14, 0.45), 5 if is_frond else 3)
    if is_frond:
        pinna = replace(_tapered(pinna, rng.uniform(0.4, 0.8)), wing=rng.uniform(0, 0.7))
        whole = _tapered(whole, rng.uniform(0.6, 0.9), is_triangular=rng.random() < 0.7)
    return assemble(
        assemble(leaflet, pinna, rng, 0.5 * size_px), replace(whole, has_leaflet_labels=False), rng, size_px
    )


def _tapered(arrangement: Arrangement, taper: float, is_triangular: bool = False) -> Arrangement:
    """With the leaflets at the tip shorter by this share."""
    placements = [
        (origin, angle, (1 if is_triangular else length) * (1 - taper * (origin[0] / arrangement.rachis) ** 1.6))
        for origin, angle, length in arrangement.placements
    ]
    return replace(arrangement, placements=placements)


def pinnatisect_leaf(rng: np.random.Generator) -> tuple[LeafForm, Arrangement]:
    """A simple leaf divided almost to its midvein: the form of its lobes, and their arrangement."""
    arrangement = _tapered(_pinnate(rng, 16, rng.uniform(0.15, 0.33), 4), rng.uniform(0.3, 0.75))
    form = LeafForm(width=0.25, widest_at=0.12, base_angle=175, apex_angle=rng.uniform(25, 140), petiole=0)
    return form, replace(arrangement, leaf_type="simple", wing=rng.uniform(0.1, 0.3), has_leaflet_labels=False)


def needle_shoot(rng: np.random.Generator) -> tuple[LeafForm, Arrangement]:
    """A conifer shoot with needles in two ranks: the form of a needle, and their arrangement."""
    arrangement = _pinnate(rng, 30, log_uniform(rng, 0.06, 0.14), 10)
    form = LeafForm(width=0.12, widest_at=0.4, base_angle=90, apex_angle=rng.uniform(40, 120), petiole=0)
    return form, replace(arrangement, leaf_type="needle", has_leaflet_labels=False)


def assemble(leaflet: Sprite, arrangement: Arrangement, rng: np.random.Generator, size_px: float) -> Sprite:
    """Paste copies of `leaflet` along a rachis."""
    placements = arrangement.placements
    tips = np.array([origin + length * direction(angle) for origin, angle, length in placements])
    reached = np.vstack([tips, [[0, 0]]])
    zoom = size_px / extent(reached)
    longest = max(length for *_, length in placements) * zoom
    margin = 0.6 * arrangement.breadth * longest + 6
    low = reached.min(axis=0) * zoom - margin
    shape = tuple((reached.max(axis=0) * zoom - low + margin).astype(int)[::-1])
    leaflet_breadth = np.ptp(leaflet.to_leaf_frame(leaflet.edge)[:, 1]) + 1e-3
    leaflet = distort(
        with_petiole_cut(leaflet, 0), rng, max(longest, 30), widening=arrangement.breadth / leaflet_breadth
    )
    brightness = 1 if arrangement.wing else rng.uniform(0.8, 1.5)
    colour = solid_image(
        shape, np.array(cv2.mean(leaflet.colour, leaflet.tissue)[:3]) * brightness if leaflet.has_texture else GREEN
    )
    tissue, thickness = np.zeros(shape, np.uint8), int(rng.integers(1, 3))
    share = arrangement.stalklet + (0.15 if leaflet.leaflets is None else 0.8)
    stalks = [([origin, origin + share * length * direction(angle)], thickness) for origin, angle, length in placements]
    for line, width in (*stalks, ([[0, 0], [arrangement.rachis, 0]], thickness + round(arrangement.wing * zoom))):
        cv2.polylines(tissue, [fixed_point(np.array(line) * zoom - low)], False, 255, width, cv2.LINE_AA, 4)
    is_reversed, leaflets = arrangement.rachis < 0.4 and rng.random() < 0.15, []
    for number in rng.permutation(len(placements)):
        origin, angle, length = placements[number]
        ends = (origin + np.outer([arrangement.stalklet, 1], length * direction(angle))) * zoom - low
        is_apart = leaflet.has_texture and not arrangement.wing
        paste_blade(
            leaflet, ends[::-1] if is_reversed else ends, rng.uniform(0.85, 1.15), colour, tissue, rng, is_apart
        )
        leaflets.append([ends.mean(axis=0), ends[1]])
    has_terminal = abs(placements[0][1]) < 0.3
    return Sprite(
        colour,
        np.dstack([tissue, 0 * tissue, tissue]),
        np.outer(MIDVEIN_STEPS, tips[0] if has_terminal else [tips[:, 0].max(), 0]) * zoom - low,
        ("trifoliate" if len(placements) == 3 else arrangement.leaf_type,),
        (1.0, 1.0 if has_terminal else 0.3),
        np.array(leaflets) if arrangement.has_leaflet_labels else None,
        leaflet.has_texture,
    )


def paste_blade(
    blade: Sprite,
    ends: Points,
    widening: float,
    colour: Pixels,
    tissue: Bytes,
    rng: np.random.Generator,
    is_shaded: bool,
) -> None:
    """Paste a blade that lies along the x axis into `colour` and `tissue`, with its base and apex at `ends`."""
    axis = ends[1] - ends[0]
    linear = np.column_stack([axis, axis[::-1] * [-1, 1] * pick(rng, [1, -1]) * widening]) / blade.length
    offset = ends[0] - linear @ blade.midvein[0]
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * blade.tissue.shape[::-1] @ linear.T + offset
    low, high = (end(corners, axis=0).clip(0, tissue.shape[::-1]).astype(int) for end in (np.min, np.max))
    if (high - low).min() < 2:
        return
    box = np.s_[low[1] : high[1], low[0] : high[0]]
    one = blade.warp(np.column_stack([linear, offset - low]), tissue[box].shape)
    alpha, above = one.tissue / np.float32(255), one.colour
    if is_shaded:
        # The faint shadow that one blade casts on the next is often all that shows where they overlap.
        colour[box] = apply_gain(colour[box], 1 - 0.5 * rng.random() * cv2.blur(alpha, (5, 5)))
        above = cv2.convertScaleAbs(above, alpha=rng.uniform(0.88, 1.12))
    colour[box] = blend(colour[box], above, alpha)
    tissue[box] = np.maximum(tissue[box], one.tissue)


def _fan(rng: np.random.Generator, pairs: int, spacing: float, min_length: float, rachis: float) -> list[Placement]:
    fall, placements = rng.uniform(1, 2), [(np.array([rachis, 0]), rng.normal(0, 0.05), 1.0)]
    crowding = rng.uniform(1, 1.35)
    for rank in range(1, pairs + 1):
        for side in (1, -1):
            length = (1 - (1 - min_length) * (rank / pairs) ** fall) * rng.uniform(0.88, 1.08)
            # The large leaflets often crowd forward, and leave the small ones pointing back.
            placements.append(
                (np.zeros(2), side * spacing * (pairs * (rank / pairs) ** crowding + rng.normal(0, 0.1)), length)
            )
    return placements


def _trifoliate(rng: np.random.Generator) -> Arrangement:
    spacing, rachis = rng.uniform(0.6, 1.6), rng.uniform(0, 0.35) * (rng.random() < 0.5)
    placements = _fan(rng, 1, spacing, rng.uniform(0.5, 0.95), rachis)
    return Arrangement("trifoliate", placements, min(spacing * rng.uniform(0.2, 0.8), 0.85), rachis)


def _palmate(rng: np.random.Generator) -> Arrangement:
    pairs = pick(rng, [2, 3, 4, 5], [3, 4, 4, 1])
    spacing = min(rng.uniform(0.55, 1.15), rng.uniform(1.7, 3.0) / pairs)
    placements = _fan(rng, pairs, spacing, log_uniform(rng, 0.13, 0.65), 0)
    return Arrangement(
        "palmately_compound",
        placements if rng.random() < 0.88 else placements[:-1],
        spacing * pick(rng, [rng.uniform(0.14, 0.55), rng.uniform(0.45, 0.75)], [3, 1]),
        0,
    )


def _pinnate(
    rng: np.random.Generator,
    max_pairs: float = 13,
    breadth: float | None = None,
    min_pairs: int = 2,
    spacing: tuple[float, float] = (0.7, 2),
) -> Arrangement:
    """`spacing` is the range of the distance between neighbouring leaflets, in leaflet widths."""
    pairs, angle = int(log_uniform(rng, min_pairs, max_pairs)), rng.uniform(0.7, 1.5)
    breadth = breadth or log_uniform(rng, 0.18, 0.6)
    pitch, min_length = breadth / np.sin(angle) * rng.uniform(*spacing), rng.uniform(0.4, 1)
    stagger = pitch * pick(rng, [0, 0, 0.5 * rng.random()])
    rachis = (pairs - 1) * pitch + stagger
    placements = [
        (
            np.array([rank * pitch + stagger * (side > 0), 0]),
            side * (angle * (1.1 - 0.3 * rank / pairs) + rng.normal(0, 0.09)),
            min(1, min_length + rank / pairs) * rng.uniform(0.9, 1.08),
        )
        for rank in range(pairs)
        for side in (1, -1)
        if pairs < 4 or rng.random() < 0.97
    ]
    if pairs < 2 or rng.random() < 0.8:
        rachis += rng.uniform(0, 0.6) * pitch
        placements.insert(0, (np.array([rachis, 0]), rng.normal(0, 0.08), rng.uniform(0.9, 1.35)))
    return Arrangement("pinnately_compound", placements, breadth, rachis)
