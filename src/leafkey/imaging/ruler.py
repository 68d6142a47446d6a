"""The scale from a ruler or from millimetre paper. The pattern of long and short ticks identifies the unit."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from leafkey.arrays import Floats, Pixels, percentiles
from leafkey.geometry.outline import cross, unit
from leafkey.imaging.scale import CM_PER_INCH, Scale
from leafkey.imaging.ticks import Ticks, tracked_rows
from leafkey.terms import ScaleSource

# Ticks count as longer than the rest if `_separation` exceeds this.
_MIN_TICK_SEPARATION = 3.0
# In pitches (tick spacings). Shorter ticks in groups of ten may be tenths of an inch.
_SHORTEST_MM_TICK = 1.5
# Two rows of ticks agree if their scales differ by less than this share.
_SCALE_TOLERANCE = 0.04
# Perspective makes stretches of one ruler, and its two edges, differ by more.
_ONE_RULER_TOLERANCE, _MAX_RULER_WIDTH_CM = 0.1, 5
_MAX_TICK_ROWS = 6
# How many starting points are tried in a search: in all, and after a row has been read, in case of a second ruler.
_MAX_TRIES, _FURTHER_TRIES = 80, 6


def scale_from_ruler(pixels: Pixels) -> Scale:
    rows: list[tuple[float | None, Ticks]] = []
    for search in tracked_rows(pixels):
        rows += _rows_in(search)
        if read := [(px_per_cm, ticks) for px_per_cm, ticks in rows if px_per_cm]:
            break
    # Groups of five and ten (metric) are more reliable than repeated halving (inches), so prefer them.
    read = [(px_per_cm, ticks) for px_per_cm, ticks in read if 5 in _groups(ticks)] or read
    if not read:
        why = "its ticks are too coarse, or do not show whether they are millimetres or parts of an inch"
        return Scale(note=f"The ruler gives no scale: {why}." if rows else "No ruler with clear ticks was found.")
    scales, counts = np.array([(px_per_cm, len(ticks.places) * ticks.pitch) for px_per_cm, ticks in read]).T
    ratios = scales[:, None] / scales
    # A row whose scale is 2.54 times another's is tenths of an inch misread as millimetres, so ignore it.
    counts[(np.abs(ratios / CM_PER_INCH - 1) < _SCALE_TOLERANCE).any(axis=1)] = 0
    on_one_ruler = np.array([[_are_on_one_ruler(own, other, scale) for _, other in read] for scale, own in read])
    # Also ignore one with twice the scale on the same ruler, where every second numeral passed for a longer tick.
    counts[(on_one_ruler & (np.abs(ratios / 2 - 1) < _ONE_RULER_TOLERANCE)).any(axis=1)] = 0
    alike = np.abs(ratios - 1) < np.where(on_one_ruler, _ONE_RULER_TOLERANCE, _SCALE_TOLERANCE)
    agreeing = alike[(alike @ counts).argmax()] & (counts > 0)
    if counts[agreeing].sum() < 0.7 * counts.sum():
        return Scale(note="The rulers give no scale: they disagree. Keep one, as far from the lens as the leaf is.")
    longest = read[int((counts * agreeing).argmax())][1]
    return Scale(float(np.average(scales, weights=counts * agreeing)), ScaleSource.RULER, marks=longest.places)


def _rows_in(search: Iterator[Ticks | None]) -> list[tuple[float | None, Ticks]]:
    """The rows of ticks, each with its scale if its unit shows."""
    rows: list[tuple[float | None, Ticks]] = []
    last_try = _MAX_TRIES
    for number, found in enumerate(search):
        rows += [(_px_per_cm(found), found)] if found else []
        if found and rows[-1][0]:
            last_try = min(last_try, number + _FURTHER_TRIES)
        if number >= last_try or len(rows) == _MAX_TICK_ROWS:
            break
    return rows


def _are_on_one_ruler(ticks: Ticks, other: Ticks, px_per_cm: float) -> bool:
    across = cross(unit(ticks.places[-1] - ticks.places[0]), other.places[[0, -1]] - ticks.places[0])
    return bool(np.abs(across).max() < _MAX_RULER_WIDTH_CM * px_per_cm)


def _px_per_cm(ticks: Ticks) -> float | None:
    groups = _groups(ticks)
    halves = next((count for count, group in enumerate(groups) if group != 2), len(groups))
    pitch = ticks.pitch * 2**halves
    if groups[halves : halves + 2] in ([5, 2], [5, 10]):
        return 10 * pitch if ticks.length * ticks.pitch > _SHORTEST_MM_TICK * pitch or halves else None
    # On a shorter ruler, or one with longer ticks, what looks like an inch could be half an inch.
    parts = int(np.prod(groups))
    is_inch = parts in (8, 16, 32, 64) and len(ticks.places) > 3 * parts and ticks.length < 0.3 * parts
    return parts * ticks.pitch / CM_PER_INCH if is_inch else None


@lru_cache(maxsize=_MAX_TICK_ROWS)
def _groups(ticks: Ticks) -> list[int]:
    """The hierarchy of tick lengths: [5, 2] if every fifth is longer, and every second of those longer still."""
    groups, marks = list[int](), np.hstack([ticks.contrast, ticks.broad_contrast])
    noise = 0.05 * np.abs(ticks.contrast).mean(axis=0).max()
    while True:
        options = [
            (_separation(marks, group, first, noise), group, first) for group in (2, 4, 5, 10) for first in range(group)
        ]
        # Where every fifth tick stands out, every tenth does too, so the smaller groups come first.
        distinct = [option for option in options if option[0] > _MIN_TICK_SEPARATION]
        if not distinct:
            return groups
        _, group, first = max([option for option in distinct if option[1] in (2, 5)] or distinct)
        groups.append(group)
        marks = marks[first::group]


def _separation(marks: Floats, group: int, first: int, noise: float) -> float:
    """How well every `group`-th tick from `first` is separated from the others, as a robust z-score.

    It compares quartiles, at the position across the ruler where they differ most.
    """
    chosen = np.arange(len(marks)) % group == first
    if chosen.sum() < 3:
        return 0.0
    # Test alternate ones separately, or a group of ten would be taken for a group of five.
    halves = [percentiles(marks[chosen][start::2], 25, 50) for start in (0, 1)]
    own, others = np.min(halves, axis=0), percentiles(marks[~chosen], 50, 75)
    scatter = own[1] - own[0] + others[1] - others[0] + noise * (1 + 6 / chosen.sum()) + 0.3 * np.abs(others[0])
    return float(((own[0] - others[1]) / scatter).max() * min(chosen.sum(), 25) ** 0.5)
