"""Fit a perceptron where each example has a set of acceptable labels, and save it for `SmallNet`."""

from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from leafkey.botany.small_net import SmallNet

TARGET = Path(__file__).parents[2] / "src/leafkey/data"


def fit(features, labels, hidden, epochs, alpha, weights=None):
    """A `SmallNet` for labelled examples. With two labels it has one score, for the second."""
    scaler = StandardScaler().fit(features)
    net = MLPClassifier(hidden, alpha=alpha, batch_size=256, learning_rate_init=2e-3, random_state=0)
    scaled = scaler.transform(features).clip(-5, 5).astype(np.float32)
    for epoch in range(epochs):
        net.partial_fit(scaled, labels, sample_weight=weights, classes=np.unique(labels))
        # scikit-learn's Adam has no schedule of its own.
        net._optimizer.learning_rate_init = 2e-3 * (1 - (epoch + 1) / epochs) + 5e-5
    layers = tuple(zip(net.coefs_, net.intercepts_, strict=True))
    return SmallNet(tuple(map(str, net.classes_)), scaler.mean_, scaler.scale_, layers)


def fit_partial_labels(features, allowed, terms, weights, rounds=2, **settings):
    """Share each example among its allowed terms, in proportion to what the last round believed."""
    shares = allowed / allowed.sum(axis=1, keepdims=True)
    rows, columns = np.nonzero(allowed)
    for _ in range(rounds):
        net = fit(features[rows], np.array(terms)[columns], weights=weights[rows] * shares[rows, columns], **settings)
        belief = np.zeros_like(shares)
        belief[:, [terms.index(label) for label in net.labels]] = softmax(net.scores(features), axis=1)
        shares = allowed * (belief + 1e-3)
        shares /= shares.sum(axis=1, keepdims=True)
    return net


def save(net, name):
    arrays = {"labels": np.array(net.labels), "centre": net.centre, "spread": net.spread}
    for depth, (weights, bias) in enumerate(net.layers):
        arrays |= {f"weights{depth}": weights.astype(np.float16), f"bias{depth}": bias.astype(np.float32)}
    np.savez_compressed(TARGET / f"{name}.npz", **arrays)
