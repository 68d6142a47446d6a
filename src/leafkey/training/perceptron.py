"""Fit the `SmallNet`s, including from examples that each have several acceptable labels."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from leafkey.arrays import Floats, Indices, Mask, softmax
from leafkey.estimator import Classifier
from leafkey.networks.small_net import SmallNet

_LEARNING_RATE = 2e-3


def fit_net(
    features: Floats, labels: Indices, hidden: tuple[int, ...], epochs: int, alpha: float, weights: Floats | None = None
) -> SmallNet:
    """With two labels the net has one score, for the second."""
    scaler = StandardScaler().fit(features)
    net = MLPClassifier(
        hidden, alpha=alpha, batch_size=min(256, len(labels)), learning_rate_init=_LEARNING_RATE, random_state=0
    )
    scaled = scaler.transform(features).clip(-5, 5).astype(np.float32)
    for epoch in range(epochs):
        net.partial_fit(scaled, labels, sample_weight=weights, classes=np.unique(labels))
        # scikit-learn's Adam has no schedule of its own.
        net._optimizer.learning_rate_init = _LEARNING_RATE * (1 - (epoch + 1) / epochs) + 5e-5
    layers = tuple(zip(net.coefs_, net.intercepts_, strict=True))
    return SmallNet(tuple(map(str, net.classes_)), scaler.mean_, scaler.scale_, layers)


class PartialLabelPerceptron(Classifier):
    """Shares each leaf among its allowed terms, in proportion to what the round before believed."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = terms

    def fit(self, X: Floats, y: Mask, sources: Indices | None = None, weights: Floats | None = None) -> Self:
        """`y` says, for each leaf and each of `terms`, whether the term is allowed."""
        rows, columns = np.nonzero(y)
        weights = np.ones(len(X)) if weights is None else weights / weights.mean()
        belief = np.ones(y.shape)
        for _ in range(2):
            shares = y * belief / (y * belief).sum(axis=1, keepdims=True)
            self.net = fit_net(
                X[rows], np.array(self.terms)[columns], (64,), 20, 0.5, weights[rows] * shares[rows, columns]
            )
            self.classes_ = np.array(self.net.labels)
            belief[:, [self.terms.index(term) for term in self.classes_]] = softmax(self.decision_function(X)) + 1e-3
        return self

    def decision_function(self, X: Floats) -> Floats:
        scores = self.net.scores(X)
        return scores if len(self.classes_) != 2 else np.hstack([-scores, scores]) / 2
