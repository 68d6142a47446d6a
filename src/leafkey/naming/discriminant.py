"""Linear discriminant analysis that discounts differences between sources, with species means found by kriging."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, group_means
from leafkey.naming.kriging import Cells, ImageKind, Variances, species_weights
from leafkey.species.table import genera_of

_MAX_AXES = 256
_MANTISSA_BITS = 7
_MAX_PROTOTYPES = 20
_LEAVES_PER_PROTOTYPE = 2
# The weight of the distance to a species' nearest prototype, against that to its mean.
_PROTOTYPE_WEIGHT = 0.9
# Shrinkage, as a pseudo-count: an effect estimated from this many images is halved.
_PRIOR_IMAGES = 5
# With fewer species than this, their means span too few directions to reveal an outlier.
_FEW_SPECIES = 20
# The least value of the extra coordinate in `_cosine_distances`, relative to the spread of the species' means.
_MIN_LIFT = 0.6
# A local covariance is estimated from this many nearest species.
_NEIGHBOURS = 15
# Its weight against the pooled covariance.
_LOCAL_COVARIANCE_WEIGHT = 0.2


@dataclass(frozen=True)
class Hyperparameters:
    shrinkage: float
    """Added to the covariance's diagonal, as a share of its mean."""
    source_share: float
    """The weight of the scatter between sources of one species in the covariance."""
    kind_weights: tuple[float, float, float]
    """The weight of the images of each `ImageKind` in the covariance."""
    variances: Variances
    keeps_prototypes: bool = True


@dataclass(frozen=True)
class Examples:
    values: Floats
    conditions: Floats
    """Nuisance covariates, such as resolution, that describe the image. Their effect is regressed out of the values."""
    kinds: Indices


