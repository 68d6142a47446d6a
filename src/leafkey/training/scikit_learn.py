"""The methods as scikit-learn estimators. Kept apart, since importing scikit-learn would double `identify`'s start."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline

from leafkey.arrays import Floats, Indices
from leafkey.imaging.photo import ImageSource, read_photo
from leafkey.naming.descriptors.registry import describe
from leafkey.naming.methods import METHODS
from leafkey.training.extraction import main_specimen


class LeafFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from images to one method's features."""

    def __init__(self, method: str = "shape") -> None:
        self.method = method

    def fit(self, X: Any, y: Any = None) -> Self:
        self.method_ = METHODS[self.method]
        return self

    def transform(self, X: Iterable[ImageSource]) -> Floats:
        names = self.method_.descriptors
        specimens = (main_specimen(read_photo(image).pixels, names) for image in X)
        return self.method_.features(describe(specimen, names) for specimen in specimens)


class LeafClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One method's classifier, for that method's features."""

    def __init__(self, method: str = "shape") -> None:
        self.method = method

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.classifier_ = METHODS[self.method].classifier().fit(X, np.asarray(y), sources)
        self.classes_ = self.classifier_.classes_
        return self

    def decision_function(self, X: Floats) -> Floats:
        scores = self.classifier_.decision_function(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Floats) -> Indices:
        return self.classifier_.predict(X)


def pipeline(method: str) -> Pipeline:
    """A method as a scikit-learn pipeline over images, for `cross_validate` and the like."""
    return make_pipeline(LeafFeatures(method), LeafClassifier(method))
