"""What to believe of a species that was seen through only a few sources, each with its own trees and camera."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices, group_means, softmax, squared_distances
from leafkey.species.table import genera_of

# An effect is half believed once it rests on about this many comparisons.
_DOUBT = 5
# How far a mean moves toward its relatives', and the number of species at which it moves half as far.
_BORROWED, _ENOUGH_SPECIES = 0.6, 30
# That is divided by the number of its sources, to this power.
_LESS_FOR_MORE_SOURCES = 0.6
# A relative's log weight falls by 1 over this many usual squared gaps between neighbours, and gains this in one genus.
_REACH, _SAME_GENUS = 5.0, 6.0


@dataclass(frozen=True)
class Cells:
    """A cell is one species in one source. Every cell counts equally, however many leaves it has."""

    of_leaf: Indices
    species: Indices
    source: Indices

    @classmethod
    def of(cls, labels: Indices, sources: Indices | None) -> Self:
        source = np.zeros(len(labels), int) if sources is None else np.unique(sources, return_inverse=True)[1]
        _, first, cells = np.unique(labels * (source.max() + 1) + source, return_index=True, return_inverse=True)
        return cls(cells, labels[first], source[first])

    @property
    def repeats(self) -> int:
        """How many times a species was seen again in another source."""
        return len(self.species) - len(np.unique(self.species))

    def species_means(self, values: Floats) -> Floats:
        return group_means(group_means(values, self.of_leaf), self.species)


def effects_within_genera(causes: Floats, values: Floats, species: Indices) -> Floats:
    """What each column of `causes` adds to `values`, by ridge regression between rows of the same genus."""
    genus = genera_of(species)[1]
    contrasts = causes - group_means(causes, genus)[genus]
    gram = contrasts.T @ contrasts + _DOUBT * np.eye(causes.shape[1], dtype=np.float32)
    return np.linalg.solve(gram, contrasts.T @ values)


def source_offsets(values: Floats, cells: Cells, species: Indices) -> Floats:
    """For each leaf, what its source adds to every leaf."""
    in_source = (cells.source[:, None] == np.arange(cells.source.max() + 1)).astype(np.float32)
    offsets = effects_within_genera(in_source, group_means(values, cells.of_leaf), species[cells.species])
    return np.asarray(offsets[cells.source[cells.of_leaf]])


def toward_relatives(means: Floats, cells: Cells, species: Indices) -> Floats:
    """Each species' mean, moved toward those of its genus and of its look-alikes.

    A mean comes from a few trees, so much of what sets it apart from its relatives is accident.
    """
    gaps = squared_distances(means, means)
    np.fill_diagonal(gaps, np.inf)
    genus = genera_of(species)[1]
    usual_gap = max(float(np.median(gaps.min(axis=1))), 1e-6)
    kinship = softmax(_SAME_GENUS * (genus[:, None] == genus) - gaps / (_REACH * usual_gap))
    sources = np.bincount(cells.species)[:, None]
    borrowed = _BORROWED * len(means) / (len(means) + _ENOUGH_SPECIES) / sources**_LESS_FOR_MORE_SOURCES
    return np.asarray(means + borrowed * (kinship @ means - means), np.float32)