@dataclass(frozen=True)
class Discriminant:
    """A fitted linear discriminant. Every field is an array, so that it can be stored directly."""

    centres: Floats
    """The mean feature vector of each `ImageKind`, subtracted before projection."""
    projection: Floats
    cell_labels: Indices
    cell_sources: Indices
    cell_kinds: Indices
    cell_counts: Indices
    cell_means: Floats
    means: Floats
    """Each species' projected mean, for each `ImageKind` in the training data."""
    prototypes: Floats
    """Cluster centres of each species' projected leaves, sorted by species."""
    prototype_species: Indices
    near_share: Floats
    """The weight of the distance to the nearest prototype, against that to the mean."""

    @classmethod
    def of(
        cls, examples: Examples, labels: Indices, sources: Indices, species: Indices, hyperparameters: Hyperparameters
    ) -> Self:
        cells, cell = Cells.of(labels, sources, examples.kinds)
        both = np.hstack([examples.values, examples.conditions])
        # Shrink each image kind's centre toward that of the commonest kind, since a few images estimate it poorly.
        usual = both[examples.kinds == np.bincount(examples.kinds).argmax()].mean(axis=0)
        own = (both[examples.kinds == kind] - usual for kind in ImageKind)
        centres = np.array([usual + rows.sum(axis=0) / (len(rows) + _PRIOR_IMAGES) for rows in own])
        values, conditions = np.split(both - centres[examples.kinds], [examples.values.shape[1]], axis=1)
        spread = values.std(axis=0)
        spread[spread < 1e-5] = np.inf
        values /= spread
        # Unless some species occurs in several sources, the covariates are confounded with species.
        effects = _effects_within_genera(conditions, values, labels) * bool(cells.repeats)
        values -= conditions @ effects

        weights = species_weights(cells, species, hyperparameters.variances)
        axes = _discriminant_axes(values, cells, cell, weights, np.isin(cells.labels, species), hyperparameters)
        points = values @ axes
        cell_means = _quantized(group_means(points, cell))
        usual = (examples.kinds == np.bincount(examples.kinds).argmax()) & hyperparameters.keeps_prototypes
        near = np.flatnonzero(np.isin(species, labels[usual]))
        most = _MAX_PROTOTYPES // 2 if cells.repeats else _MAX_PROTOTYPES
        prototypes = [_prototypes(points[usual & (labels == name)], most) for name in species[near]]
        return cls(
            centres,
            _quantized(np.vstack([axes / spread[:, None], -effects @ axes])),
            cells.labels,
            cells.sources,
            cells.kinds,
            cells.counts,
            cell_means,
            _quantized(weights[np.unique(cells.kinds)] @ cell_means),
            _quantized(np.vstack([points[:0], *prototypes])),
            np.repeat(near, np.array(list(map(len, prototypes)), int)),
            # Across sources, the species' mean generalises better than its prototypes.
            np.array(0 if cells.repeats else _PROTOTYPE_WEIGHT),
        )

    def extended(
        self,
        examples: Examples,
        labels: Indices,
        sources: Indices,
        species: Indices,
        moved: Indices,
        hyperparameters: Hyperparameters,
    ) -> Self:
        """A copy with further images and the same projection. `moved` gives each old species' index in `species`."""
        added, cell = Cells.of(labels, sources, examples.kinds)
        cells = Cells(self.cell_labels, self.cell_sources, self.cell_kinds, self.cell_counts).joined(added)
        cell_means = np.vstack(
            [
                self.cell_means,
                _quantized(group_means(self._projected(examples), cell) if len(cell) else self.cell_means[:0]),
            ]
        )
        weights = species_weights(cells, species, hyperparameters.variances)[np.unique(cells.kinds)]
        stored = {f"cell_{field.name}": getattr(cells, field.name) for field in fields(cells)}
        return replace(
            self,
            **stored,
            cell_means=cell_means,
            means=_quantized(weights @ cell_means),
            prototype_species=moved[self.prototype_species],
        )

    def dissimilarities(self, examples: Examples) -> Floats:
        """The cosine distance from each image to each species."""
        points, known = self._projected(examples), np.unique(self.cell_kinds)
        result = np.empty((len(points), self.means.shape[1]))
        for kind in np.unique(examples.kinds):
            rows, means = np.flatnonzero(examples.kinds == kind), self.means[np.argmax(known == kind)]
            closest = _cosine_distances(points[rows], means, means).argmin(axis=1) * bool(len(self.prototypes))
            for species in np.unique(closest):
                metric, own = self._local_whitening(species, means), rows[closest == species]
                at, centres = points[own] @ metric, means @ metric
                distances = _cosine_distances(at, centres, centres)
                if self.near_share and len(self.prototypes):
                    having, first = np.unique(self.prototype_species, return_index=True)
                    nearest = np.minimum.reduceat(
                        _cosine_distances(at, self.prototypes @ metric, centres), first, axis=1
                    )
                    distances[:, having] += self.near_share * (nearest - distances[:, having])
                result[own] = distances
        return result.clip(1e-6)

    def cosine_space(self, values: Floats, kind: ImageKind) -> tuple[Floats, Floats]:
        """Images and species as vectors. Without prototypes, their cosine distances are the dissimilarities."""
        means = self.means[np.argmax(np.unique(self.cell_kinds) == kind)]
        points = self._projected(Examples(values, values[:, :0], np.full(len(values), kind)))
        return _lifted(points, means), _lifted(means, means)

    def _local_whitening(self, species: int, means: Floats) -> Floats:
        """A whitening transform for the local covariance of a species and its neighbours: oaks vary unlike limes."""
        covariance = (1 - _LOCAL_COVARIANCE_WEIGHT) * np.eye(means.shape[1], dtype=np.float32)
        having = np.unique(self.prototype_species)
        neighbours = having[((means[having] - means[species]) ** 2).sum(axis=1).argsort()[:_NEIGHBOURS]]
        of_species = (self.prototypes[self.prototype_species == number] for number in neighbours)
        variation = np.vstack([means[:0], *((own - own.mean(axis=0)) / len(own) ** 0.5 for own in of_species)])
        covariance += (
            variation.T
            @ variation
            * _LOCAL_COVARIANCE_WEIGHT
            * len(covariance)
            / max(float((variation**2).sum()), 1e-9)
        )
        return np.linalg.inv(np.linalg.cholesky(covariance)).T

    def _projected(self, examples: Examples) -> Floats:
        return np.asarray(
            (np.hstack([examples.values, examples.conditions]) - self.centres[examples.kinds]) @ self.projection
        )


def _cosine_distances(points: Floats, targets: Floats, means: Floats) -> Floats:
    """The cosine distance from each point to each target, once both are lifted."""
    at, to = _lifted(points, means), _lifted(targets, means)
    return np.asarray(1 - at @ to.T / np.linalg.norm(at, axis=1)[:, None] / np.linalg.norm(to, axis=1))


