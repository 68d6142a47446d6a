"""What leafkey's classifiers have in common: named blocks of features, and scikit-learn's conventions.

They do not inherit from scikit-learn, since importing it would double the time that `identify` takes to start.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leafkey.arrays import Floats, Indices

Blocks: TypeAlias = NDArray[Any]
"""A structured array with a row for each image and a field for each descriptor: `X[rows]`, `X["teeth"]`."""


def blocks_of(rows: Sequence[Mapping[str, Floats]], sizes: Mapping[str, int]) -> Blocks:
    """Stack rows of descriptors into a structured array. A descriptor that a row lacks is NaN."""
    blocks = np.full(len(rows), np.nan, [(name, np.float32, (size,)) for name, size in sizes.items()])
    for name in sizes:
        if having := [number for number, row in enumerate(rows) if name in row]:
            blocks[name][having] = [rows[number][name] for number in having]
    return blocks


def matrix(X: Blocks, names: Sequence[str]) -> Floats:
    """The named blocks side by side. With no names, X is a plain matrix already."""
    return np.hstack([X[name] for name in names]) if names else np.asarray(X)


def has(X: Blocks, name: str) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(X[name][:, 0]))


class Classifier:
    classes_: Indices

    def fit(self, X: Blocks, y: Indices, sources: Indices | None = None) -> Self:
        raise NotImplementedError

    def decision_function(self, X: Blocks) -> Floats:
        """One score for each of `classes_`; higher is likelier."""
        raise NotImplementedError

    def predict(self, X: Blocks) -> Indices:
        return np.asarray(self.classes_[self.decision_function(X).argmax(axis=1)])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)}")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def state(self) -> dict[str, Floats]:
        """The fitted attributes, as plain arrays."""
        return {name: np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: Mapping[str, Floats]) -> Self:
        vars(self).update({name: value for name, value in state.items() if name.endswith("_") and name[0] != "_"})
        return self
