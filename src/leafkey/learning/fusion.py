"""The `fused` classifier: one discriminant for the outline and one for each view, with their scores added."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, group_means
from leafkey.descriptors.appearance import EMBEDDING_SIZE
from leafkey.descriptors.registry import RESOLUTION_FEATURES
from leafkey.learning.discriminant import Discriminant
from leafkey.learning.estimator import Classifier
from leafkey.learning.sources import Cells

_PARTS = ("outline", "soft", "sharp")
_VIEW_SHRINKAGE = 0.25
# A blade whose lightness varies less than this is a silhouette.
_FLAT = 0.012
_MIN_PHOTOS_TO_IMAGINE = 100
# Views of bare silhouettes mostly repeat the outline, and less exactly.
_SILHOUETTE_VIEW_SHARE = 0.35
_RIDGE = 0.1
# Imagined views are blander than real ones, and would lie near to every leaf without this share of their error.
_IMAGINED_PENALTY = 0.3


class FusedClassifier(Classifier):
    """The columns of X are the outline's features, the soft view, the sharp view, the resolution and the texture.

    A silhouette has no appearance, and taken as it is would never match a photo of its species. Where there
    are photos to learn from, its two views are instead imagined from its outline by ridge regression.
    """

    def fit(self, X: Floats, y: Indices, sources: Indices | None = None) -> Self:
        self.n_features_in_ = X.shape[1]
        self.classes_, labels = np.unique(y, return_inverse=True)
        outline, views, flat = _split(X)
        self.centre_, self.spread_ = outline.mean(axis=0), outline.std(axis=0) + 1e-4
        self.imagines_ = (~flat).sum() >= max(_MIN_PHOTOS_TO_IMAGINE, flat.sum())
        self.parts = [Discriminant(conditions=RESOLUTION_FEATURES).fit(outline, y, sources)]
        known, from_outline, error = self._regressors(outline), [], 0.0
        for view in views:
            regression = _ridge(known[~flat], view[~flat])
            filled = np.where((flat & self.imagines_)[:, None], known @ regression, view)
            part = Discriminant(_VIEW_SHRINKAGE, RESOLUTION_FEATURES).fit(filled, y, sources)
            if flat.all():
                part.discount(_SILHOUETTE_VIEW_SHARE)
            self.parts.append(part)
            # Only the discriminant's own axes need be imagined, which keeps the model small.
            from_outline.append(np.vstack([regression[:-1] @ part.projection_, part.project(regression[-1:])]))
            if self.imagines_:
                error += _species_error(part.project(view[~flat]) - known[~flat] @ from_outline[-1], labels[~flat])
        self.soft_from_outline_, self.sharp_from_outline_ = from_outline
        silhouette_share = Cells.of(labels, sources).species_means(flat[:, None].astype(float))[:, 0]
        self.penalty_ = _IMAGINED_PENALTY * error / 2 * silhouette_share**2
        return self

    def decision_function(self, X: Floats) -> Floats:
        outline, views, flat = _split(X)
        imagine, known = (flat & bool(self.imagines_))[:, None], self._regressors(outline)
        scores = self.parts[0].decision_function(outline) - self.penalty_ * ~imagine
        regressions = self.soft_from_outline_, self.sharp_from_outline_
        for part, view, regression in zip(self.parts[1:], views, regressions, strict=True):
            scores += part.score_projected(np.where(imagine, known @ regression, part.project(view)))
        return np.asarray(scores)

    def _regressors(self, outline: Floats) -> Floats:
        standard = ((outline - self.centre_) / self.spread_).clip(-5, 5)
        return np.column_stack([standard, np.ones(len(outline))]).astype(np.float32)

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


def _split(X: Floats) -> tuple[Floats, list[Floats], Mask]:
    """The outline's features and the two views, each followed by the resolution, and which leaves are silhouettes."""
    starts = X.shape[1] - np.cumsum([1, RESOLUTION_FEATURES, EMBEDDING_SIZE, EMBEDDING_SIZE])[::-1]
    *blocks, resolution, texture = np.split(X, starts, axis=1)
    outline, *views = (np.hstack([block, resolution]) for block in blocks)
    return outline, views, texture[:, 0] < _FLAT


def _ridge(known: Floats, wanted: Floats) -> Floats:
    """Regression of `wanted` on `known`, whose last column is the constant and is not shrunk."""
    penalties = np.append(np.full(known.shape[1] - 1, _RIDGE * len(known) + 1), 1e-3)
    return np.linalg.solve(known.T @ known + np.diag(penalties), known.T @ wanted).astype(np.float32)


def _species_error(missed: Floats, labels: Indices) -> float:
    """The usual squared distance between a species' real mean and its imagined one."""
    return float((group_means(missed, np.unique(labels, return_inverse=True)[1]) ** 2).sum(axis=1).mean())
