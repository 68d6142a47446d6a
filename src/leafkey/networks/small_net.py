"""The small learnt scorers that ship with the package. `scripts/train_scorers.py` makes them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from leafkey.arrays import Floats, softmax


@dataclass(frozen=True)
class SmallNet:
    """A perceptron on standardised features, with one output score for each label."""

    labels: tuple[str, ...]
    centre: Floats
    spread: Floats
    layers: tuple[tuple[Floats, Floats], ...]

    def scores(self, features: Floats) -> Floats:
        values = ((features - self.centre) / self.spread).clip(-5, 5).astype(np.float32)
        for weights, bias in self.layers[:-1]:
            values = np.maximum(values @ weights + bias, 0)
        weights, bias = self.layers[-1]
        return np.asarray(values @ weights + bias)

    def probabilities(self, features: Floats) -> dict[str, float]:
        return dict(zip(self.labels, softmax(self.scores(features)).tolist(), strict=True))


@cache
def small_net(name: str) -> SmallNet:
    with files("leafkey").joinpath(f"data/{name}.npz").open("rb") as file, np.load(file) as saved:
        depth = sum(key.startswith("weights") for key in saved)
        layers = tuple((saved[f"weights{n}"].astype(np.float32), saved[f"bias{n}"]) for n in range(depth))
        return SmallNet(tuple(saved["labels"].tolist()), saved["centre"], saved["spread"], layers)
