"""The methods: which descriptors, and which classifier."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline, make_pipeline

from leafkey.arrays import Floats
from leafkey.descriptors.registry import describe
from leafkey.imaging.photo import ImageSource, read_photo
from leafkey.learning.discriminant import Discriminant
from leafkey.learning.estimator import Classifier
from leafkey.learning.extraction import main_specimen
from leafkey.learning.fusion import FusedClassifier
from leafkey.learning.paper_classifiers import EllipsoidClassifier, NearestNeighbour

DEFAULT_METHOD = "fused"


@dataclass(frozen=True)
class Method:
    descriptors: tuple[str, ...]
    classifier: Callable[[], Classifier]

    def features(self, vectors: Iterable[Mapping[str, Floats]]) -> Floats:
        """One row for each leaf."""
        return np.array([np.concatenate([one[name] for name in self.descriptors]) for one in vectors])


METHODS = {
    "quartile": Method(("quartile",), NearestNeighbour),
    "hu": Method(("hu",), NearestNeighbour),
    "quartile+hu": Method(("quartile", "hu"), NearestNeighbour),
    "botanical": Method(("polygon", "ends", "margin"), lambda: EllipsoidClassifier((12, 14, 11))),
    "botanical-no-margin": Method(("polygon", "ends"), lambda: EllipsoidClassifier((12, 14))),
    "shape": Method(("signature", "teeth"), Discriminant),
    "fused": Method(("signature", "teeth", "soft_view", "sharp_view", "texture"), FusedClassifier),
}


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


def pipeline(method: str) -> Pipeline:
    """A method as a scikit-learn pipeline over images, for `cross_validate` and the like."""
    return make_pipeline(LeafFeatures(method), METHODS[method].classifier())
