"""Linear discriminants that discount what differs between sources, with several prototypes for each species."""

from typing import Self

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, group_means, squared_distances
from leafkey.estimator import Classifier
from leafkey.naming.sources import Cells, effects_within_genera, source_offsets, toward_relatives

_MOST_AXES = 240
_MANTISSA_BITS = 7
_MOST_PROTOTYPES = 20
_LEAVES_PER_PROTOTYPE = 2
# The differences between sources are known from few examples, so they count for a little less.
_SOURCE_SHARE = 0.7
_NEAR_SHARE_ONE_SOURCE, _NEAR_SHARE_SEVERAL = 0.9, 0.2
# How many species count as look-alikes, and their share of the covariance near them.
_NEIGHBOURS, _LOCAL_SHARE = 15, 0.2


class Discriminant(Classifier):
    """Scores are minus half a squared Mahalanobis distance, to a species' mean and to its nearest prototype.

    The covariance is that of leaves within one species and source, plus that of sources within one species,
    plus `shrinkage` times their mean variance on the diagonal. The last `conditions` columns of X describe the
    image and not the leaf. They are no evidence, and serve only to take their effect out of the others.
    """

    def __init__(self, shrinkage: float = 0.02, conditions: int = 0) -> None:
        self.shrinkage, self.conditions = shrinkage, conditions

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.n_features_in_ = X.shape[1]
        self.classes_, labels = np.unique(y, return_inverse=True)
        cells = Cells.of(labels, sources)
        self.centre_ = X.mean(axis=0, dtype=np.float32)
        spread = X.std(axis=0, dtype=np.float32)
        spread[spread < 1e-5] = np.inf
        # Conditions keep their own units, so that one which hardly varied is not taken to have a huge effect.
        first_condition = X.shape[1] - self.conditions
        spread[first_condition:] = 1
        values, conditions = np.split(((X - self.centre_) / spread).astype(np.float32), [first_condition], axis=1)
        effects = np.zeros((self.conditions, values.shape[1]), np.float32)
        # Within one source, conditions and species cannot be told apart.
        if cells.repeats:
            effects = effects_within_genera(conditions, values, self.classes_[labels])
            values = values - conditions @ effects
            values -= source_offsets(values, cells, self.classes_)

        projection = _best_axes(values, cells, self.shrinkage)
        self.projection_ = _rounded(np.vstack([projection, -effects @ projection]) / spread[:, None])
        projected = values @ projection
        self.means_ = cells.species_means(projected)
        if cells.repeats:
            self.means_ = toward_relatives(self.means_, cells, self.classes_)

        prototypes = [_prototypes(projected[labels == label]) for label in range(len(self.classes_))]
        self.prototypes_ = _rounded(np.concatenate(prototypes))
        self.first_prototype_ = np.cumsum([0, *map(len, prototypes[:-1])])
        self.near_share_ = _NEAR_SHARE_SEVERAL if cells.repeats else _NEAR_SHARE_ONE_SOURCE
        return self

    def decision_function(self, X: Floats) -> Floats:
        points = (X - self.centre_).astype(np.float32) @ self.projection_
        distances = squared_distances(points, self.means_)
        closest = distances.argmin(axis=1)
        for species in np.unique(closest):
            rows, metric = closest == species, self._metric_around(species)
            at, means, prototypes = (array @ metric for array in (points[rows], self.means_, self.prototypes_))
            nearest = np.minimum.reduceat(squared_distances(at, prototypes), self.first_prototype_, axis=1)
            distances[rows] = self.near_share_ * nearest + (1 - self.near_share_) * squared_distances(at, means)
        return -distances / 2

    def _metric_around(self, species: int) -> Floats:
        """A map that discounts the ways in which a species and its look-alikes vary: oaks vary unlike limes."""
        neighbours = ((self.means_ - self.means_[species]) ** 2).sum(axis=1).argsort()[:_NEIGHBOURS]
        of_species = np.split(self.prototypes_, self.first_prototype_[1:])
        variation = np.vstack(
            [(of_species[n] - of_species[n].mean(axis=0)) / len(of_species[n]) ** 0.5 for n in neighbours]
        )
        covariance = variation.T @ variation
        covariance *= _LOCAL_SHARE * len(covariance) / max(float(covariance.trace()), 1e-9)
        covariance[np.diag_indices_from(covariance)] += 1 - _LOCAL_SHARE
        return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _best_axes(values: Floats, cells: Cells, shrinkage: float) -> Floats:
    """The axes that best tell the species apart, scaled so that a species' leaves spread equally along each."""
    cell_means = group_means(values, cells.of_leaf)
    means = group_means(cell_means, cells.species)
    within, between = values - cell_means[cells.of_leaf], cell_means - means[cells.species]
    covariance = within.T @ within / len(within) + between.T @ between / max(cells.repeats, 10) * _SOURCE_SHARE
    # A handful of leaves says little about covariance, and gets more shrinkage.
    ridge = (shrinkage + 10 / len(values)) * max(float(covariance.diagonal().mean()), 1e-3)
    covariance[np.diag_indices_from(covariance)] += ridge

    # With few species, the axes between their means would not show a leaf that is like none of them.
    anchors = np.vstack([means, values[:: max(1, len(values) // 30)]]) if len(means) < 20 else means
    directions = scipy.linalg.solve(covariance, anchors.T, assume_a="pos", check_finite=False)
    strengths, axes = np.linalg.eigh((anchors @ directions).astype(float))
    kept = np.flatnonzero(strengths > 1e-5 * strengths[-1])[-_MOST_AXES:]
    return np.asarray(directions @ axes[:, kept] / np.sqrt(strengths[kept]), np.float32)


def _rounded(values: Floats) -> Floats:
    """To two digits. The rest would not compress in a model file."""
    mantissas, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissas * 2**_MANTISSA_BITS), exponents - _MANTISSA_BITS), np.float32)


def _prototypes(points: Floats) -> Floats:
    count = min(len(points) // _LEAVES_PER_PROTOTYPE, _MOST_PROTOTYPES)
    if count < 2:
        return np.asarray(points.mean(axis=0, keepdims=True))
    points = points[:: 1 + len(points) // 2000]
    clusters = scipy.cluster.hierarchy.fcluster(scipy.cluster.hierarchy.linkage(points, "ward"), count, "maxclust")
    return group_means(points, np.unique(clusters, return_inverse=True)[1])
