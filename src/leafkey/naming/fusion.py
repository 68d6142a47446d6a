"""The `fused` and `shape` classifiers: a linear discriminant for each group of descriptors, and their fused score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.estimator import Blocks, Classifier, has, matrix
from leafkey.naming.descriptors.appearance import FLAT, class_token
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.discriminant import Discriminant, Examples, Hyperparameters
from leafkey.naming.kriging import ImageKind, Variances
from leafkey.naming.name_embeddings import imputed_name_vector, in_name_space, name_vectors
from leafkey.species.table import all_species

SHAPE_DESCRIPTORS = ("signature", "teeth", "petiole", "coarse_outline", "resolution")
FUSED_DESCRIPTORS = (*SHAPE_DESCRIPTORS, "leaf_view", WHOLE_VIEW, "texture")


@dataclass(frozen=True)
class Part:
    examples: Callable[[Blocks], tuple[Indices, Examples]]
    """Selects the rows that have this part's descriptors, and those descriptors."""
    hyperparameters: Hyperparameters
    weights: tuple[float, float, float]
    """The part's weight in the fused score, for each `ImageKind`."""


def _leaf_kinds(X: Blocks) -> Indices:
    if "texture" not in (X.dtype.names or ()):
        return np.full(len(X), ImageKind.SILHOUETTE)
    return np.where(X["texture"][:, 0] < FLAT, ImageKind.SILHOUETTE, ImageKind.CUT_OUT)


def _of_leaves(X: Blocks, names: tuple[str, ...], is_view: bool = False) -> tuple[Indices, Examples]:
    rows = np.flatnonzero(has(X, names[0]))
    kinds = _leaf_kinds(X)[rows] if is_view else np.full(len(rows), ImageKind.CUT_OUT)
    return rows, Examples(matrix(X, names)[rows], X["resolution"][rows], kinds)


def _class_tokens(X: Blocks) -> tuple[Indices, Examples]:
    """The one descriptor that whole views and cut-out leaves share, so that both train the same discriminant."""
    leaves, wholes = np.flatnonzero(has(X, "leaf_view")), np.flatnonzero(has(X, WHOLE_VIEW))
    values = np.vstack([class_token(X["leaf_view"])[leaves], X[WHOLE_VIEW][wholes]])
    kinds = np.concatenate([_leaf_kinds(X)[leaves], np.full(len(wholes), ImageKind.WHOLE_VIEW)])
    return np.concatenate([leaves, wholes]), Examples(values, values[:, :0], kinds)


_ON_PAPER = Variances(genus=0.5, name=0.35, botany=0.4, species=0.5, cell=0.6, image=2)
_OUTDOORS = Variances(genus=0.25, name=1.5, botany=0.7, species=0.3, cell=2, image=4)
_OUTLINE = partial(_of_leaves, names=("signature", "teeth", "petiole"))
_FORM = partial(_of_leaves, names=("coarse_outline",))
_LEAF = partial(_of_leaves, names=("leaf_view",), is_view=True)
# The fusion weights come from a logistic regression on held-out sources.
_PARTS = {
    "outline": Part(_OUTLINE, Hyperparameters(0.06, 0.7, (1, 1, 1), _ON_PAPER), (0.33, 0, 0.52)),
    "form": Part(_FORM, Hyperparameters(0.1, 0.7, (1, 1, 1), _ON_PAPER), (0.07, 0, 0.2)),
    "leaf": Part(_LEAF, Hyperparameters(0.5, 0.7, (1, 1, 0.3), _ON_PAPER), (0.36, 0, 0.28)),
    "gist": Part(_class_tokens, Hyperparameters(5, 2, (1, 15, 0.3), _OUTDOORS, keeps_prototypes=False), (0.24, 1, 0)),
}
_SHAPE_PARTS = ("outline", "form")
# The weight of the similarity between an image and a species' name embedding, for each `ImageKind`.
_NAME_WEIGHTS = np.array([1.3, 2.4, 0])
# Relatives predict a species' outline less well than its foliage, so one with no image is penalised on paper.
_UNSEEN_PENALTY = 0.05


