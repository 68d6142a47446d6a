"""Leaves made of many copies of one blade: compound ones, and the combs and sprays that look like them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafkey.drawn.shapes import LeafForm
from leafkey.geometry.outline import extent
from scripts.networks.deform import distorted, with_petiole_cut
from scripts.networks.noise import blend, fixed, flat, heading, log_uniform, pick
from scripts.networks.sprite import GREEN, STATIONS, Sprite


@dataclass(frozen=True)
class Plan:
    """Lengths are shares of the longest leaflet's."""

    leaf_type: str
    places: list
    """Each leaflet's foot, bearing and length."""
    breadth: float
    rachis: float
    stalklet: float = 0.0
    wing: float = 0.0
    """The width of the blade that runs along the rachis."""
    is_counted: bool = True


def compound(leaflet, rng, size_px):
    """A trifoliate, palmate, pinnate or twice pinnate leaf."""
    make = pick(rng, [_trifoliate, _palmate, _pinnate, None], [2.5, 6, 4, 0.6])
    if make is None:
        leaflet = assembled(leaflet, _pinnate(rng), rng, 0.6 * size_px)
        plan = replace(_pinnate(rng, 6, rng.uniform(0.3, 0.55)), is_counted=False)
    else:
        plan = make(rng)
    return assembled(leaflet, replace(plan, stalklet=rng.uniform(0, 0.13) * (rng.random() < 0.5)), rng, size_px)


def comb(rng):
    """A simple leaf that is cut nearly to its midvein: the form of its lobes, and its plan."""
    plan, taper = _pinnate(rng, 16, rng.uniform(0.15, 0.33), 4), rng.uniform(0.3, 0.75)
    places = [
        (foot, bearing, length * (1 - taper * (foot[0] / plan.rachis) ** 2)) for foot, bearing, length in plan.places
    ]
    form = LeafForm(width=0.25, widest_at=0.12, base_angle=175, apex_angle=rng.uniform(25, 140), petiole=0)
    return form, Plan("simple", places, plan.breadth, plan.rachis, wing=rng.uniform(0.1, 0.3), is_counted=False)


def spray(rng):
    """A conifer's twig, with its needles in two ranks."""
    plan = _pinnate(rng, 30, log_uniform(rng, 0.06, 0.14), 10)
    form = LeafForm(width=0.12, widest_at=0.4, base_angle=90, apex_angle=rng.uniform(40, 120), petiole=0)
    return form, replace(plan, leaf_type="needle", is_counted=False)


def assembled(leaflet, plan, rng, size_px):
    places = plan.places
    tips = np.array([foot + length * heading(bearing) for foot, bearing, length in places])
    reached = np.vstack([tips, [[0, 0]]])
    zoom = size_px / extent(reached)
    longest = max(length for *_, length in places) * zoom
    margin = 0.6 * plan.breadth * longest + 6
    low = reached.min(axis=0) * zoom - margin
    shape = tuple((reached.max(axis=0) * zoom - low + margin).astype(int)[::-1])
    own_breadth = np.ptp(leaflet.framed(leaflet.edge)[:, 1]) + 1e-3
    leaflet = distorted(with_petiole_cut(leaflet, 0), rng, max(longest, 30), widening=plan.breadth / own_breadth)
    shade = 1 if plan.wing else rng.uniform(0.8, 1.5)
    colour = flat(
        shape, np.array(cv2.mean(leaflet.colour, leaflet.tissue)[:3]) * shade if leaflet.is_painted else GREEN
    )
    tissue, thickness = np.zeros(shape, np.uint8), int(rng.integers(1, 3))
    share = plan.stalklet + (0.15 if leaflet.leaflets is None else 0.8)
    stalks = [([foot, foot + share * length * heading(bearing)], thickness) for foot, bearing, length in places]
    for line, width in (*stalks, ([[0, 0], [plan.rachis, 0]], thickness + round(plan.wing * zoom))):
        cv2.polylines(tissue, [fixed(np.array(line) * zoom - low)], False, 255, width, cv2.LINE_AA, 4)
    is_reversed, leaflets = plan.rachis < 0.4 and rng.random() < 0.15, []
    for number in rng.permutation(len(places)):
        foot, bearing, length = places[number]
        ends = (foot + np.outer([plan.stalklet, 1], length * heading(bearing))) * zoom - low
        start, axis = (ends[1], ends[0] - ends[1]) if is_reversed else (ends[0], ends[1] - ends[0])
        across = axis[::-1] * [-1, 1] * pick(rng, [1, -1]) * rng.uniform(0.85, 1.15)
        linear = np.column_stack([axis, across]) / leaflet.length
        reach = 0.75 * plan.breadth * length * zoom + 3
        left, top = (ends.min(axis=0) - reach).clip(0).astype(int)
        box = np.s_[top : int(ends[:, 1].max() + reach), left : int(ends[:, 0].max() + reach)]
        offset = start - linear @ leaflet.midvein[0] - [left, top]
        one = leaflet.placed(np.column_stack([linear, offset]), tissue[box].shape)
        is_apart = leaflet.is_painted and not plan.wing
        shaded = cv2.convertScaleAbs(one.colour, alpha=rng.uniform(0.88, 1.12) if is_apart else 1)
        colour[box] = blend(colour[box], shaded, one.tissue / np.float32(255))
        tissue[box] = np.maximum(tissue[box], one.tissue)
        leaflets.append([ends.mean(axis=0), ends[1]])
    has_terminal = abs(places[0][1]) < 0.3
    return Sprite(
        colour,
        np.dstack([tissue, 0 * tissue, tissue]),
        np.outer(STATIONS, tips[0] if has_terminal else [tips[:, 0].max(), 0]) * zoom - low,
        ("trifoliate" if len(places) == 3 else plan.leaf_type,),
        (1.0, 1.0 if has_terminal else 0.3),
        np.array(leaflets) if plan.is_counted else None,
        leaflet.is_painted,
    )


