"""The `fused` classifier: one discriminant each for the outline, the form and the two views."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, group_means
from leafkey.estimator import Classifier
from leafkey.naming.descriptors.appearance import EMBEDDING_SIZE
from leafkey.naming.descriptors.coarse_outline import FORM_SIZE
from leafkey.naming.descriptors.registry import RESOLUTION_FEATURES
from leafkey.naming.discriminant import Discriminant
from leafkey.naming.sources import Cells

_PARTS = ("outline", "form", "soft", "sharp")
_IS_VIEW = np.array([False, False, True, True])
_SHRINKAGES = (0.06, 0.1, 0.25, 0.25)
_WEIGHTS = np.array([1.1, 0.7, 1.0, 1.0])
# On bare silhouettes the other parts mostly repeat the outline, and less exactly.
_SILHOUETTE_WEIGHTS = np.array([1.1, 0.2, 0.35, 0.35])
# A blade whose lightness varies less than this is a silhouette.
_FLAT = 0.012
_MIN_PHOTOS_TO_IMAGINE = 100
_RIDGE = 0.1
# Imagined views are blander than real ones, and would lie near to every leaf without this share of their error.
_IMAGINED_PENALTY = 0.3


class FusedClassifier(Classifier):
    """Scores are minus the geometric mean of the parts' distances, so one part that is far off cannot veto the rest.

    The columns of X are the outline's features, the form, the soft view, the sharp view, the resolution and the
    texture. A silhouette has no appearance, and taken as it is would never match a photo of its species. Where there
    are photos to learn from, a training silhouette's views are imagined from its shape by ridge regression, and a
    silhouette to be named is judged by its shape alone.
    """

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.n_features_in_ = X.shape[1]
        self.classes_, labels = np.unique(y, return_inverse=True)
        blocks, flat = _split(X)
        self.imagines_ = (~flat).sum() >= max(_MIN_PHOTOS_TO_IMAGINE, flat.sum())
        self.weights_ = _SILHOUETTE_WEIGHTS if flat.all() else _WEIGHTS
        self.penalties_ = np.zeros((len(_PARTS), len(self.classes_)))
        silhouette_share = Cells.of(labels, sources).species_means(flat[:, None].astype(float))[:, 0]
        self.parts = [Discriminant(shrinkage, RESOLUTION_FEATURES) for shrinkage in _SHRINKAGES]
        for number, (part, block) in enumerate(zip(self.parts, blocks, strict=True)):
            if not (_IS_VIEW[number] and self.imagines_ and flat.any()):
                part.fit(block, y, sources)
                continue
            imagined = _imagined(block, np.hstack(blocks[:2]), ~flat)
            part.fit(np.where(flat[:, None], imagined, block), y, sources)
            error = _species_error((block - imagined)[~flat] @ part.projection_, labels[~flat])
            self.penalties_[number] = _IMAGINED_PENALTY * error / 2 * silhouette_share**2
        return self

    def decision_function(self, X: Floats) -> Floats:
        blocks, flat = _split(X)
        scores = np.array([part.decision_function(block) for part, block in zip(self.parts, blocks, strict=True)])
        distances = np.maximum(self.penalties_[:, None] - scores, 1e-3)
        weights = self.weights_[:, None] * ~np.outer(_IS_VIEW, flat & bool(self.imagines_))
        return np.asarray(-np.exp(np.einsum("pl,pls->ls", weights / weights.sum(axis=0), np.log(distances))))

    def state(self) -> dict[str, Floats]:
        nested = {
            f"{name}-{key}": value
            for name, part in zip(_PARTS, self.parts, strict=True)
            for key, value in part.state().items()
        }
        return super().state() | nested

    def restore(self, state: Mapping[str, Floats]) -> Self:
        self.parts = [
            Discriminant().restore(
                {key.removeprefix(f"{name}-"): value for key, value in state.items() if key.startswith(f"{name}-")}
            )
            for name in _PARTS
        ]
        return super().restore({key: value for key, value in state.items() if "-" not in key})


def _split(X: Floats) -> tuple[list[Floats], Mask]:
    """Each part's columns followed by the resolution, and which leaves are silhouettes."""
    starts = X.shape[1] - np.cumsum([1, RESOLUTION_FEATURES, EMBEDDING_SIZE, EMBEDDING_SIZE, FORM_SIZE])[::-1]
    *blocks, resolution, texture = np.split(X, starts, axis=1)
    return [np.hstack([block, resolution]) for block in blocks], texture[:, 0] < _FLAT


def _imagined(view: Floats, shape: Floats, photos: Mask) -> Floats:
    """Every leaf's view as its shape predicts it, by ridge regression on the photos."""
    known = ((shape - shape[photos].mean(axis=0)) / (shape.std(axis=0) + 1e-4)).clip(-5, 5)
    usual, seen = view[photos].mean(axis=0), known[photos]
    gram = seen.T @ seen + _RIDGE * len(seen) * np.eye(seen.shape[1], dtype=np.float32)
    return np.asarray(usual + known @ np.linalg.solve(gram, seen.T @ (view[photos] - usual)))


def _species_error(missed: Floats, labels: Indices) -> float:
    """The usual squared distance between a species' real mean and its imagined one."""
    return float((group_means(missed, np.unique(labels, return_inverse=True)[1]) ** 2).sum(axis=1).mean())
