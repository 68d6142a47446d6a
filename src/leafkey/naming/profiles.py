"""What each species' leaves are like: ranges of traits, shares of terms, and a typical outline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Indices, Points
from leafkey.naming.descriptors.remembered import NUMBERS, SIDE_POINTS, TERMS

_MIN_KNOWN = 3


@dataclass(frozen=True)
class Profiles:
    """One row for each species. NaN marks a trait that too few of its leaves showed."""

    ranges: Floats
    """The 10th, 50th and 90th percentile of each of `NUMBERS`."""
    leaf_type: Floats
    margin: Floats
    half_outline: Floats
    leaves: Indices

    @classmethod
    def of(cls, vectors: Sequence[Mapping[str, Floats]], labels: Indices) -> "Profiles":
        traits = np.array([one["traits"] for one in vectors])
        halves = np.array([one["halves"] for one in vectors]).reshape(len(vectors), 2, SIDE_POINTS * 2)
        rows = [labels == label for label in range(labels.max() + 1)]
        ranges = [[_range(column) for column in traits[own, : len(NUMBERS)].T] for own in rows]
        leaf_type, margin = (
            np.array([_shares(traits[own, len(NUMBERS) + number], len(options)) for own in rows])
            for number, options in enumerate(TERMS.values())
        )
        outlines = [_typical(halves[own].reshape(-1, SIDE_POINTS * 2)) for own in rows]
        return cls(np.array(ranges), leaf_type, margin, np.array(outlines), np.bincount(labels))

    def outline(self, label: int) -> Points:
        """In the leaf's frame: base at (0, 0), apex at (1, 0)."""
        half = self.half_outline[label].reshape(-1, 2)
        return np.concatenate([half, half[-2:0:-1] * [1, -1]])


def _range(values: Floats) -> Floats:
    known = values[np.isfinite(values)]
    return (
        np.percentile(known, [10, 50, 90]) if len(known) >= max(_MIN_KNOWN, 0.15 * len(values)) else np.full(3, np.nan)
    )


def _shares(indices: Floats, options: int) -> Floats:
    known = indices[np.isfinite(indices)].astype(int)
    enough = len(known) >= max(_MIN_KNOWN, 0.15 * len(indices))
    return np.bincount(known, minlength=options) / len(known) if enough else np.full(options, np.nan)


def _typical(halves: Floats) -> Floats:
    """The mean of the five most alike half leaves near the middle; a mean of all would smear the lobes away."""
    halves = halves[:: 1 + len(halves) // 300]
    gaps = np.abs(halves[:, None] - halves).mean(axis=2)
    central = np.sort(gaps, axis=1)[:, : max(5, len(halves) // 4)].sum(axis=1).argmin()
    return np.asarray(halves[gaps[central].argsort()[:5]].mean(axis=0))
