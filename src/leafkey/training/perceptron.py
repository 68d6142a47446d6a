"""Fit perceptrons, including from examples that each have several acceptable labels."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from leafkey.arrays import Floats, Indices, Mask
from leafkey.estimator import Blocks, Classifier, matrix
from leafkey.terms import Margin

MOST_DEVIATIONS = 5
_LEARNING_RATE = 2e-3


def _clipped(values: Floats) -> Floats:
    return np.asarray(values.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS), np.float32)


def fit_perceptron(
    features: Floats, labels: Indices, hidden: tuple[int, ...], epochs: int, alpha: float, weights: Floats | None = None
) -> Pipeline:
    """With two labels the perceptron has one score, for the second."""
    scaler = StandardScaler().fit(features)
    net = MLPClassifier(
        hidden, alpha=alpha, batch_size=min(256, len(labels)), learning_rate_init=_LEARNING_RATE, random_state=0
    )
    scaled = _clipped(scaler.transform(features))
    for epoch in range(epochs):
        net.partial_fit(scaled, labels, sample_weight=weights, classes=np.unique(labels))
        # scikit-learn's Adam has no schedule of its own.
        net._optimizer.learning_rate_init = _LEARNING_RATE * (1 - (epoch + 1) / epochs) + 5e-5
    return make_pipeline(scaler, FunctionTransformer(_clipped), net)


class PartialLabelPerceptron(Classifier):
    """Shares each leaf among its allowed margin terms, in proportion to what the round before believed."""

    def __init__(self, blocks: Sequence[str] = (), terms: Sequence[str] = tuple(Margin)) -> None:
        self.blocks, self.terms = blocks, terms

    def fit(self, X: Blocks, y: Mask, sources: Indices | None = None, weights: Floats | None = None) -> Self:
        """`y` says, for each leaf and each of `terms`, whether the term is allowed."""
        rows, columns = np.nonzero(y)
        weights = np.ones(len(X)) if weights is None else weights / weights.mean()
        belief, features = np.ones(y.shape), matrix(X, self.blocks)
        for _ in range(2):
            shares = y * belief / (y * belief).sum(axis=1, keepdims=True)
            self.net_ = fit_perceptron(
                features[rows], np.array(self.terms)[columns], (64,), 20, 0.5, weights[rows] * shares[rows, columns]
            )
            self.classes_ = self.net_.classes_
            belief[:, [self.terms.index(term) for term in self.classes_]] = np.exp(self.decision_function(X)) + 1e-3
        return self

    def decision_function(self, X: Blocks) -> Floats:
        return np.asarray(np.log(self.net_.predict_proba(matrix(X, self.blocks)).clip(1e-30))[:, : len(self.classes_)])
