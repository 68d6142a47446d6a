"""The part of a bitten blade on which teeth are measured for digital leaf physiognomy (Royer et al. 2005)."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Indices, Points
from leafkey.geometry.outline import nearest, resample_path, runs, step_lengths
from leafkey.reading.reading import Reading
from leafkey.reading.teeth import outside_teeth
from leafkey.traits.memoize import memoize_last


@dataclass(frozen=True)
class Undamaged:
    """The blade with each damaged stretch of margin cut away, straight in to the midvein."""

    raw: Points
    internal: Points
    """Also without its teeth."""
    cut_length: float


@memoize_last
def undamaged(reading: Reading) -> Undamaged:
    blade, midvein = reading.leaf.blade, resample_path(reading.leaf.midvein, 200)
    is_kept, is_margin = outside_teeth(blade, reading.teeth or []), np.ones(len(blade), bool)
    for bite in reading.bites:
        is_margin[bite.edge[1:-1]] = False
    if is_margin.all():
        return Undamaged(blade, blade[is_kept], 0.0)
    stretches = runs(is_margin)

    def cut(after: Indices, before: Indices) -> Points:
        start, end = blade[after[-1]], blade[before[0]]
        return np.array([start, midvein[nearest(midvein, start)], midvein[nearest(midvein, end)], end])

    cuts = [cut(one, following) for one, following in zip(stretches, [*stretches[1:], stretches[0]], strict=True)]
    raw, internal = (
        np.vstack([part for own, path in zip(stretches, cuts, strict=True) for part in (blade[own[kept[own]]], path)])
        for kept in (is_margin, is_kept)
    )
    return Undamaged(raw, internal, float(sum(step_lengths(path).sum() for path in cuts)))
