"""A linear discriminant that discounts what differs between sources, and borrows from a species' relatives."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, group_means
from leafkey.naming.kriging import Cells, ImageKind, Variances, species_weights
from leafkey.species.table import genera_of

_MOST_AXES = 256
_MANTISSA_BITS = 7
_MOST_PROTOTYPES, _LEAVES_PER_PROTOTYPE = 20, 2
_NEAR_SHARE = 0.9
# An effect is half believed once it rests on about this many images.
_DOUBT = 5
_FEW_SPECIES, _LEAST_HEIGHT = 20, 0.6
# How many species count as look-alikes, and their share of the covariance near them.
_NEIGHBOURS, _LOCAL_SHARE = 15, 0.2


@dataclass(frozen=True)
class Hyperparameters:
    shrinkage: float
    """Added to the covariance's diagonal, as a share of its mean."""
    source_share: float
    """How much the differences between sources of one species count in the covariance."""
    kind_weights: tuple[float, float, float]
    """How much the images of each `ImageKind` count in it."""
    variances: Variances
    keeps_prototypes: bool = True


@dataclass(frozen=True)
class Examples:
    values: Floats
    conditions: Floats
    """Columns that describe the image and not the leaf. They serve only to take their effect out of the values."""
    kinds: Indices


@dataclass(frozen=True)
class Discriminant:
    """Only arrays, so that it is stored as it stands."""

    centres: Floats
    """One for each `ImageKind`."""
    projection: Floats
    cell_labels: Indices
    cell_sources: Indices
    cell_kinds: Indices
    cell_counts: Indices
    cell_means: Floats
    means: Floats
    """For each look that it has seen, each species' mean."""
    prototypes: Floats
    """Typical leaves, in order of species."""
    prototype_species: Indices
    near_share: Floats
    """How much the nearest of them counts, against the mean."""

    @classmethod
    def of(
        cls, examples: Examples, labels: Indices, sources: Indices, species: Indices, hyperparameters: Hyperparameters
    ) -> Self:
        cells, cell = Cells.of(labels, sources, examples.kinds)
        both = np.hstack([examples.values, examples.conditions])
        # A look with few images says little of where its middle is.
        usual = both[examples.kinds == np.bincount(examples.kinds).argmax()].mean(axis=0)
        own = (both[examples.kinds == kind] - usual for kind in ImageKind)
        centres = np.array([usual + rows.sum(axis=0) / (len(rows) + _DOUBT) for rows in own])
        values, conditions = np.split(both - centres[examples.kinds], [examples.values.shape[1]], axis=1)
        spread = values.std(axis=0)
        spread[spread < 1e-5] = np.inf
        values /= spread
        # Within one source, conditions and species cannot be told apart.
        effects = _effects_within_genera(conditions, values, labels) * bool(cells.repeats)
        values -= conditions @ effects

        weights = species_weights(cells, species, hyperparameters.variances)
        axes = _best_axes(values, cells, cell, weights, np.isin(cells.labels, species), hyperparameters)
        points = values @ axes
        cell_means = _rounded(group_means(points, cell))
        usual = (examples.kinds == np.bincount(examples.kinds).argmax()) & hyperparameters.keeps_prototypes
        near = np.flatnonzero(np.isin(species, labels[usual]))
        most = _MOST_PROTOTYPES // 2 if cells.repeats else _MOST_PROTOTYPES
        prototypes = [_prototypes(points[usual & (labels == name)], most) for name in species[near]]
        return cls(
            centres,
            _rounded(np.vstack([axes / spread[:, None], -effects @ axes])),
            cells.labels,
            cells.sources,
            cells.kinds,
            cells.counts,
            cell_means,
            _rounded(weights[np.unique(cells.kinds)] @ cell_means),
            _rounded(np.vstack([points[:0], *prototypes])),
            np.repeat(near, np.array(list(map(len, prototypes)), int)),
            # Between sources, single leaves are a worse guide than the mean.
            np.array(0 if cells.repeats else _NEAR_SHARE),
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
        """With further images, along the axes that it has. `moved` gives each old species' place in `species`."""
        added, cell = Cells.of(labels, sources, examples.kinds)
        cells = Cells(self.cell_labels, self.cell_sources, self.cell_kinds, self.cell_counts).joined(added)
        cell_means = np.vstack(
            [self.cell_means, _rounded(group_means(self._points(examples), cell) if len(cell) else self.cell_means[:0])]
        )
        weights = species_weights(cells, species, hyperparameters.variances)[np.unique(cells.kinds)]
        stored = {f"cell_{field.name}": getattr(cells, field.name) for field in fields(cells)}
        return replace(
            self,
            **stored,
            cell_means=cell_means,
            means=_rounded(weights @ cell_means),
            prototype_species=moved[self.prototype_species],
        )

    def dissimilarities(self, examples: Examples) -> Floats:
        """From each image to each species."""
        points, known = self._points(examples), np.unique(self.cell_kinds)
        result = np.empty((len(points), self.means.shape[1]))
        for kind in np.unique(examples.kinds):
            rows, means = np.flatnonzero(examples.kinds == kind), self.means[np.argmax(known == kind)]
            closest = _gaps(points[rows], means, means).argmin(axis=1) * bool(len(self.prototypes))
            for species in np.unique(closest):
                metric, own = self._metric_around(species, means), rows[closest == species]
                at, centres = points[own] @ metric, means @ metric
                gaps = _gaps(at, centres, centres)
                if self.near_share and len(self.prototypes):
                    having, first = np.unique(self.prototype_species, return_index=True)
                    nearest = np.minimum.reduceat(_gaps(at, self.prototypes @ metric, centres), first, axis=1)
                    gaps[:, having] += self.near_share * (nearest - gaps[:, having])
                result[own] = gaps
        return result.clip(1e-6)

    def _metric_around(self, species: int, means: Floats) -> Floats:
        """A map that discounts the ways in which a species and its look-alikes vary: oaks vary unlike limes."""
        covariance = (1 - _LOCAL_SHARE) * np.eye(means.shape[1], dtype=np.float32)
        having = np.unique(self.prototype_species)
        neighbours = having[((means[having] - means[species]) ** 2).sum(axis=1).argsort()[:_NEIGHBOURS]]
        of_species = (self.prototypes[self.prototype_species == number] for number in neighbours)
        variation = np.vstack([means[:0], *((own - own.mean(axis=0)) / len(own) ** 0.5 for own in of_species)])
        covariance += variation.T @ variation * _LOCAL_SHARE * len(covariance) / max(float((variation**2).sum()), 1e-9)
        return np.linalg.inv(np.linalg.cholesky(covariance)).T

    def _points(self, examples: Examples) -> Floats:
        return np.asarray(
            (np.hstack([examples.values, examples.conditions]) - self.centres[examples.kinds]) @ self.projection
        )


def _gaps(points: Floats, targets: Floats, means: Floats) -> Floats:
    """1 less the cosine between each point and each target, as seen from above the middle of the species' means.

    A tree looks more or less like itself from one picture to the next, but always in the same direction. With few
    species a direction would not show a leaf that is like none of them; from higher up, angles become distances.
    """
    middle = means.mean(axis=0)
    height = (_LEAST_HEIGHT + _FEW_SPECIES / len(means)) * np.sqrt(((means - middle) ** 2).sum(axis=1).mean() + 1e-9)
    at, to = (np.column_stack([own - middle, np.full(len(own), height)]) for own in (points, targets))
    return np.asarray(1 - at @ to.T / np.linalg.norm(at, axis=1)[:, None] / np.linalg.norm(to, axis=1))


def _effects_within_genera(causes: Floats, values: Floats, labels: Indices) -> Floats:
    """What each column of `causes` adds to `values`, by ridge regression between rows of the same genus."""
    genus = genera_of(labels)[1]
    contrasts = causes - group_means(causes, genus)[genus]
    gram = contrasts.T @ contrasts + _DOUBT * np.eye(causes.shape[1], dtype=np.float32)
    return np.linalg.solve(gram, contrasts.T @ values)


def _best_axes(
    values: Floats, cells: Cells, cell: Indices, weights: Floats, named: Floats, hyperparameters: Hyperparameters
) -> Floats:
    """The axes that best tell the species apart, scaled so that a species' leaves spread equally along each."""
    cell_means, label = group_means(values, cell), np.unique(cells.labels, return_inverse=True)[1]
    counted = np.array(hyperparameters.kind_weights)[cells.kinds] * named
    # Leaves of one species vary within a cell, and its cells vary about their own mean.
    within = counted[cell] / max((counted * (cells.counts - 1)).sum(), 1)
    steady = counted * cells.counts / (cells.counts + 1)
    between = hyperparameters.source_share * steady / max((steady * (1 - 1 / np.bincount(label)[label])).sum(), 10)
    scatter = np.vstack([values - cell_means[cell], cell_means - group_means(cell_means, label)[label]])
    scatter *= np.sqrt(np.concatenate([within, between]), dtype=np.float32)[:, None]
    # A handful of leaves says little about covariance, and gets more shrinkage.
    ridge = (hyperparameters.shrinkage + 10 / len(values)) * max(
        float(np.vdot(scatter, scatter)) / values.shape[1], 1e-3
    )

    main = max(np.unique(cells.kinds), key=lambda kind: (counted * cells.counts)[cells.kinds == kind].sum())
    means = weights[ImageKind(main)] @ cell_means
    anchors = means - means.mean(axis=0)
    if len(means) < _FEW_SPECIES:
        # The axes between a few means would not show a leaf that is like none of them.
        anchors = np.vstack([anchors, values[:: max(1, len(values) // 30)]])
    directions = _solved(scatter, ridge, anchors.T)
    strengths, axes = np.linalg.eigh((anchors @ directions).astype(float))
    kept = np.flatnonzero(strengths > max(1e-5 * strengths[-1], 1e-12))[-_MOST_AXES:]
    return np.asarray(directions @ (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32))


def _solved(scatter: Floats, ridge: float, targets: Floats) -> Floats:
    """The inverse covariance times `targets`, worked out among the rows when those are fewer than the columns."""
    by_rows = len(scatter) < scatter.shape[1]
    gram = scatter @ scatter.T if by_rows else scatter.T @ scatter
    gram[np.diag_indices_from(gram)] += ridge
    factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    solved = scipy.linalg.cho_solve(factor, scatter @ targets if by_rows else targets, check_finite=False)
    return np.asarray((targets - scatter.T @ solved) / ridge if by_rows else solved)


def _rounded(values: Floats) -> Floats:
    """To two digits. The rest would not compress in a model file."""
    mantissas, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.round(mantissas * 2**_MANTISSA_BITS), exponents - _MANTISSA_BITS), np.float32)


def _prototypes(points: Floats, most: int) -> Floats:
    count = min(len(points) // _LEAVES_PER_PROTOTYPE, most)
    if count < 2:
        return np.asarray(points.mean(axis=0, keepdims=True))
    points = points[:: 1 + len(points) // 2000]
    clusters = scipy.cluster.hierarchy.fcluster(scipy.cluster.hierarchy.linkage(points, "ward"), count, "maxclust")
    return group_means(points, np.unique(clusters, return_inverse=True)[1])
