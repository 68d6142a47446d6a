"""Linear discriminants that discount what differs between sources, with several prototypes for each species."""

from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import solve

from leafkey.arrays import Floats, Indices
from leafkey.learning.estimator import Classifier

_MOST_AXES = 200
_MOST_PROTOTYPES = 20
_LEAVES_PER_PROTOTYPE = 2
_NEAR_SHARE_ONE_SOURCE, _NEAR_SHARE_SEVERAL = 0.9, 0.45


def group_means(values: Floats, groups: Indices) -> Floats:
    order = groups.argsort(kind="stable")
    counts = np.bincount(groups)
    return np.asarray(np.add.reduceat(values[order], np.cumsum(counts) - counts) / counts[:, None].astype(values.dtype))


def cells_of(labels: Indices, sources: Indices | None) -> tuple[Indices, Indices]:
    """Number each pairing of species and source: the cell of each leaf, and the species of each cell."""
    source = np.zeros(len(labels), int) if sources is None else np.unique(sources, return_inverse=True)[1]
    _, first, cells = np.unique(labels * (source.max() + 1) + source, return_index=True, return_inverse=True)
    return cells, labels[first]


class Discriminant(Classifier):
    """Scores are minus half a squared Mahalanobis distance, to a species' mean and to its nearest prototype.

    The covariance is that of leaves within one species and source, plus that of sources within one species,
    plus `shrinkage` times their mean variance on the diagonal.
    """

    def __init__(self, shrinkage: float = 0.05) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.n_features_in_ = X.shape[1]
        self.classes_, labels = np.unique(y, return_inverse=True)
        cells, species_of_cell = cells_of(labels, sources)
        self.centre_ = X.mean(axis=0, dtype=np.float32)
        spread = X.std(axis=0, dtype=np.float32)
        spread[spread < 1e-5] = np.inf
        values = ((X - self.centre_) / spread).astype(np.float32)

        cell_means = group_means(values, cells)
        # Each source of a species counts equally, however many images it has.
        means = group_means(cell_means, species_of_cell)
        within, between = values - cell_means[cells], cell_means - means[species_of_cell]
        extra_cells = len(cell_means) - len(means)
        covariance = within.T @ within / len(within) + between.T @ between / max(extra_cells, 10)
        # A handful of leaves says little about covariance, and gets more shrinkage.
        ridge = (self.shrinkage + 10 / len(X)) * max(float(covariance.diagonal().mean()), 1e-3)
        covariance[np.diag_indices_from(covariance)] += ridge

        # With few species, the axes between their means would not show a leaf that is like none of them.
        anchors = np.vstack([means, values[:: max(1, len(values) // 30)]]) if len(means) < 20 else means
        directions = solve(covariance, anchors.T, assume_a="pos", check_finite=False)
        strengths, axes = np.linalg.eigh((anchors @ directions).astype(float))
        kept = np.flatnonzero(strengths > 1e-5 * strengths[-1])[-_MOST_AXES:]
        projection = (directions @ axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32)
        self.projection_ = projection / spread[:, None]
        self.means_ = means @ projection

        projected = values @ projection
        prototypes = [_prototypes(projected[labels == label]) for label in range(len(means))]
        # Three digits are plenty, and the rest would not compress in a model file.
        self.prototypes_ = np.concatenate(prototypes).astype(np.float16).astype(np.float32)
        self.first_prototype_ = np.cumsum([0, *map(len, prototypes[:-1])])
        self.near_share_ = _NEAR_SHARE_SEVERAL if extra_cells else _NEAR_SHARE_ONE_SOURCE
        return self

    def discount(self, share: float) -> None:
        """Scale every score by `share`."""
        for array in (self.projection_, self.means_, self.prototypes_):
            array *= share**0.5

    def project(self, X: Floats) -> Floats:
        return np.asarray((X - self.centre_).astype(np.float32) @ self.projection_)

    def score_projected(self, points: Floats) -> Floats:
        nearest = np.minimum.reduceat(_squared_distances(points, self.prototypes_), self.first_prototype_, axis=1)
        return np.asarray(
            -(self.near_share_ * nearest + (1 - self.near_share_) * _squared_distances(points, self.means_)) / 2
        )

    def decision_function(self, X: Floats) -> Floats:
        return self.score_projected(self.project(X))


def _squared_distances(a: Floats, b: Floats) -> Floats:
    return np.asarray((a**2).sum(axis=1)[:, None] - 2 * a @ b.T + (b**2).sum(axis=1))


def _prototypes(points: Floats) -> Floats:
    count = min(len(points) // _LEAVES_PER_PROTOTYPE, _MOST_PROTOTYPES)
    if count < 2:
        return np.asarray(points.mean(axis=0, keepdims=True))
    points = points[:: 1 + len(points) // 2000]
    clusters = fcluster(linkage(points, "ward"), count, "maxclust")
    return group_means(points, np.unique(clusters, return_inverse=True)[1])
