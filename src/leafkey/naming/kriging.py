"""Estimate the mean of a species with few sources or none, by borrowing from related species.

A species' sample mean comes from a few trees and cameras, so much of its difference from others is noise. Each cell's
mean is modelled as a sum of random effects: genus, name embedding, botanical traits, species, source and noise. The
species' part is estimated by kriging (Gaussian process regression).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices
from leafkey.naming.name_embeddings import name_vectors
from leafkey.species.table import all_species, genera_of, genus_of, lookup
from leafkey.terms import LeafType, Margin


class ImageKind(IntEnum):
    """How a leaf was pictured."""

    CUT_OUT = 0
    WHOLE_VIEW = 1
    SILHOUETTE = 2


# The correlation of a species' effect between each pair of image kinds.
_KIND_CORRELATIONS = np.array([[1, 0.9, 0.5], [0.9, 1, 0.45], [0.5, 0.45, 1]])
_SOURCE_VARIANCE, _KIND_VARIANCE = 1.0, 5.0
# The noise variance, and with it the shrinkage toward relatives, is halved in a model with this many species.
_NOISE_HALVING_SPECIES = 30


@dataclass(frozen=True)
class Variances:
    """The variances of the random effects. Only their ratios matter."""

    genus: float
    name: float
    botany: float
    species: float
    cell: float
    image: float


@dataclass(frozen=True)
class Cells:
    """A cell is the images of one species, from one source, of one `ImageKind`."""

    labels: Indices
    sources: Indices
    kinds: Indices
    counts: Indices

    @classmethod
    def of(cls, labels: Indices, sources: Indices, kinds: Indices) -> tuple[Self, Indices]:
        """The cells, and the index of each image's cell."""
        numbered = [np.unique(column, return_inverse=True)[1] for column in (labels, sources, kinds)]
        _, first, cell, counts = np.unique(
            np.column_stack(numbered), axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        return cls(labels[first], numbered[1][first], kinds[first], counts), cell.ravel()

    @property
    def repeats(self) -> int:
        """The number of (species, source) pairs beyond each species' first."""
        return len(set(zip(self.labels.tolist(), self.sources.tolist(), strict=True))) - len(set(self.labels.tolist()))

    def joined(self, other: "Cells") -> "Cells":
        apart = other.labels, other.sources + self.sources.max() + 1, other.kinds, other.counts
        return Cells(*map(np.concatenate, zip(vars(self).values(), apart, strict=True)))


def species_weights(cells: Cells, species: Indices, variances: Variances) -> Floats:
    """The kriging weight of each cell's mean in each species' mean, of shape (image kinds, species, cells)."""
    names, index = np.unique(np.concatenate([species, cells.labels]), return_inverse=True)
    wanted, own = index[: len(species)], index[len(species) :]
    covariance = species_covariance(list(map(str, names)), variances)
    same_kind = cells.kinds[:, None] == cells.kinds
    same_source = same_kind & (cells.sources[:, None] == cells.sources)
    # Unless some species occurs in several sources, source effects are confounded with species effects.
    source_variance = _SOURCE_VARIANCE if cells.repeats else 0
    noise = (variances.cell + variances.image / cells.counts) * len(species) / (len(species) + _NOISE_HALVING_SPECIES)
    between_cells = covariance[np.ix_(own, own)] * _KIND_CORRELATIONS[np.ix_(cells.kinds, cells.kinds)] + np.diag(noise)
    between_cells += source_variance * same_source + _KIND_VARIANCE * same_kind
    with_cells = [
        covariance[np.ix_(wanted, own)] * _KIND_CORRELATIONS[kind, cells.kinds] + _KIND_VARIANCE * (cells.kinds == kind)
        for kind in ImageKind
    ]
    weights = np.linalg.solve(between_cells, np.vstack(with_cells).T).T
    return weights.reshape(len(ImageKind), len(species), -1).astype(np.float32)


def species_covariance(names: Sequence[str], variances: Variances) -> Floats:
    """The prior covariance between species' means. A genus's name stands for the mean of its species."""
    members: dict[str, list[str]] = {}
    for one in all_species():
        members.setdefault(genus_of(one.name), []).append(one.name)
    meant = [members.get(name, [name]) for name in names]
    everyone = list(dict.fromkeys(name for own in meant for name in own))
    embedded, botany = name_vectors(everyone), np.array(list(map(_botanical_traits, everyone)))
    traits = dict(
        zip(everyone, np.hstack([variances.name**0.5 * embedded, variances.botany**0.5 * botany]), strict=True)
    )
    described = np.array([np.mean([traits[name] for name in own], axis=0) for own in meant])
    genus = genera_of(names)[1]
    covariance = described @ described.T + variances.genus * (genus[:, None] == genus)
    # A species that the table lacks gets the name and botany variances as independent variance of its own.
    unexplained = np.where(described.any(axis=1), 0, variances.name + variances.botany)
    return np.asarray(covariance + np.diag(variances.species + unexplained))


def _botanical_traits(name: str) -> Floats:
    one = lookup(name)
    margins = np.isin(list(Margin), one.margins) / max(len(one.margins), 1) ** 0.5
    return np.array([*(one.leaf_type is kind for kind in LeafType), *margins, max(one.lobes, default=0) > 1], float)
