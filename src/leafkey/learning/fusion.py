"""The `fused` classifier: one discriminant for the outline and one for each view, with their scores added."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy.linalg import solve

from leafkey.arrays import Floats, Indices
from leafkey.descriptors.appearance import EMBEDDING_SIZE
from leafkey.learning.discriminant import Discriminant, cells_of, group_means
from leafkey.learning.estimator import Classifier

_PARTS = ("outline", "soft", "sharp")
SHRINKAGES = (0.05, 0.4, 0.4)
WEIGHTS = (1.0, 1.0, 0.6)
# A blade whose lightness varies less than this is a silhouette.
_FLAT = 0.012
_MIN_PHOTOS_TO_IMAGINE = 100
# Views of bare silhouettes mostly repeat the outline, and less exactly.
_SILHOUETTE_VIEW_SHARE = 0.35
_RIDGE = 0.1
IMAGINED_PENALTY = 0.35


class FusedClassifier(Classifier):
    """The columns of X are the outline's features, the soft view, the sharp view, and the blade's texture.

    A silhouette has no appearance, and taken as it is would never match a photo of its species. Where there
    are photos to learn from, its two views are instead imagined from its outline by ridge regression.
    """

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.n_features_in_ = X.shape[1]
        self.classes_, labels = np.unique(y, return_inverse=True)
        outline, *views = _split(X)
        flat = X[:, -1] < _FLAT
        self.imagines_ = (~flat).sum() >= max(_MIN_PHOTOS_TO_IMAGINE, flat.sum())
        self.parts = [Discriminant(SHRINKAGES[0]).fit(outline, y, sources)]
        self.centre_, self.spread_ = outline.mean(axis=0), outline.std(axis=0) + 1e-4
        known = self._regressors(outline)
        photos = known[~flat]
        gram = photos.T @ photos + np.diag([_RIDGE * len(photos) + 1] * outline.shape[1] + [1e-3]).astype(np.float32)
        self.penalty_ = np.zeros(len(self.classes_))
        imagined = []
        for view, shrinkage, weight in zip(views, SHRINKAGES[1:], WEIGHTS[1:], strict=True):
            regression = solve(gram.astype(float), photos.T @ view[~flat], assume_a="pos").astype(np.float32)
            if self.imagines_:
                view = view.copy()
                view[flat] = known[flat] @ regression
            part = Discriminant(shrinkage).fit(view, y, sources)
            if flat.all():
                part.discount(_SILHOUETTE_VIEW_SHARE)
            self.parts.append(part)
            imagined.append(regression @ part.projection_)
            imagined[-1][-1] -= part.centre_ @ part.projection_
            if self.imagines_:
                # Imagined views are blander than real ones, so they would lie too near to every leaf.
                missed = part.project(view[~flat]) - photos @ imagined[-1]
                error = (group_means(missed, np.unique(labels[~flat], return_inverse=True)[1]) ** 2).sum(axis=1).mean()
                self.penalty_ += IMAGINED_PENALTY * weight * error / 2 * _silhouette_share(labels, sources, flat) ** 2
        self.soft_from_outline_, self.sharp_from_outline_ = imagined
        return self

    def decision_function(self, X: Floats) -> Floats:
        blocks = _split(X)
        imagine = (X[:, -1:] < _FLAT) & bool(self.imagines_)
        known = self._regressors(blocks[0])
        points = [part.project(block) for part, block in zip(self.parts, blocks, strict=True)]
        for index, regression in ((1, self.soft_from_outline_), (2, self.sharp_from_outline_)):
            points[index] = np.where(imagine, known @ regression, points[index])
        scores = sum(
            weight * part.score_projected(at) for weight, part, at in zip(WEIGHTS, self.parts, points, strict=True)
        )
        return np.asarray(scores - self.penalty_ * ~imagine)

    def _regressors(self, outline: Floats) -> Floats:
        return np.column_stack([((outline - self.centre_) / self.spread_).clip(-5, 5), np.ones(len(outline))]).astype(
            np.float32
        )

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


def _split(X: Floats) -> list[Floats]:
    return np.split(X[:, :-1], [X.shape[1] - 1 - 2 * EMBEDDING_SIZE, X.shape[1] - 1 - EMBEDDING_SIZE], axis=1)


def _silhouette_share(labels: Indices, sources: Indices | None, flat: Floats) -> Floats:
    """For each species, the share of its mean that comes from silhouettes, its sources counting equally."""
    cells, species_of_cell = cells_of(labels, sources)
    return np.asarray(group_means(group_means(flat[:, None].astype(float), cells), species_of_cell)[:, 0])
