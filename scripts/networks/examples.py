"""Generate training examples for the layout and margin networks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.drawn.shapes import construct
from leafkey.drawn.variety import random_form
from leafkey.geometry.outline import clockwise, extent, nearest, perimeter, resample, smooth, unit
from leafkey.geometry.raster import cover, largest_region, pixel_outline, trace
from leafkey.reading.layout_input import CELL_PX, SIDE_PX, layout_frame, planes
from leafkey.reading.margin_input import margin_features
from leafkey.terms import LeafType, Margin
from scripts.networks.augment import random_bites
from scripts.networks.example_stream import TrainingExample
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.margin_folds import margin_fold
from scripts.networks.noise import apply_gain, blend, direction, fixed_point, log_uniform, noise, pick
from scripts.networks.specimen import Specimen
from scripts.networks.sprite import MIDVEIN_STEPS, PETIOLE, WHOLE, Sprite

CELLS = SIDE_PX // CELL_PX
MAX_LEAFLETS = 26
_MIN_MARGIN_PX = 170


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


class MarginSampler:
    """Samples real blades, labelled with their species' terms, and blades with synthetic teeth, waves and bites."""

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.leaves = [
            one
            for one in specimens
            if one.margins
            and one.size_px > _MIN_MARGIN_PX
            and one.types
            and set(one.types) <= {"simple", "palmately_lobed"}
        ]
        sizes = Counter(one.species for one in self.leaves)
        weights = np.array([min(one.size_px / 450, 1) ** 2 / (sizes[one.species] + 6) for one in self.leaves])
        self._cumulative_all = np.cumsum(weights)
        self._cumulative_entire = np.cumsum(
            weights * [one.margins == ("entire",) and (1 if one.types == ("simple",) else 2) for one in self.leaves]
        )

    def __call__(self, rng: np.random.Generator) -> TrainingExample:
        kind = pick(rng, ["real", "toothed", "wavy", "drawn"], [66, 17, 11, 6])
        if kind == "drawn":
            blade, apex, terms, fold = *_synthetic_margin(rng), -1
        else:
            weights = self._cumulative_all if kind == "real" else self._cumulative_entire
            leaf = self.leaves[np.searchsorted(weights, rng.random() * weights[-1])]
            blade, terms, fold = resample(leaf.outlines[0], 2400), leaf.margins, margin_fold(leaf.species)
            blade, apex = blade * leaf.size_px / extent(blade), nearest(blade, np.array(leaf.apex))
            if kind != "real":
                blade, terms = (_add_teeth if kind == "toothed" else _add_waves)(blade, apex, rng)
        warp = np.eye(2) + rng.normal(0, 0.07, (2, 2))
        blade = blade @ warp
        base, tip = blade[0], blade[apex]
        is_smooth = terms[0] == "entire"
        if rng.random() < (0.6 if is_smooth else 0.45):
            blade, base, tip = _rasterize_and_trace(blade, base, tip, rng, is_smooth)
        if rng.random() < 0.5:
            blade, base, tip = blade * [-1, 1], base * [-1, 1], tip * [-1, 1]
        blade = clockwise(blade)
        return {
            "planes": margin_features(np.roll(blade, -nearest(blade, base), axis=0), tip, 1).astype(np.float16),
            "terms": np.array([term in terms for term in Margin], np.float32),
            "fold": np.array(fold, np.int8),
        }


def _synthetic_margin(rng: np.random.Generator) -> tuple[Points, int, tuple[str, ...]]:
    while (form := random_form(rng)).leaflets > 1:
        pass
    terms: tuple[str, ...] = (form.tooth_form, "denticulate") if form.tooth_height < 0.006 else (form.tooth_form,)
    if form.pinnate_lobes:
        terms = ("pinnatifid",) if form.lobe_depth > 0.5 else ("lobate",)
    elif not form.teeth:
        terms = ("entire",)
    blade = construct(form).blades[0]
    size = log_uniform(rng, 300, 1200)
    blade = smooth(resample(np.roll(blade, -nearest(blade, np.zeros(2)), axis=0), 2400), 900 / size)
    return blade * size, nearest(blade, np.array([1.0, 0])), terms


def _displace(blade: Points, apex: int, heights: Callable[[Floats], Floats]) -> Points:
    """Move the outline by `heights`, a function of the position from base (0) to apex (1).

    Its real part moves a point outward, and its imaginary part toward the apex.
    """
    index = np.arange(len(blade))
    outward = unit(np.gradient(smooth(blade, 20), axis=0))[:, ::-1] * [1, -1]
    rise = np.concatenate([heights(index[:apex] / apex), heights((len(blade) - index[apex:]) / (len(blade) - apex))])
    onward = np.where(index < apex, 1, -1)[:, None] * outward[:, ::-1] * [-1, 1]
    return np.asarray(blade + outward * rise.real[:, None] + onward * rise.imag[:, None])


