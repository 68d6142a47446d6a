"""The methods: which descriptors, and which classifier."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats
from leafkey.estimator import Classifier
from leafkey.naming.descriptors.registry import RESOLUTION_FEATURES
from leafkey.naming.discriminant import Discriminant
from leafkey.naming.fusion import FusedClassifier
from leafkey.papers.cerutti.classifiers import EllipsoidClassifier, NearestNeighbour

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
    "shape": Method(("signature", "teeth", "resolution"), lambda: Discriminant(conditions=RESOLUTION_FEATURES)),
    "fused": Method(
        ("signature", "teeth", "petiole", "form", "soft_view", "sharp_view", "resolution", "texture"), FusedClassifier
    ),
}
