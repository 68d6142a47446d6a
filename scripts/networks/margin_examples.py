"""Generate training examples for the margin network."""

from collections import Counter
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.drawn.shapes import construct
from leafkey.drawn.variety import random_form
from leafkey.geometry.outline import clockwise, extent, nearest, perimeter, resample, smooth, unit
from leafkey.geometry.raster import cover, trace
from leafkey.reading.margin_input import margin_features
from leafkey.terms import Margin
from scripts.networks.augment import random_bites
from scripts.networks.example_stream import TrainingExample
from scripts.networks.margin_folds import margin_fold
from scripts.networks.noise import direction, log_uniform, noise, pick
from scripts.networks.specimen import Specimen
from scripts.networks.sprite import MIDVEIN_STEPS

_MIN_MARGIN_PX = 170
# About as common as among real species, so that the network leans to the right term where two are close.
_TOOTH_WEIGHTS = {"serrate": 5, "dentate": 1.2, "crenate": 1.3, "doubly_serrate": 1.8, "denticulate": 1.3}
_TEETH_PER_SIDE = {"doubly_serrate": (7, 22), "denticulate": (18, 60), "dentate": (6, 28)}


class MarginSampler:
    """Samples real blades, labelled with their species' terms, and blades with synthetic teeth, spines or waves."""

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
        is_entire = np.array([one.margins == ("entire",) for one in self.leaves])
        is_lobed = np.array([one.types != ("simple",) for one in self.leaves])
        entire = np.cumsum(weights * is_entire * (1 + is_lobed))
        unlobed = np.cumsum(weights * is_entire * ~is_lobed)
        self._cumulative = {"real": np.cumsum(weights), "toothed": entire, "wavy": entire, "spiny": unlobed}

    def __call__(self, rng: np.random.Generator) -> TrainingExample:
        kind = pick(rng, ["real", "toothed", "spiny", "wavy", "drawn"], [69, 14, 3.5, 8.5, 5])
        if kind == "drawn":
            blade, apex, terms, fold = *_synthetic_margin(rng), -1
        else:
            weights = self._cumulative[kind]
            leaf = self.leaves[np.searchsorted(weights, rng.random() * weights[-1])]
            blade, terms, fold = resample(leaf.outlines[0], 2400), leaf.margins, margin_fold(leaf.species)
            blade, apex = blade * leaf.size_px / extent(blade), nearest(blade, np.array(leaf.apex))
            if kind != "real":
                blade, terms = {"toothed": _add_teeth, "spiny": _add_spines, "wavy": _add_waves}[kind](blade, apex, rng)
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
    term = pick(rng, list(_TOOTH_WEIGHTS), list(_TOOTH_WEIGHTS.values()))
    count = log_uniform(rng, *_TEETH_PER_SIDE.get(term, (8, 50)))
    size, first = extent(blade), rng.uniform(0.05, 0.4)
    # A lobed blade has a longer margin, and more teeth on it.
    count *= max(perimeter(blade) / size / 2.8, 1)
    # `fullness` rounds a tooth's flanks: always for crenate teeth, and in part for serrate ones.
    fullness = {"crenate": 1, "serrate": rng.random() ** 2}.get(term, 0)
    height = perimeter(blade) / 2 / count * rng.uniform(0.15, 0.38)
    height = max(rng.uniform(0.002, 0.005) * size, 1.1) if term == "denticulate" else min(height, 0.05 * size)
    peak, hook = (
        (rng.uniform(0.6, 0.9), rng.uniform(0, 0.7))
        if "serrate" in term
        else (rng.uniform(0.4, 0.75 if term == "crenate" else 0.6), rng.uniform(0, 0.5) * (term == "denticulate"))
    )

    def heights(along: Floats) -> Floats:
        phase = count * along + 0.2 * np.interp(along, np.linspace(0, 1, int(count)), rng.normal(size=int(count)))
        rise = np.interp(phase % 1, [0, peak, 1], [0, 1, 0])
        if term == "doubly_serrate":
            rise = rise + 0.45 * np.interp(phase * pick(rng, [2, 3, 4]) % 1, [0, 0.75, 1], [0, 1, 0])
        rounded = np.sin(np.pi * rise.clip(0, 1) / 2) ** 0.8 if term == "crenate" else np.sin(rise) / np.sin(1)
        rise += fullness * (rounded - rise)
        rise *= np.exp(rng.normal(0, 0.2, int(count) + 3))[phase.astype(int)] * np.interp(
            along, [first - 0.05, first + 0.1, 0.88, 0.98], [0, 1, 1, 0]
        )
        return np.asarray(height * rise * (1 + 1j * hook))

    terms = (term, "denticulate") if height < 0.005 * size else (term,)
    return smooth(_displace(blade, apex, heights), 1), terms


def _add_spines(blade: Points, apex: int, rng: np.random.Generator) -> tuple[Points, tuple[str, ...]]:
    """Points with arcs between them, as on a holly. They may be cut as deeply as lobes, and end in long needles."""
    size, first, count = extent(blade), rng.uniform(0.05, 0.35), log_uniform(rng, 4, 13)
    depth = min(perimeter(blade) / 2 / count * rng.uniform(0.12, 0.45), 0.09 * size)
    needle, needle_share = size * rng.uniform(0, 0.06) * (rng.random() < 0.7), rng.uniform(0.08, 0.25)
    concavity, peak, hook = rng.uniform(0.5, 1), rng.uniform(0.45, 0.7), rng.uniform(0, 0.6)

    def heights(along: Floats) -> Floats:
        phase = count * along + 0.25 * np.interp(along, np.linspace(0, 1, int(count)), rng.normal(size=int(count)))
        rise, spine = np.interp(phase % 1, [0, peak, 1], [0, 1, 0]), (phase + 1).astype(int)
        sizes, hooks = np.exp(rng.normal(0, 0.25, int(count) + 4)), rng.normal(hook, 0.3, int(count) + 4)
        arcs = depth * (1 - (1 - rise**2).clip(0) ** concavity)
        needles = needle * (1 - (1 - rise) / needle_share).clip(0) ** rng.uniform(0.5, 1.5)
        ramp = np.interp(along, [first - 0.05, first + 0.05, 0.92, 0.98], [0, 1, 1, 0])
        return np.asarray(ramp * ((arcs + needles) * sizes[spine] * (1 + 1j * hooks[spine]) - depth / 2))

    return smooth(_displace(blade, apex, heights), 1), ("spiny",)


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
