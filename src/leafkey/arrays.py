"""Type aliases for the arrays that pass between stages, and a few shared array functions."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# OpenCV's and SciPy's signatures do not keep element types, so these names carry the meaning instead.
Pixels: TypeAlias = NDArray[Any]
"""An upright RGB image, uint8, of shape (height, width, 3)."""

Mask: TypeAlias = NDArray[Any]
"""A boolean image."""

Points: TypeAlias = NDArray[Any]
"""Float (x, y) rows, or one such pair. (0, 0) is the centre of the top left pixel."""

Floats: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[Any]


def group_means(values: Floats, groups: Indices) -> Floats:
    """The mean row of each group. Groups are numbered from 0, and none is empty."""
    order = groups.argsort(kind="stable")
    counts = np.bincount(groups)
    return np.asarray(np.add.reduceat(values[order], np.cumsum(counts) - counts) / counts[:, None].astype(values.dtype))


def softmax(scores: Floats) -> Floats:
    """Softmax along the last axis. Importing SciPy's would add a third of a second to every command's start."""
    exponentials = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=-1, keepdims=True))


def sigmoid(logits: Floats) -> Floats:
    """Probabilities from logits."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def percentiles(values: Floats, *ranks: float) -> Floats:
    """Of each column, as `np.percentile` gives them. For arrays this small, sorting is several times quicker."""
    ordered, at = np.sort(values, axis=0), np.multiply(ranks, (len(values) - 1) / 100)
    below, above = ordered[np.floor(at).astype(int)], ordered[np.ceil(at).astype(int)]
    return np.asarray(below + (at % 1)[:, None] * (above - below))


def median(values: Floats | Sequence[float]) -> float:
    """Of a few numbers, for which `np.median` spends most of its time on checks."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