def _add_teeth(blade: Points, apex: int, rng: np.random.Generator) -> tuple[Points, tuple[str, ...]]:
    term = pick(rng, ["serrate", "dentate", "crenate", "doubly_serrate", "spiny", "denticulate"], [3, 2, 2, 2, 1, 2])
    count = {"spiny": rng.uniform(4, 10), "doubly_serrate": rng.uniform(7, 15), "denticulate": rng.uniform(18, 60)}.get(
        term, log_uniform(rng, 8, 40)
    )
    size, first = extent(blade), rng.uniform(0.05, 0.4)
    # A lobed blade has a longer margin, and more teeth on it.
    count *= max(perimeter(blade) / size / 2.8, 1)
    # `fullness` rounds a tooth's flanks: always for crenate teeth, and in part for serrate ones.
    fullness = {"crenate": 1, "serrate": rng.random() ** 2}.get(term, 0)
    height = perimeter(blade) / 2 / count * rng.uniform(0.15, 0.38)
    height = max(rng.uniform(0.002, 0.005) * size, 1.1) if term == "denticulate" else min(height, 0.05 * size)
    peak, hook = (
        (rng.uniform(0.65, 0.9), rng.uniform(0, 0.7))
        if "serrate" in term
        else (rng.uniform(0.4, 0.75 if term == "crenate" else 0.62), rng.uniform(0, 0.5) * (term == "denticulate"))
    )

    def heights(along: Floats) -> Floats:
        phase = count * along + 0.2 * np.interp(along, np.linspace(0, 1, int(count)), rng.normal(size=int(count)))
        rise = np.interp(phase % 1, [0, peak, 1], [0, 1, 0])
        if term == "doubly_serrate":
            rise = rise + 0.45 * np.interp(phase * pick(rng, [2, 3, 4]) % 1, [0, 0.75, 1], [0, 1, 0])
        rounded = np.sin(np.pi * rise.clip(0, 1) / 2) ** 0.8 if term == "crenate" else np.sin(rise) / np.sin(1)
        rise = rise**2.2 if term == "spiny" else rise + fullness * (rounded - rise)
        rise *= np.exp(rng.normal(0, 0.2, int(count) + 3))[phase.astype(int)] * np.interp(
            along, [first - 0.05, first + 0.1, 0.88, 0.98], [0, 1, 1, 0]
        )
        return np.asarray(height * rise * (1 + 1j * hook))

    terms = (term, "denticulate") if height < 0.006 * size else (term,)
    return smooth(_displace(blade, apex, heights), 1), terms


def _add_waves(blade: Points, apex: int, rng: np.random.Generator) -> tuple[Points, tuple[str, ...]]:
    """Simulate an undulate margin, which from above looks uneven, with occasional kinks."""
    size = extent(blade)
    count, steepness, kinks = log_uniform(rng, 4, 16), log_uniform(rng, 0.025, 0.13), rng.random() ** 2

    def heights(along: Floats) -> Floats:
        phase = count * along + 0.35 * np.interp(along, np.linspace(0, 1, 9), rng.normal(size=9)) + rng.random()
        wave = (1 - kinks) * np.sin(2 * np.pi * phase) + 2 * kinks * pick(rng, [1, -1]) * (
            np.abs(np.sin(np.pi * phase)) - 0.6
        )
        swell = np.interp(along, np.linspace(0, 1, 12), np.r_[0, np.exp(rng.normal(-0.3, 0.55, 10)), 0])
        return size / count * steepness * wave * swell * (1 + 1j * rng.normal(0, 0.7))

    return smooth(_displace(blade, apex, heights), 2), ("entire", "undulate")


def _rasterize_and_trace(
    blade: Points, base: Points, tip: Points, rng: np.random.Generator, is_smooth: bool
) -> tuple[Points, Points, Points]:
    """Add bites, then trace the outline again from a noisy or upscaled mask."""
    size = extent(blade)
    zoom = np.clip(size * rng.uniform(0.65, 1.2), 200, 750) / size
    low = blade.min(axis=0) * zoom - 6
    blade, base, tip = (points * zoom - low for points in (blade, base, tip))
    bites = []
    if rng.random() < 0.45:
        bites = random_bites(rng, blade, base + np.outer(MIDVEIN_STEPS, tip - base), size * zoom)
        nicks = rng.integers(len(blade), size=int(log_uniform(rng, 1, 12)) - 1)
        bites += [
            point + direction(np.arange(7.0)).T * rng.uniform(1, 0.02 * size * zoom + 1, (7, 1))
            for point in blade[nicks]
        ]
    shape = tuple((blade.max(axis=0) + 7).astype(int)[::-1])
    inside: Floats = cv2.GaussianBlur(cover([blade], shape, bites, 2), (0, 0), rng.uniform(0.5, 1.2))
    if is_smooth and rng.random() < 0.15:
        block = log_uniform(rng, 1, 7)
        coarse = cv2.resize(inside, None, fx=1 / block, fy=1 / block, interpolation=cv2.INTER_AREA) > 0.5
        inside = cv2.blur(cv2.resize(coarse.astype(np.float32), shape[::-1], interpolation=cv2.INTER_NEAREST), (2, 2))
    else:
        inside += 0.17 * rng.random() * noise(rng, shape, log_uniform(rng, 1.5, 7)) * (inside > 0.02) * (inside < 0.98)
    lines = trace(inside)
    if not lines or perimeter(lines[0]) < 0.5 * perimeter(blade):
        return blade, base, tip
    outline = resample(lines[0], int(2 * perimeter(lines[0])))
    return smooth(outline, 1.6), base, tip
