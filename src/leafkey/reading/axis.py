"""Find the base and the apex of an outline, at any angle, with or without a petiole."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import centroid, extent, feret_diameters, nearest, norm, resample, smooth, turning
from leafkey.networks.perceptron import Perceptron
from leafkey.reading.axis_map import AxisMap

SCORER = Perceptron("base")
SCORED_POINTS = 512
_WHOLE_LEAF = np.arange(16, SCORED_POINTS, 16)
_NEARBY = np.array([1, 2, 3, 5, 8, 12, 18, 26])
# How much the map outweighs the perceptron, and by how many points it may be off.
_MAP_WEIGHT, _MAP_SLACK = 20.0, np.arange(-4, 5)
# A flat, whole leaf is less asymmetric than this about its midvein.
_SYMMETRIC = 0.02


def base_features(outline: Points, candidates: Floats) -> Floats:
    """How a leaf of `SCORED_POINTS` points looks from each candidate for its base."""
    centred = (outline - centroid(outline)) / extent(outline)
    z = centred[:, 0] + 1j * centred[:, 1]
    here = z[candidates][:, None]
    inward = -np.conj(here) / np.maximum(np.abs(here), 1e-9)

    def seen_from_candidate(offsets: Floats) -> Floats:
        return np.asarray((z[(candidates[:, None] + offsets) % SCORED_POINTS] - here) * inward)

    whole = seen_from_candidate(_WHOLE_LEAF)
    after, before = seen_from_candidate(_NEARBY), seen_from_candidate(-_NEARBY)
    after, before = after / np.maximum(np.abs(after), 1e-9), before / np.maximum(np.abs(before), 1e-9)
    lopsided = np.abs(whole - np.conj(whole[:, ::-1])).mean(axis=1, keepdims=True)
    # Teeth and lobes lean toward the apex, which skews the margin's direction about its trend.
    heading = np.gradient(np.concatenate([z[-1:], z, z[:1]]))[1:-1]
    cues = []
    for sigma in (3, 12):
        wobble = np.angle(heading * np.conj(smooth(heading, sigma))).clip(-1, 1)
        for cue in (np.cbrt(smooth(wobble**3, 16)), smooth(np.abs(wobble), 16)):
            cues.append(cue[(candidates[:, None] + np.arange(32, SCORED_POINTS, 64)) % SCORED_POINTS])
    parts = [whole, after, before]
    return np.hstack(
        [*(p.real for p in parts), *(p.imag for p in parts), np.abs(after - before), np.abs(here), lopsided, *cues]
    )


def find_base(outline: Points, seen: AxisMap) -> tuple[Points, Points]:
    """The base; and the perceptron's own choice, which on a leaf with a stub of petiole is often the stub's end."""
    points = resample(outline, SCORED_POINTS)
    candidates = np.arange(SCORED_POINTS)
    # Scoring the mirror image too makes the answer the same for both faces of a leaf.
    scores = SCORER.scores(base_features(points, candidates))[:, 0]
    scores += SCORER.scores(base_features(points[::-1] * [1, -1], candidates))[::-1, 0]
    longest, narrowest = feret_diameters(points)
    if longest > 2.2 * narrowest:
        # However curved a long leaf is, its base is at one of its ends.
        scores[norm(points - centroid(points)) < 0.3 * longest] = -1e3
    # The map is the surer of where the base lies, and the perceptron the more exact.
    mapped = seen.base_odds(points)[(candidates[:, None] + _MAP_SLACK) % SCORED_POINTS].max(axis=1)
    return points[smooth(scores + _MAP_WEIGHT * mapped, 1.0).argmax()], points[smooth(scores, 1.0).argmax()]


def find_apex(blade: Points, seen: AxisMap | None = None) -> int:
    """Index of the apex on a blade that starts at its base: far, pointed, and on the line of symmetry."""
    points = resample(blade, SCORED_POINTS)
    size = extent(points)
    candidates = np.arange(int(0.27 * SCORED_POINTS), int(0.73 * SCORED_POINTS))
    reach = norm(points - points[0])
    # A notch marks the apex as a point does.
    pointed = np.abs([turning(points, 6), turning(points, 20)]).clip(max=2).sum(axis=0) / 4
    asymmetry = _asymmetry(points, candidates, size)
    score = (
        reach[candidates] / reach.max()
        + 0.22 * pointed[candidates]
        - 5.5 * asymmetry
        - 0.8 * np.abs(candidates / SCORED_POINTS - 0.5)
    )
    if seen:
        # Where no line of symmetry fits, as on a leaf seen at a slant, the map takes over.
        score += 12 * max(asymmetry.min() - _SYMMETRIC, 0) * seen.apex_odds(points[candidates])
    rough = int(candidates[score.argmax()])
    return _most_salient(blade, points, rough, size)


def lopsidedness(blade: Points, apex_index: int) -> float:
    """How far a blade is from mirror symmetry about its axis; about 0.01 for a sound leaf."""
    points = resample(blade, SCORED_POINTS)
    return float(_asymmetry(points, np.array([nearest(points, blade[apex_index])]), extent(points))[0])


def _asymmetry(points: Points, candidates: Floats, size: float) -> Floats:
    """Mean distance from the outline to its reflection in each line from the base, as a share of size."""
    grid = 128
    placed = (points - points.min(axis=0)) / size * (grid / 2) + grid / 4
    canvas = np.ones((grid, grid), np.uint8)
    cv2.polylines(canvas, [np.round(placed).astype(np.int32)], True, (0,))
    distance = cv2.distanceTransform(canvas, cv2.DIST_L2, 3)
    z = placed[:, 0] + 1j * placed[:, 1]
    axes = z[candidates] - z[0]
    mirrored = z[0] + np.conj(z[::4] - z[0]) * (axes**2 / np.maximum(np.abs(axes) ** 2, 1e-9))[:, None]
    gaps = cv2.remap(
        distance,
        mirrored.real.astype(np.float32),
        mirrored.imag.astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(gaps.mean(axis=1) / (grid / 2))


def _most_salient(blade: Points, points: Points, rough: int, size: float) -> int:
    """Move to the very tip, or into the notch, if there is one close by (Cerutti et al. 2013, 3.1)."""
    turns = turning(smooth(points, 1), 7)
    offsets = np.arange(-22, 23)
    window = rough + offsets
    salience = turns[window] * (1 - 0.55 * (offsets / 22) ** 2)
    if salience.max() < 0.7 and salience[12:-12].min() < -0.5:
        return nearest(blade, points[window[salience.argmin()]])
    if salience.max() < 0.4:
        return nearest(blade, points[rough])
    beyond = norm(points[window] - points[0]) / size
    tip = window[(salience.clip(max=1.2) + 12 * beyond * (salience > 0.35)).argmax()]
    outward = 2 * points[tip] - points[tip - 10] - points[tip + 10]
    close_by = np.flatnonzero(norm(blade - points[tip]) < 0.025 * size + norm(blade - points[tip]).min())
    return int(close_by[(blade[close_by] @ outward).argmax()])
