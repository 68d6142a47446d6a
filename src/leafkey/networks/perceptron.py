"""The small scorers that ship with the package. `scripts/train_scorers.py` makes them."""

import numpy as np

from leafkey.arrays import Floats, softmax
from leafkey.networks.runtime import Network


class Perceptron(Network):
    """From rows of features to one score for each of the labels that its graph names."""

    def scores(self, features: Floats) -> Floats:
        return self(features=features.astype(np.float32))[0]

    def probabilities(self, features: Floats) -> dict[str, float]:
        return dict(zip(self.metadata["labels"].split(), softmax(self.scores(features[None])[0]).tolist(), strict=True))
