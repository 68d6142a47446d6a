"""Where exactly to cut off the petiole that the layout network has marked."""

import numpy as np

from leafkey.arrays import Floats, Indices, Points
from leafkey.geometry.outline import arc, area, extent, norm, perimeter, runs, signed_area, smooth, to_frame

# A petiole ends where it has grown this much wider than it was just below.
_FLARE = 1.5
# In cells of the network's maps: how far it may be out, and the least length of a petiole's two sides.
_SLACK, _LEAST = 1.2, 2.0
# A stub is narrower than the first share of the leaf's length, and than the second share of its width.
_STUB_OF_LENGTH, _STUB_OF_WIDTH = 0.15, 0.6


def petiole_ends(outline: Points, odds: Floats, base: Points, cell: float, pixel: float) -> tuple[int, int] | None:
    """The points of an evenly sampled outline between which the petiole lies, given its log odds at each."""
    count = len(outline)
    per_cell = cell * count / perimeter(outline)
    marked = [run for run in runs(smooth(odds.clip(-4, 4), max(per_cell, 1)) > 0) if len(run) < 0.9 * count]
    if not marked:
        return None
    run = max(marked, key=lambda run: len(run) / (4 * cell + norm(outline[run] - base).min()))
    if len(run) < _LEAST * per_cell:
        return None
    # Walk down one side, pairing each point with the closest on the other.
    steps = np.arange(-min(round(6 * per_cell), len(run) // 2 - 1), round(_SLACK * per_cell) + 1)
    after, before = (run[-1] + steps) % count, (run[0] - np.arange(steps[0], round(4 * per_cell) + 1)) % count
    gaps = norm(outline[after, None] - outline[before])
    widths = gaps.min(axis=1)
    usual = np.percentile(widths[steps <= 0], 40)
    narrow = np.flatnonzero((widths <= _FLARE * usual + 0.3 * pixel) | (steps <= max(-2 * _SLACK * per_cell, steps[0])))
    ends = int(before[gaps[narrow[-1]].argmin()]), int(after[narrow[-1]])
    return ends if is_stalk(outline, *ends) else None


def is_stalk(outline: Points, before: int, after: int) -> bool:
    """Whether the piece between two points projects further than it is wide, and is the smaller part of the leaf."""
    piece = arc(outline, before, after)
    is_long = perimeter(piece) > 3.2 * float(norm(piece[-1] - piece[0]))
    return is_long and 0 < signed_area(piece) < area(outline) / 2


def stub_behind(outline: Points, base: Points, apex: Points) -> Indices | None:
    """The outline's points behind `base`, if they form one narrow projection. Basal lobes are two, or are wide."""
    along, across = to_frame(outline, base, apex).T
    behind = runs(along < 0)
    if len(behind) != 1:
        return None
    widest = min(_STUB_OF_LENGTH * extent(outline) / float(norm(apex - base)), _STUB_OF_WIDTH * np.ptp(across))
    return behind[0] if np.ptp(across[behind[0]]) < widest else None
