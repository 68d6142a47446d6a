"""The scorer that finds a leaf's base.

It needs no labels: leaves whose petiole is plain to see show where their base is, and are then shown to
the scorer with the petiole whole, cut to a stub, or gone.
"""

from dataclasses import replace

import numpy as np

from leafkey.drawn.shapes import construct
from leafkey.drawn.variety import random_form
from leafkey.geometry.outline import arc, centroid, clockwise, extent, nearest, resample, smooth, to_frame, turning
from leafkey.reading.axis import SCORED_POINTS, base_features
from leafkey.reading.leaf import even_outline
from leafkey.reading.petiole import find_stalks, thickness
from leafkey.training.perceptron import fit_perceptron
from scripts.scorers import save


def trimmed_copies(silhouette, rng):
    """Outlines that start at the base, or none if the leaf has no clear petiole."""
    outline = resample(even_outline(silhouette), 768)
    stalks = find_stalks(outline, thickness(outline), silhouette.pixel)
    if not stalks or extent(outline) < 70 * silhouette.pixel:
        return []
    stalk = stalks[0]
    rival = len(stalks) > 1 and stalks[1].length > 0.5 * stalk.length
    if (
        rival
        or stalk.parallel < 0.75
        or stalk.length < max(2 * stalk.width, (0.025 if extent(outline) > 400 else 0.05) * extent(outline))
    ):
        return []
    before, after = (stalk.tip - stalk.before) % 768, (stalk.after - stalk.tip) % 768
    copies = []
    for kept in (rng.uniform(0, before), rng.uniform(0, min(before, 8)), rng.uniform(-4, 2)):
        rest = arc(
            outline, (stalk.after - min(int(kept), after - 1)) % 768, (stalk.before + min(int(kept), before - 1)) % 768
        )
        copies.append(np.concatenate([(rest[:1] + rest[-1:]) / 2, rest]))
    return copies


def drawn_blades(count, rng):
    """Drawn leaves, with extra weight on forms that are rare among trees with long petioles."""
    blades = []
    while len(blades) < count:
        form, choice = random_form(rng), rng.random()
        if choice < 0.2:
            spoon = {
                "widest_at": rng.uniform(0.54, 0.7),
                "base_angle": rng.uniform(8, 60),
                "apex_angle": rng.uniform(150, 215),
            }
            form = replace(form, width=rng.uniform(0.12, 0.8), teeth=form.teeth * (rng.random() < 0.3), **spoon)
        elif choice < 0.3:
            form = replace(form, palmate_lobes=int(rng.choice([7, 9])), lobe_depth=rng.uniform(0.05, 0.5))
        elif choice < 0.38:
            kidney = {
                "width": rng.uniform(1, 1.7),
                "widest_at": rng.uniform(0.15, 0.35),
                "base_angle": rng.uniform(270, 335),
            }
            form = replace(form, apex_angle=rng.uniform(60, 180), **kidney)
        if form.leaflets == 1:
            blade = construct(form).blades[0]
            blade = resample(np.roll(blade, -nearest(blade, np.zeros(2)), axis=0), 768)
            ripple = smooth(rng.normal(0, 1, blade.shape), 14) * rng.uniform(0, 0.07) * min(form.width, 1)
            blade = smooth(blade + ripple, rng.uniform(0.3, 6 if form.palmate_lobes > 1 else 2))
            from_base = np.minimum(np.arange(768), 768 - np.arange(768))
            stub = rng.uniform(0, 0.04) * np.exp(-((from_base / rng.uniform(4, 14)) ** 2))
            blades.append(blade - np.outer(stub * (choice < 0.2 or rng.random() < 0.3), [1, 0]))
    return blades


def warped(outline, rng):
    """The same leaf made narrower or wider, bent, and with its widest part moved."""
    centre = centroid(outline)
    x, y = to_frame(outline, outline[0], 2 * centre - outline[0]).T
    y = y * np.exp(rng.normal(-0.08, 0.22) + rng.normal(0.1, 0.35) * (x.clip(0, 1) - 0.5))
    return np.column_stack([x + rng.normal(0, 0.06) * y, y + rng.normal(0, 0.1) * (x - 0.5) ** 2])


def examples(outline, rng):
    """The true base, then the look-alikes: other corners, the far end, and a few points at random."""
    outline = warped(outline, rng) * [rng.choice([-1, 1]), 1]
    points = resample(np.concatenate([outline[:1], clockwise(outline[1:])]), SCORED_POINTS)
    points = smooth(points, rng.uniform(0.2, 1.6) ** 2)
    if rng.random() < 0.3:
        # Most of these trees have pointed leaves, but blunt and worn tips are common elsewhere.
        tip = 180 + int(np.hypot(*(points - points[0])[180:332].T).argmax())
        blend = np.exp(-(((np.arange(SCORED_POINTS) - tip) / 80) ** 4))[:, None]
        points = resample(points + blend * (smooth(points, rng.uniform(3, 30)) - points), SCORED_POINTS)
    corner = np.abs(turning(points, 6)) ** 2 + 0.02
    corner[216:296] *= 3
    corner[:7] = corner[-6:] = 0
    wrong = rng.choice(SCORED_POINTS, 8, replace=False, p=corner / corner.sum())
    near_miss = rng.integers(6, 30) * rng.choice([-1, 1]) % SCORED_POINTS
    far_end = 200 + int(turning(points, 12)[200:312].argmax())
    candidates = np.array(
        [0, rng.integers(-2, 3) % SCORED_POINTS, near_miss, far_end, far_end + rng.integers(-4, 5), *wrong]
    )
    return base_features(points, candidates).astype(np.float32)


def train(silhouettes):
    rng = np.random.default_rng(0)
    outlines = [copy for silhouette in silhouettes for copy in trimmed_copies(silhouette, rng)]
    outlines += drawn_blades(5000, rng)
    rows = [examples(outline, rng) for outline in outlines]
    is_base = np.tile(np.arange(len(rows[0])) < 2, len(rows))
    print(f"base: {len(outlines)} outlines")
    save(fit_perceptron(np.concatenate(rows), is_base, (160, 48), epochs=10, alpha=0.05), "base")
