"""The classifiers of the two papers."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, Mask
from leafkey.estimator import Classifier
from leafkey.papers.cerutti.polygon import MOST_PAIRS

# In units of each parameter's spread over all leaves. Without it, a class of three leaves would be a needle.
_SIGMA_FLOOR = 0.15
_MIN_CLASS_SHARE = 0.1
# Puts every class with another number of lobes behind every class with the same.
_OTHER_LOBE_COUNT = 100.0
FUZZINESS = 1.8


class NearestNeighbour(Classifier):
    """1-NN by city-block distance, on features scaled to the training range (Hamid and Al-Haddad, 3.3)."""

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.n_features_in_ = X.shape[1]
        order = labels.argsort(kind="stable")
        self.low_, self.range_ = X.min(axis=0), np.maximum(np.ptp(X, axis=0), 1e-12)
        self.examples_ = ((X - self.low_) / self.range_)[order]
        self.first_of_class_ = np.searchsorted(labels[order], np.arange(len(self.classes_)))
        return self

    def decision_function(self, X: Floats) -> Floats:
        distances = scipy.spatial.distance.cdist((X - self.low_) / self.range_, self.examples_, "cityblock")
        return np.asarray(-np.minimum.reduceat(distances, self.first_of_class_, axis=1))


class EllipsoidClassifier(Classifier):
    """A class for each species and lobe count, ranked by distance to its ellipsoids (Cerutti et al., 5.2).

    The first column of X counts pairs of lobes. The rest are the parameter sets, of the given `sizes`.
    """

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = sizes

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.n_features_in_ = X.shape[1]
        self.centre_, self.spread_ = X[:, 1:].mean(axis=0), np.maximum(X[:, 1:].std(axis=0), 1e-6)
        pairs, values = self._split(X)
        kinds = [
            (label, count)
            for label in range(len(self.classes_))
            for count in range(MOST_PAIRS + 1)
            if (pairs[labels == label] == count).mean() >= _MIN_CLASS_SHARE
        ]
        self.label_, self.pairs_ = np.array(kinds).T
        members = (labels[:, None] == self.label_) & (pairs[:, None] == self.pairs_)
        self.means_ = np.array([values[own].mean(axis=0) for own in members.T])
        self.sigmas_ = np.array([values[own].std(axis=0) for own in members.T]).clip(_SIGMA_FLOOR)
        own_distances = [self._to_ellipsoid(values[own], kind) for kind, own in enumerate(members.T)]
        self.weights_ = 1 / np.concatenate(own_distances).mean(axis=0).clip(1e-3)
        return self

    def decision_function(self, X: Floats) -> Floats:
        pairs, values = self._split(X)
        distances = np.column_stack(
            [self._to_ellipsoid(values, kind) @ self.weights_ for kind in range(len(self.label_))]
        )
        distances += _OTHER_LOBE_COUNT * (pairs[:, None] != self.pairs_)
        return np.asarray(
            -np.minimum.reduceat(distances, np.searchsorted(self.label_, np.arange(len(self.classes_))), axis=1)
        )

    def _split(self, X: Floats) -> tuple[Indices, Floats]:
        return X[:, 0].astype(int).clip(max=MOST_PAIRS), (X[:, 1:] - self.centre_) / self.spread_

    def _to_ellipsoid(self, values: Floats, kind: int) -> Floats:
        """Distance from each row to the surface of one class's ellipsoid, for each parameter set."""
        starts = np.cumsum([0, *self.sizes[:-1]])
        offsets = values - self.means_[kind]
        euclidean = np.sqrt(np.add.reduceat(offsets**2, starts, axis=1))
        mahalanobis = np.sqrt(np.add.reduceat((offsets / self.sigmas_[kind]) ** 2, starts, axis=1))
        return np.asarray(euclidean * (1 - 1 / mahalanobis.clip(1)))


class FuzzyMarginClassifier(Classifier):
    """Fuzzy c-means in which a leaf may belong only to its species' terms (Cerutti et al., 5.1)."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = terms

    def fit(self, X: Floats, y: Mask, sources: Indices | None = None) -> Self:
        """`y` says, for each leaf and each of `terms`, whether the term is allowed."""
        used = y.any(axis=0)
        self.classes_, allowed = np.array(self.terms)[used], y[:, used]
        self.centre_, self.spread_ = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-6)
        values = (X - self.centre_) / self.spread_
        memberships = allowed / allowed.sum(axis=1, keepdims=True)
        for _ in range(200):
            weights = memberships**FUZZINESS
            self.means_ = weights.T @ values / weights.sum(axis=0)[:, None]
            closeness = allowed * scipy.spatial.distance.cdist(values, self.means_).clip(1e-6) ** (-2 / (FUZZINESS - 1))
            previous, memberships = memberships, closeness / closeness.sum(axis=1, keepdims=True)
            if np.abs(memberships - previous).max() < 1e-4:
                break
        variances = (
            np.einsum("nc,nck->ck", weights, (values[:, None] - self.means_) ** 2) / weights.sum(axis=0)[:, None]
        )
        self.sigmas_ = np.sqrt(variances).clip(_SIGMA_FLOOR)
        return self

    def decision_function(self, X: Floats) -> Floats:
        values = (X - self.centre_) / self.spread_
        return np.asarray(-np.linalg.norm((values[:, None] - self.means_) / self.sigmas_, axis=2))