def _fan(rng, pairs, spacing, least, rachis):
    fall, places = rng.uniform(1, 2), [(np.array([rachis, 0]), rng.normal(0, 0.05), 1.0)]
    crowding = rng.uniform(1, 1.35)
    for rank in range(1, pairs + 1):
        for side in (1, -1):
            length = (1 - (1 - least) * (rank / pairs) ** fall) * rng.uniform(0.88, 1.08)
            # The large leaflets often crowd forward, and leave the small ones pointing back.
            places.append(
                (np.zeros(2), side * spacing * (pairs * (rank / pairs) ** crowding + rng.normal(0, 0.1)), length)
            )
    return places


def _trifoliate(rng):
    spacing, rachis = rng.uniform(0.6, 1.6), rng.uniform(0, 0.35) * (rng.random() < 0.5)
    places = _fan(rng, 1, spacing, rng.uniform(0.5, 0.95), rachis)
    return Plan("trifoliate", places, min(spacing * rng.uniform(0.2, 0.8), 0.85), rachis)


def _palmate(rng):
    pairs = pick(rng, [2, 3, 4, 5], [3, 4, 4, 1])
    spacing = min(rng.uniform(0.55, 1.15), rng.uniform(1.7, 3.0) / pairs)
    places = _fan(rng, pairs, spacing, log_uniform(rng, 0.13, 0.65), 0)
    return Plan(
        "palmately_compound", places if rng.random() < 0.88 else places[:-1], spacing * rng.uniform(0.14, 0.55), 0
    )


def _pinnate(rng, most_pairs=13, breadth=None, least_pairs=2):
    pairs, bearing = int(log_uniform(rng, least_pairs, most_pairs)), rng.uniform(0.7, 1.5)
    breadth = breadth or log_uniform(rng, 0.18, 0.6)
    pitch, least = breadth / np.sin(bearing) * rng.uniform(0.8, 2), rng.uniform(0.45, 1)
    stagger = pitch * pick(rng, [0, 0, 0.5 * rng.random()])
    rachis = (pairs - 1) * pitch + stagger
    places = [
        (
            np.array([rank * pitch + stagger * (side > 0), 0]),
            side * (bearing * (1.1 - 0.3 * rank / pairs) + rng.normal(0, 0.09)),
            min(1, least + rank / pairs) * rng.uniform(0.9, 1.08),
        )
        for rank in range(pairs)
        for side in (1, -1)
        if pairs < 4 or rng.random() < 0.97
    ]
    if rng.random() < 0.8:
        rachis += rng.uniform(0, 0.6) * pitch
        places.insert(0, (np.array([rachis, 0]), rng.normal(0, 0.08), rng.uniform(0.9, 1.25)))
    return Plan("pinnately_compound", places, breadth, rachis)
