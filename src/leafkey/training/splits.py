"""Train and test splits, by fold or by source."""

import warnings
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import scipy

from leafkey.arrays import Indices

Split: TypeAlias = tuple[Indices, Indices]
"""Rows to train on, and rows to test."""


def linked(*columns: Sequence[str]) -> Indices:
    """A group number for each row. Rows that share a non-empty value in any column get the same one."""
    count = len(columns[0])
    edges = []
    for column in columns:
        first: dict[str, int] = {}
        edges += [(row, first.setdefault(value, row) if value else row) for row, value in enumerate(column)]
    graph = scipy.sparse.coo_array((np.ones(len(edges)), np.array(edges).T), shape=(count, count))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1])


def k_folds(labels: Indices, groups: Indices, folds: int, seed: int) -> list[Split]:
    """Stratified folds that keep each group whole; fewer than `folds` if there are too few leaves or groups."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # Slow, and only training needs it.

    group_count = len(np.unique(groups))
    folds = min(folds, group_count, int(np.unique(labels, return_counts=True)[1].max()))
    if folds < 2:
        return []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        if (np.bincount(groups) > 1).sum() > 0.05 * group_count:
            splits = list(StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(labels, labels, groups))
            return [(train, test) for train, test in splits if len(train) and len(test)]
        # Few groups have several members, so use the faster splitter and move each group to its first member's fold.
        fold_of = np.zeros(len(labels), int)
        for fold, (_, test) in enumerate(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels)):
            fold_of[test] = fold
    _, first, index = np.unique(groups, return_index=True, return_inverse=True)
    fold_of = fold_of[first[index]]
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]


def source_folds(species: Indices, sources: Indices, groups: Indices) -> list[Split]:
    """Leave one source out at a time, and test on those of its species that the other sources also have."""
    splits = []
    for source in np.unique(sources[sources != ""]):
        train = ~np.isin(groups, groups[sources == source])
        test = (sources == source) & np.isin(species, species[train])
        if test.any() and len(np.unique(species[train])) > 1:
            splits.append((np.flatnonzero(train), np.flatnonzero(test)))
    return splits