class FusedClassifier(Classifier):
    """Scores are minus the geometric mean of the parts' dissimilarities, so that no one part can veto the rest.

    With `sees=False` it uses only outline descriptors, and no DINOv2 embedding. With `general=True` every species in
    the table is a class, whether or not it has images, and labels that name only a genus are used too.
    """

    def __init__(self, sees: bool = True, general: bool = False) -> None:
        self.sees, self.general = sees, general

    def fit(self, X: Blocks, y: Indices, sources: Indices | None = None) -> Self:
        y, sources = np.asarray(y), np.zeros(len(y)) if sources is None else np.asarray(sources)
        self.classes_ = np.unique([one.name for one in all_species()] if self.general else y)
        self.unseen_, self.parts = ~np.isin(self.classes_, y), {}
        for name in _PARTS if self.sees else _SHAPE_PARTS:
            rows, examples = _PARTS[name].examples(X)
            # Skip a part with images of half the species or fewer: it would rank the rest from their names alone.
            if len(rows) and (self.general or name == "gist" or np.isin(self.classes_, y[rows]).mean() > 0.5):
                self.parts[name] = Discriminant.of(
                    examples, y[rows], sources[rows], self.classes_, _PARTS[name].hyperparameters
                )
        self._impute_name_vectors(X, y)
        return self

    def extended(self, X: Blocks, y: Indices, sources: Indices) -> "FusedClassifier":
        """A copy that is also fitted to these images."""
        wider = FusedClassifier(self.sees, self.general)
        wider.classes_ = np.union1d(self.classes_, y)
        wider.unseen_ = np.isin(wider.classes_, self.classes_[self.unseen_]) & ~np.isin(wider.classes_, y)
        wider.parts, moved = {}, np.searchsorted(wider.classes_, self.classes_)
        for name, part in self.parts.items():
            rows, examples = _PARTS[name].examples(X)
            wider.parts[name] = part.extended(
                examples, y[rows], sources[rows], wider.classes_, moved, _PARTS[name].hyperparameters
            )
        wider._impute_name_vectors(X, y)
        return wider

    def _impute_name_vectors(self, X: Blocks, y: Indices) -> None:
        if self.sees:
            rows, _, embedded = _in_name_space(X)
            vectors = name_vectors(list(map(str, self.classes_)))
            self.nameless_: Mask = np.abs(vectors).sum(axis=1) == 0
            borrowed = [imputed_name_vector(embedded[y[rows] == name]) for name in self.classes_[self.nameless_]]
            self.borrowed_ = np.reshape(borrowed, (-1, vectors.shape[1])).astype(np.float32)

    def decision_function(self, X: Blocks) -> Floats:
        total, weight, leaf_kinds = np.zeros((len(X), len(self.classes_))), np.zeros(len(X)), _leaf_kinds(X)
        for name, part in self.parts.items():
            rows, examples = _PARTS[name].examples(X)
            kinds = np.where(examples.kinds == ImageKind.WHOLE_VIEW, examples.kinds, leaf_kinds[rows])
            # No weight is quite 0, in case its part is the only one.
            own = np.array(_PARTS[name].weights)[kinds] + 1e-6
            penalties = _UNSEEN_PENALTY * np.outer(kinds != ImageKind.WHOLE_VIEW, self.unseen_)
            np.add.at(total, rows, own[:, None] * (np.log(part.dissimilarities(examples)) + penalties))
            np.add.at(weight, rows, own)
        if self.sees:
            rows, kinds, embedded = _in_name_space(X)
            np.add.at(total, rows, -_NAME_WEIGHTS[kinds, None] * embedded @ self._name_vectors.T)
        return np.asarray(-np.exp(total / weight[:, None]))

    def whole_view_terms(self, tokens: Floats) -> tuple[Floats, Floats, Floats]:
        """`decision_function` for whole views alone, as points, the species' targets, and exponents.

        A score is minus the cosine distance from point to target, times e to the exponent. Points and exponents are
        affine in the class tokens.
        """
        kind = ImageKind.WHOLE_VIEW
        name_fit = in_name_space(tokens, np.ones(len(tokens), bool)) @ self._name_vectors.T
        exponents = -_NAME_WEIGHTS[kind] / _PARTS["gist"].weights[kind] * name_fit
        return *self.parts["gist"].cosine_space(tokens, kind), exponents

    def similarity(self, label: int) -> Floats:
        """Each species' similarity to one of them: the cosine between their centred means, summed over the parts."""
        total = np.zeros(len(self.classes_))
        for part in self.parts.values():
            means = part.means[0] - part.means[0].mean(axis=0)
            lengths = np.linalg.norm(means, axis=1) + 1e-9
            total += means @ means[label] / lengths / lengths[label]
        return total

    @cached_property
    def _name_vectors(self) -> Floats:
        vectors = name_vectors(list(map(str, self.classes_)))
        vectors[self.nameless_] = self.borrowed_
        return vectors

    def state(self) -> dict[str, Floats]:
        nested = {f"{name}-{key}": value for name, part in self.parts.items() for key, value in vars(part).items()}
        return super().state() | nested

    def restore(self, state: Mapping[str, Floats]) -> Self:
        self.parts = {
            name: Discriminant(*(state[f"{name}-{field.name}"] for field in fields(Discriminant)))
            for name in _PARTS
            if any(key.startswith(f"{name}-") for key in state)
        }
        return super().restore(state)


def _in_name_space(X: Blocks) -> tuple[Indices, Indices, Floats]:
    """Each class token's row and `ImageKind`, and its projection into the space of name embeddings."""
    rows, examples = _class_tokens(X)
    return rows, examples.kinds, in_name_space(examples.values, examples.kinds == ImageKind.WHOLE_VIEW)
