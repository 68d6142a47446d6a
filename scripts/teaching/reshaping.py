"""New leaves from old: stretched, bent, closed at the base, given another petiole, or joined as leaflets."""

from dataclasses import replace

import cv2
import numpy as np

from leafkey.geometry.outline import extent, norm, unit
from scripts.teaching.noise import blend, fixed, flat, heading, lit, log_uniform, pick
from scripts.teaching.sprite import GREEN, PETIOLE, STATIONS, TISSUE, WHOLE, Sprite

_ALONG = np.concatenate([[-9], np.linspace(0, 1, 21), [10]])


def distorted(sprite, rng, size_px, strength=1.0, closing=1.0, widening=1.0):
    """Upright along x. `closing` above 1 swings both sides back about the base, until basal lobes overlap."""
    edge = sprite.framed(sprite.edge[::3])
    x = _ALONG.clip(0, 1)
    slide, taper, bend, swerve, skew, bias, stretch = strength * rng.normal(0, [0.2, 0.2, 0.02, 0.02, 0.05, 0.05, 0.13])
    if rng.random() < 0.25:
        bend *= np.clip(1.3 / (np.ptp(edge[:, 1]) + 1e-3), 1, 5)
    moved = _ALONG + np.clip(slide, -0.7, 0.7) * x * (1 - x)
    widths, sag = widening * np.exp(stretch + taper * (x - 0.5)), 4 * x * (1 - x) * (bend + swerve * (2 * x - 1))

    def fanned(points, factor):
        if factor == 1:
            return points
        bearing = (np.arctan2(points[..., 1], points[..., 0]) * factor).clip(-np.pi, np.pi)
        return np.stack([np.cos(bearing), np.sin(bearing)], axis=-1) * norm(points)[..., None]

    def forward(points):
        along, across = points.T
        across = across * np.interp(along, _ALONG, widths) * np.exp(bias * np.sign(across))
        along, across = fanned(np.column_stack([np.interp(along, _ALONG, moved) + skew * across, across]), closing).T
        return np.column_stack([along, across + np.interp(along, _ALONG, sag)])

    def backward(points):
        points[:, 1] -= np.interp(points[:, 0], _ALONG, sag)
        along, across = fanned(points, 1 / closing).T
        along = np.interp(along - skew * across, moved, _ALONG)
        return np.column_stack([along, across / np.interp(along, _ALONG, widths) / np.exp(bias * np.sign(across))])

    reached = np.vstack([forward(edge), [[0, 0], [1, 0]]])
    blade = reached[reached[:, 0] > -0.3]
    zoom = size_px / max(extent(blade), 0.6 * extent(reached))
    low = reached.min(axis=0) * zoom - 6
    width, height = (reached.max(axis=0) * zoom - low + 7).astype(int)
    # The map is smooth but for the seam where the two sides meet, so a coarse grid serves.
    step = 2 if closing > 1 else 4
    columns, rows = width // step + 1, height // step + 1
    grid = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2) + 0.5) * step - 0.5
    coarse = sprite.unframed(backward((grid + low) / zoom)).reshape(rows, columns, 2).astype(np.float32)
    source = cv2.resize(coarse, (step * columns, step * rows))
    if closing > 1:
        jumps = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) > 8 * sprite.length / zoom
        blocky = cv2.resize(coarse, source.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        source = np.where(jumps.repeat(step, 0).repeat(step, 1)[..., None], blocky, source)
    return sprite.moved(
        lambda points: forward(sprite.framed(points)) * zoom - low,
        colour=cv2.remap(sprite.colour, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        parts=cv2.remap(sprite.parts, source, None, cv2.INTER_LINEAR),
    )


def _around(sprite, centre, radius):
    disc = np.zeros_like(sprite.tissue)
    return cv2.circle(disc, fixed(centre).tolist(), int(16 * radius), 255, -1, cv2.LINE_AA, 4) if radius else disc


def with_petiole_cut(sprite, length):
    kept = np.minimum(sprite.parts[..., PETIOLE], _around(sprite, sprite.midvein[0], length * sprite.length))
    tissue = sprite.tissue - (sprite.parts[..., PETIOLE] - kept).clip(0, sprite.tissue)
    return replace(sprite, parts=np.dstack([tissue, kept, sprite.parts[..., WHOLE]]))


def with_new_petiole(sprite, rng, wander=0.2):
    """It may lie across the blade, or beneath it."""
    sprite = with_petiole_cut(sprite, 0)
    length, width = log_uniform(rng, 0.03, 0.9) * sprite.length, log_uniform(rng, 0.008, 0.032) * sprite.length
    t = np.linspace(0, 1, 24)
    back = sprite.midvein[0] - sprite.midvein[4]
    bearings = np.arctan2(back[1], back[0]) + rng.normal(0, wander) + rng.normal(0, 0.45) * t
    path = sprite.midvein[0] - 3 * unit(back) + np.cumsum(heading(bearings).T * (length + 3) / 23 * (t > 0)[:, None], 0)
    swelling = 1 + rng.uniform(0, 0.5) * np.exp(-t * length / width) + 1.2 * rng.random() ** 2 * t**8
    side = heading(bearings + np.pi / 2).T * (width / 2 * swelling)[:, None]
    stalk = np.vstack([path + side, (path - side)[::-1]])
    left, top = np.maximum(3 - stalk.min(axis=0), 0).astype(int)
    right, bottom = np.maximum(stalk.max(axis=0) + 4 - sprite.tissue.shape[::-1], 0).astype(int)
    colour = cv2.copyMakeBorder(sprite.colour, top, bottom, left, right, cv2.BORDER_REPLICATE)
    parts = cv2.copyMakeBorder(sprite.parts, top, bottom, left, right, cv2.BORDER_CONSTANT)
    drawn = np.zeros(parts.shape[:2], np.uint8)
    cv2.fillPoly(drawn, [fixed(np.add(stalk, [left, top]))], 255, cv2.LINE_AA, 4)
    tint = pick(rng, [(1, 1, 1), (1.5, 1.3, 1), (1.7, 0.7, 0.9), (2, 1.6, 1.6), (1.1, 0.6, 0.6)])
    own = np.array(cv2.mean(sprite.colour, (sprite.tissue > 200).view(np.uint8))[:3]) * tint
    painted = cv2.dilate(drawn, np.ones((3, 3))) / np.float32(255)
    colour = blend(colour, own, painted if rng.random() < 0.5 else painted * (parts[..., TISSUE] < 128))
    parts[..., PETIOLE] = cv2.subtract(drawn, parts[..., TISSUE].copy())
    parts[..., TISSUE] += parts[..., PETIOLE]
    return sprite.moved(lambda points: np.add(points, [left, top]), colour=colour, parts=parts)


def with_blunt_tip(sprite, rng):
    """Most of the trees have pointed leaves, but round and worn tips are common elsewhere."""
    radius = rng.uniform(0.03, 0.16) * sprite.length
    soft = cv2.stackBlur(np.pad(sprite.tissue, 20), (int(radius) | 1,) * 2)[20:-20, 20:-20] / np.float32(255)
    rows, columns = np.ogrid[: len(soft), : soft.shape[1]]
    x, y = sprite.midvein[-1]
    nearness = (1 - np.hypot(columns - x, rows - y) / (2.5 * radius)).clip(0)
    keep = ((soft - 1.2 * nearness) * radius / 2 + 1).clip(0, 1)
    return trimmed_to_tissue(replace(sprite, parts=lit(sprite.parts, keep)))


def trimmed_to_tissue(sprite):
    """With a midvein that ends where the leaf now does."""
    dense = np.column_stack([np.interp(np.linspace(0, 1, 200), STATIONS, own) for own in sprite.midvein.T])
    x, y = np.round(dense).astype(int).clip(0, np.array(sprite.tissue.shape[::-1]) - 1).T
    inside = np.flatnonzero(cv2.dilate(sprite.tissue, np.ones((3, 3)))[y, x] > 60)
    if len(inside) < 60:
        return replace(sprite, trust=(0.0, 0.0))
    return replace(sprite, midvein=dense[np.linspace(inside[0], inside[-1], len(STATIONS)).astype(int)])


def compound(leaflet, rng, size_px):
    """A trifoliate, palmate or pinnate leaf, made of copies of one simple blade."""
    kind = pick(rng, ["trifoliate", "palmately_compound", "pinnately_compound"], [2, 6, 4])
    places, breadth, rachis = (_pinnate if kind == "pinnately_compound" else _radiating)(rng, kind == "trifoliate")
    tips = np.array([foot + length * heading(bearing) for foot, bearing, length in places])
    reached = np.vstack([tips, [[0, 0]]])
    zoom = size_px / extent(reached)
    margin = 0.6 * breadth * max(length for *_, length in places) * zoom + 6
    low = reached.min(axis=0) * zoom - margin
    shape = tuple((reached.max(axis=0) * zoom - low + margin).astype(int)[::-1])
    longest = max(length for *_, length in places) * zoom
    own_breadth = np.ptp(leaflet.framed(leaflet.edge)[:, 1]) + 1e-3
    leaflet = distorted(with_petiole_cut(leaflet, 0), rng, max(longest, 30), widening=breadth / own_breadth)
    colour = flat(
        shape,
        np.array(cv2.mean(leaflet.colour, leaflet.tissue)[:3]) * rng.uniform(0.8, 1.5) if leaflet.is_painted else GREEN,
    )
    tissue = np.zeros(shape, np.uint8)
    stalklet, thickness = rng.uniform(0, 0.13) * (rng.random() < 0.5), int(rng.integers(1, 3))
    stalks = [[foot, foot + (stalklet + 0.15) * length * heading(bearing)] for foot, bearing, length in places]
    for line in (*stalks, [[0, 0], [rachis, 0]]):
        cv2.polylines(tissue, [fixed(np.array(line) * zoom - low)], False, 255, thickness, cv2.LINE_AA, 4)
    is_reversed, leaflets = kind != "pinnately_compound" and rng.random() < 0.2, []
    for number in rng.permutation(len(places)):
        foot, bearing, length = places[number]
        ends = (foot + np.outer([stalklet, 1], length * heading(bearing))) * zoom - low
        start, axis = (ends[1], ends[0] - ends[1]) if is_reversed else (ends[0], ends[1] - ends[0])
        across = axis[::-1] * [-1, 1] * pick(rng, [1, -1]) * rng.uniform(0.85, 1.15)
        linear = np.column_stack([axis, across]) / leaflet.length
        reach = 0.75 * breadth * length * zoom + 3
        left, top = (ends.min(axis=0) - reach).clip(0).astype(int)
        box = np.s_[top : int(ends[:, 1].max() + reach), left : int(ends[:, 0].max() + reach)]
        offset = start - linear @ leaflet.midvein[0] - [left, top]
        one = leaflet.placed(np.column_stack([linear, offset]), tissue[box].shape)
        shaded = cv2.convertScaleAbs(one.colour, alpha=rng.uniform(0.88, 1.12) if leaflet.is_painted else 1)
        colour[box] = blend(colour[box], shaded, one.tissue / np.float32(255))
        tissue[box] = np.maximum(tissue[box], one.tissue)
        leaflets.append([ends.mean(axis=0), ends[1]])
    has_terminal = abs(places[0][1]) < 0.3
    midvein = np.outer(STATIONS, tips[0] if has_terminal else [tips[:, 0].max(), 0]) * zoom - low
    parts = np.dstack([tissue, 0 * tissue, tissue])
    kind = "trifoliate" if len(places) == 3 else kind
    return Sprite(
        colour, parts, midvein, (kind,), (1.0, 1.0 if has_terminal else 0.3), np.array(leaflets), leaflet.is_painted
    )


def _radiating(rng, is_trifoliate):
    """Each leaflet's foot, bearing and length; their width over their length; and the length of the rachis."""
    pairs = 1 if is_trifoliate else pick(rng, [2, 3, 4, 5], [3, 4, 4, 1])
    spacing = rng.uniform(0.6, 1.6) if is_trifoliate else min(rng.uniform(0.4, 1.15), rng.uniform(1.5, 3.0) / pairs)
    least, fall = rng.uniform(0.5, 0.95) if is_trifoliate else rng.uniform(0.12, 0.7), rng.uniform(1, 2)
    rachis = rng.uniform(0, 0.35) * (is_trifoliate and rng.random() < 0.5)
    places = [(np.array([rachis, 0]), rng.normal(0, 0.05), 1.0)]
    for rank in range(1, pairs + 1):
        for side in (1, -1):
            length = (1 - (1 - least) * (rank / pairs) ** fall) * rng.uniform(0.88, 1.08)
            places.append((np.zeros(2), side * spacing * (rank + rng.normal(0, 0.1)), length))
    is_odd = is_trifoliate or rng.random() < 0.85
    return places if is_odd else places[:-1], min(spacing * rng.uniform(0.13, 0.72), 0.75), rachis


def _pinnate(rng, _):
    pairs, bearing, breadth = int(log_uniform(rng, 2, 13)), rng.uniform(0.7, 1.5), log_uniform(rng, 0.18, 0.6)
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
    return places, breadth, rachis