def _lifted(points: Floats, means: Floats) -> Floats:
    """The points centred on the species' means, with a constant coordinate added.

    Images of one species differ in their distance from the centre of the species' means, but keep their direction,
    which suits a cosine. With few species, direction alone cannot reveal a leaf that is like none of them, so the added
    coordinate is larger, which makes the measure more like Euclidean distance.
    """
    middle = means.mean(axis=0)
    height = (_MIN_LIFT + _FEW_SPECIES / len(means)) * np.sqrt(((means - middle) ** 2).sum(axis=1).mean() + 1e-9)
    return np.column_stack([points - middle, np.full(len(points), height)])


def _effects_within_genera(covariates: Floats, values: Floats, labels: Indices) -> Floats:
    """The effect of each column of `covariates` on `values`, by ridge regression within genera."""
    genus = genera_of(labels)[1]
    contrasts = covariates - group_means(covariates, genus)[genus]
    gram = contrasts.T @ contrasts + _PRIOR_IMAGES * np.eye(covariates.shape[1], dtype=np.float32)
    return np.linalg.solve(gram, contrasts.T @ values)


def _discriminant_axes(
    values: Floats, cells: Cells, cell: Indices, weights: Floats, named: Floats, hyperparameters: Hyperparameters
) -> Floats:
    """The discriminant axes, scaled so that the regularised within-species variance is 1 along each."""
    cell_means, label = group_means(values, cell), np.unique(cells.labels, return_inverse=True)[1]
    counted = np.array(hyperparameters.kind_weights)[cells.kinds] * named
    # The within-species scatter has two parts: leaves about their cell's mean, and cells about their species' mean.
    within = counted[cell] / max((counted * (cells.counts - 1)).sum(), 1)
    steady = counted * cells.counts / (cells.counts + 1)
    between = hyperparameters.source_share * steady / max((steady * (1 - 1 / np.bincount(label)[label])).sum(), 10)
    scatter = np.vstack([values - cell_means[cell], cell_means - group_means(cell_means, label)[label]])
    scatter *= np.sqrt(np.concatenate([within, between]), dtype=np.float32)[:, None]
    # A small sample estimates the covariance poorly, and gets more shrinkage.
    ridge = (hyperparameters.shrinkage + 10 / len(values)) * max(
        float(np.vdot(scatter, scatter)) / values.shape[1], 1e-3
    )

    main = max(np.unique(cells.kinds), key=lambda kind: (counted * cells.counts)[cells.kinds == kind].sum())
    means = weights[ImageKind(main)] @ cell_means
    anchors = means - means.mean(axis=0)
    if len(means) < _FEW_SPECIES:
        # Add training leaves, since the subspace of a few means could not reveal a leaf that is like none of them.
        anchors = np.vstack([anchors, values[:: max(1, len(values) // 30)]])
    directions = _ridge_solve(scatter, ridge, anchors.T)
    strengths, axes = np.linalg.eigh((anchors @ directions).astype(float))
    kept = np.flatnonzero(strengths > max(1e-5 * strengths[-1], 1e-12))[-_MAX_AXES:]
    return np.asarray(directions @ (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32))


def _ridge_solve(scatter: Floats, ridge: float, targets: Floats) -> Floats:
    """The inverse regularised covariance times `targets`, by the Woodbury identity if rows are fewer than columns."""
    by_rows = len(scatter) < scatter.shape[1]
    gram = scatter @ scatter.T if by_rows else scatter.T @ scatter
    gram[np.diag_indices_from(gram)] += ridge
    factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    solved = scipy.linalg.cho_solve(factor, scatter @ targets if by_rows else targets, check_finite=False)
    return np.asarray((targets - scatter.T @ solved) / ridge if by_rows else solved)


def _quantized(values: Floats) -> Floats:
    """Quantize to about two significant digits, so that the model file compresses well."""
    mantissas, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissas * 2**_MANTISSA_BITS), exponents - _MANTISSA_BITS), np.float32)


def _prototypes(points: Floats, most: int) -> Floats:
    count = min(len(points) // _LEAVES_PER_PROTOTYPE, most)
    if count < 2:
        return np.asarray(points.mean(axis=0, keepdims=True))
    points = points[:: 1 + len(points) // 2000]
    clusters = scipy.cluster.hierarchy.fcluster(scipy.cluster.hierarchy.linkage(points, "ward"), count, "maxclust")
    return group_means(points, np.unique(clusters, return_inverse=True)[1])
