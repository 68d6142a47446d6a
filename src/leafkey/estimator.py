"""What leafkey's classifiers have in common: scikit-learn's conventions, and a state of plain arrays."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices


class Classifier:
    classes_: Indices
    n_features_in_: int

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        raise NotImplementedError

    def decision_function(self, X: Floats) -> Floats:
        """One score for each of `classes_`; higher is likelier."""
        raise NotImplementedError

    def predict(self, X: Floats) -> Indices:
        return np.asarray(self.classes_[self.decision_function(X).argmax(axis=1)])

    def state(self) -> dict[str, Floats]:
        return {name: np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: Mapping[str, Floats]) -> Self:
        for name, value in state.items():
            if name.endswith("_") and not name.startswith("_"):
                setattr(self, name, value)
        return self
