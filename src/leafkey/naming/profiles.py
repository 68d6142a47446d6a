"""What each species' leaves are like: ranges of traits, shares of terms, and a typical outline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Indices
from leafkey.naming.descriptors.profile_traits import NUMBERS, SIDE_POINTS, TERMS, TRAIT_COUNT
from leafkey.naming.descriptors.registry import WHOLE_VIEW

_MIN_KNOWN = 4


@dataclass(frozen=True)
class Profiles:
    """One row for each species. NaN marks what too few of its leaves showed."""

    ranges: Floats
    """The 10th, 50th and 90th percentile of each of `NUMBERS`."""
    leaf_type: Floats
    margin: Floats
    half_outline: Floats
    leaves: Indices
    """The number of training images."""

    @classmethod
    def of(cls, vectors: Sequence[Mapping[str, Floats]], names: Indices, species: Sequence[str]) -> "Profiles":
        rows = []
        for one in species:
            own = [vectors[row] for row in np.flatnonzero(names == one).tolist()]
            measured = [image for image in own if "traits" in image and WHOLE_VIEW not in image]
            traits = np.reshape([image["traits"] for image in measured], (-1, TRAIT_COUNT)).T
            halves = np.reshape([image["halves"] for image in measured], (-1, 2 * SIDE_POINTS))
            shares = map(_shares, traits[len(NUMBERS) :], map(len, TERMS.values()))
            rows.append((list(map(_range, traits[: len(NUMBERS)])), *shares, _typical(halves), len(own)))
        *floats, leaves = map(np.array, zip(*rows, strict=True))
        ranges, leaf_type, margin, half_outline = (array.astype(np.float32) for array in floats)
        return cls(ranges, leaf_type, margin, half_outline, leaves)

    def joined(self, other: "Profiles", ours: Indices, theirs: Indices) -> "Profiles":
        """Merge both at the given rows of one table. A species in both keeps the profile from more images."""
        count = max(ours.max(), theirs.max()) + 1
        leaves = np.zeros(count, int)
        leaves[ours] = self.leaves
        better = other.leaves > leaves[theirs]
        leaves[theirs] += other.leaves

        def both(name: str) -> Floats:
            table = np.full((count, *getattr(self, name).shape[1:]), np.nan, np.float32)
            table[ours], table[theirs[better]] = getattr(self, name), getattr(other, name)[better]
            return table

        return Profiles(both("ranges"), both("leaf_type"), both("margin"), both("half_outline"), leaves)


def _range(values: Floats) -> Floats:
    known = values[np.isfinite(values)]
    enough = len(known) >= max(_MIN_KNOWN, 0.15 * len(values))
    return np.percentile(known, [10, 50, 90], method="nearest") if enough else np.full(3, np.nan)


def _shares(indices: Floats, options: int) -> Floats:
    known = indices[np.isfinite(indices)].astype(int)
    enough = len(known) >= max(_MIN_KNOWN, 0.15 * len(indices))
    return np.bincount(known, minlength=options) / len(known) if enough else np.full(options, np.nan)


def _typical(halves: Floats) -> Floats:
    """The medoid half outline, by distance to its nearest neighbours. A mean would blur away lobes and teeth."""
    if not len(halves):
        return np.full(halves.shape[1], np.nan)
    halves = halves[:: 1 + len(halves) // 300]
    gaps = np.abs(halves[:, None] - halves).mean(axis=2)
    return np.asarray(halves[np.sort(gaps, axis=1)[:, : max(5, len(halves) // 4)].sum(axis=1).argmin()])
