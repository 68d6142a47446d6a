"""What to believe of a species that was seen through few sources or none, given what its relatives look like.

A species' mean comes from a few trees and cameras, so much of what sets it apart is accident. Each cell's mean is
taken as the sum of effects of its genus, its name, its kind of leaf, the species itself, its source and chance, and
the species' share is estimated by kriging.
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


# How far what sets a species apart in one look does so in another.
_KIND_CORRELATIONS = np.array([[1, 0.9, 0.5], [0.9, 1, 0.45], [0.5, 0.45, 1]])
_SOURCE_VARIANCE, _KIND_VARIANCE = 1.0, 5.0
# With this many species, relatives count half as much as they would with very many.
ENOUGH_SPECIES = 30


@dataclass(frozen=True)
class Variances:
    """Only their ratios matter."""

    genus: float
    name: float
    botany: float
    species: float
    cell: float
    image: float


@dataclass(frozen=True)
class Cells:
    """A cell is the images of one species from one source in one look."""

    labels: Indices
    sources: Indices
    kinds: Indices
    counts: Indices

    @classmethod
    def of(cls, labels: Indices, sources: Indices, kinds: Indices) -> tuple[Self, Indices]:
        """The cells, and each image's."""
        numbered = [np.unique(column, return_inverse=True)[1] for column in (labels, sources, kinds)]
        _, first, cell, counts = np.unique(
            np.column_stack(numbered), axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        return cls(labels[first], numbered[1][first], kinds[first], counts), cell.ravel()

    @property
    def repeats(self) -> int:
        """How many times a species was seen again in another source."""
        return len(set(zip(self.labels.tolist(), self.sources.tolist(), strict=True))) - len(set(self.labels.tolist()))

    def joined(self, other: "Cells") -> "Cells":
        apart = other.labels, other.sources + self.sources.max() + 1, other.kinds, other.counts
        return Cells(*map(np.concatenate, zip(vars(self).values(), apart, strict=True)))


def species_weights(cells: Cells, species: Indices, variances: Variances) -> Floats:
    """For each look and each of `species`, the weight of every cell's mean in its own."""
    names, index = np.unique(np.concatenate([species, cells.labels]), return_inverse=True)
    wanted, own = index[: len(species)], index[len(species) :]
    kin = _species_covariance(list(map(str, names)), variances)
    same_kind = cells.kinds[:, None] == cells.kinds
    same_source = same_kind & (cells.sources[:, None] == cells.sources)
    # Within one source, a source's effect cannot be told from a species'.
    source_variance = _SOURCE_VARIANCE if cells.repeats else 0
    chance = (variances.cell + variances.image / cells.counts) * len(species) / (len(species) + ENOUGH_SPECIES)
    between_cells = kin[np.ix_(own, own)] * _KIND_CORRELATIONS[np.ix_(cells.kinds, cells.kinds)] + np.diag(chance)
    between_cells += source_variance * same_source + _KIND_VARIANCE * same_kind
    with_cells = [
        kin[np.ix_(wanted, own)] * _KIND_CORRELATIONS[kind, cells.kinds] + _KIND_VARIANCE * (cells.kinds == kind)
        for kind in ImageKind
    ]
    weights = np.linalg.solve(between_cells, np.vstack(with_cells).T).T
    return weights.reshape(len(ImageKind), len(species), -1).astype(np.float32)


def _species_covariance(names: Sequence[str], variances: Variances) -> Floats:
    """The covariance of species' looks. A genus's name stands for the mean of its species."""
    members: dict[str, list[str]] = {}
    for one in all_species():
        members.setdefault(genus_of(one.name), []).append(one.name)
    meant = [members.get(name, [name]) for name in names]
    everyone = list(dict.fromkeys(name for own in meant for name in own))
    embedded, botany = name_vectors(everyone), np.array(list(map(_botany, everyone)))
    traits = dict(
        zip(everyone, np.hstack([variances.name**0.5 * embedded, variances.botany**0.5 * botany]), strict=True)
    )
    described = np.array([np.mean([traits[name] for name in own], axis=0) for own in meant])
    genus = genera_of(names)[1]
    kin = described @ described.T + variances.genus * (genus[:, None] == genus)
    # What the table does not say of a species is left to its own images.
    unsaid = np.where(described.any(axis=1), 0, variances.name + variances.botany)
    return np.asarray(kin + np.diag(variances.species + unsaid))


def _botany(name: str) -> Floats:
    one = lookup(name)
    margins = np.isin(list(Margin), one.margins) / max(len(one.margins), 1) ** 0.5
    return np.array([*(one.leaf_type is kind for kind in LeafType), *margins, max(one.lobes, default=0) > 1], float)
