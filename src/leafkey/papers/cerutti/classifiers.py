"""The classifiers of margins (5.1) and of species (5.2)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, Mask
from leafkey.estimator import Blocks, Classifier, matrix
from leafkey.papers.cerutti.polygon import MAX_PAIRS
from leafkey.terms import Margin

# In units of each parameter's spread over all leaves. Without it, a class of three leaves would be a needle.
_SIGMA_FLOOR = 0.15
_MIN_CLASS_SHARE = 0.1
# Puts every class with another number of lobes behind every class with the same.
_OTHER_LOBE_COUNT = 100.0
FUZZINESS = 1.8


class EllipsoidClassifier(Classifier):
    """A class for each species and lobe count, ranked by distance to its ellipsoids (Cerutti et al., 5.2).

    The block `lobe_pairs` counts pairs of lobes, and each of `blocks` is one set of parameters.
    """

    def __init__(self, blocks: Sequence[str] = ("polygon", "ends", "margin")) -> None:
        self.blocks = blocks

    def fit(self, X: Blocks, y: Indices, sources: Indices | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        parameters = matrix(X, self.blocks)
        self.centre_, self.spread_ = parameters.mean(axis=0), np.maximum(parameters.std(axis=0), 1e-6)
        self.starts_ = np.cumsum([0, *(X[name].shape[1] for name in self.blocks[:-1])])
        pairs, values = self._split(X)
        kinds = [
            (label, count)
            for label in range(len(self.classes_))
            for count in range(MAX_PAIRS + 1)
            if (pairs[labels == label] == count).mean() >= _MIN_CLASS_SHARE
        ]
        self.label_, self.pairs_ = np.array(kinds).T
        members = (labels[:, None] == self.label_) & (pairs[:, None] == self.pairs_)
        self.means_ = np.array([values[own].mean(axis=0) for own in members.T])
        self.sigmas_ = np.array([values[own].std(axis=0) for own in members.T]).clip(_SIGMA_FLOOR)
        own_distances = [self._to_ellipsoid(values[own], kind) for kind, own in enumerate(members.T)]
        self.weights_ = 1 / np.concatenate(own_distances).mean(axis=0).clip(1e-3)
        return self

    def decision_function(self, X: Blocks) -> Floats:
        pairs, values = self._split(X)
        distances = np.column_stack(
            [self._to_ellipsoid(values, kind) @ self.weights_ for kind in range(len(self.label_))]
        )
        distances += _OTHER_LOBE_COUNT * (pairs[:, None] != self.pairs_)
        return np.asarray(
            -np.minimum.reduceat(distances, np.searchsorted(self.label_, np.arange(len(self.classes_))), axis=1)
        )

    def _split(self, X: Blocks) -> tuple[Indices, Floats]:
        return X["lobe_pairs"][:, 0].astype(int).clip(max=MAX_PAIRS), (
            matrix(X, self.blocks) - self.centre_
        ) / self.spread_

    def _to_ellipsoid(self, values: Floats, kind: int) -> Floats:
        """Distance from each row to the surface of one class's ellipsoid, for each parameter set."""
        offsets = values - self.means_[kind]
        euclidean = np.sqrt(np.add.reduceat(offsets**2, self.starts_, axis=1))
        mahalanobis = np.sqrt(np.add.reduceat((offsets / self.sigmas_[kind]) ** 2, self.starts_, axis=1))
        return np.asarray(euclidean * (1 - 1 / mahalanobis.clip(1)))


class FuzzyMarginClassifier(Classifier):
    """Fuzzy c-means in which a leaf may belong only to its species' terms (Cerutti et al., 5.1)."""

    def __init__(self, blocks: Sequence[str] = (), terms: Sequence[str] = tuple(Margin)) -> None:
        self.blocks, self.terms = blocks, terms

    def fit(self, X: Blocks, y: Mask, sources: Indices | None = None) -> Self:
        """`y` says, for each leaf and each of `terms`, whether the term is allowed."""
        X, used = matrix(X, self.blocks), y.any(axis=0)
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

    def decision_function(self, X: Blocks) -> Floats:
        values = (matrix(X, self.blocks) - self.centre_) / self.spread_
        return np.asarray(-np.linalg.norm((values[:, None] - self.means_) / self.sigmas_, axis=2))
