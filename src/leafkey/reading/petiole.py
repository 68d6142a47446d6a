"""Where exactly to cut off the petiole that the layout network has marked."""

import numpy as np

from leafkey.arrays import Floats, Indices, Points, percentiles
from leafkey.geometry.outline import (
    arc,
    area,
    extent,
    gaps_between,
    norm,
    perimeter,
    runs,
    signed_area,
    smooth,
    to_frame,
)

# A petiole ends where it becomes this many times as wide as it is just below.
_FLARE_RATIO = 1.5
# How far out the network's petiole boundary may be, in cells of its maps.
_SLACK_CELLS = 1.2
# The least length of a petiole's two sides together, in the same cells.
_MIN_OUTLINE_CELLS = 2.0
# A stub is narrower than this share of the leaf's length,
_STUB_OF_LENGTH = 0.15
# and narrower than this share of its width.
_STUB_OF_WIDTH = 0.6


def petiole_ends(outline: Points, logits: Floats, base: Points, cell: float, pixel: float) -> tuple[int, int] | None:
    """The indices on an evenly sampled outline between which the petiole lies, given its logit at each point."""
    count = len(outline)
    per_cell = cell * count / perimeter(outline)
    marked = [run for run in runs(smooth(logits.clip(-4, 4), max(per_cell, 1)) > 0) if len(run) < 0.9 * count]
    if not marked:
        return None
    run = max(marked, key=lambda run: len(run) / (4 * cell + norm(outline[run] - base).min()))
    if len(run) < _MIN_OUTLINE_CELLS * per_cell:
        return None
    # Walk down one side, pairing each point with the closest on the other.
    steps = np.arange(-min(round(6 * per_cell), len(run) // 2 - 1), round(_SLACK_CELLS * per_cell) + 1)
    after, before = (run[-1] + steps) % count, (run[0] - np.arange(steps[0], round(4 * per_cell) + 1)) % count
    gaps = gaps_between(outline[after], outline[before])
    widths = gaps.min(axis=1)
    usual = percentiles(widths[steps <= 0, None], 40).item()
    narrow = np.flatnonzero(
        (widths <= _FLARE_RATIO * usual + 0.3 * pixel) | (steps <= max(-2 * _SLACK_CELLS * per_cell, steps[0]))
    )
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
