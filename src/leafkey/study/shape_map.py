"""The principal components of a study's outlines, and each group's mean outline."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.errors import Failure
from leafkey.study.groups import Groups, Names
from leafkey.traits.measurement import Measurement, Record
from leafkey.traits.outline_shape import has_whole_outline, landmarks

COMPONENTS = 10
SCORE_COLUMNS = tuple(f"shape_pc{number}" for number in range(1, COMPONENTS + 1))
_SIDE_POINTS = 64
# A component with a smaller variance than this is rounding error.
_MIN_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class ShapeMap:
    """Outlines are arrays of (x, y) with the apex up, centred, and scaled to a centroid size of 1."""

    columns: list[str]
    rows: list[Record]
    """For each leaf: its file and number, its group, and its scores, `shape_pc1` onwards."""
    groups: list[Names]
    """The group of each row."""
    mean_outlines: dict[Names, Points]
    """Each group's mean. Where a unit was chosen, it is the mean of the units' means."""
    mean: Points
    components: Floats
    """For each component, how the outline's points move for a score of 1."""
    deviations: Floats
    """The standard deviation of each component's scores."""
    shares: Floats
    """The share of the variance in shape that each component holds."""

    def shape_along(self, component: int, deviations: float) -> Points:
        """The outline that lies so many standard deviations from the mean along a component, numbered from 1."""
        return np.asarray(self.mean + deviations * self.deviations[component - 1] * self.components[component - 1])

    def __repr__(self) -> str:
        return f"<ShapeMap of {len(self.rows)} leaves in {len(self.mean_outlines)} groups>"


class Outlines:
    """Gathers the outlines of the whole leaves that `groups` uses, at a kilobyte each."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._columns = list(dict.fromkeys(["file", "page", "leaf", *groups.by, *groups.unit]))
        self._rows: list[Record] = []
        self._places: list[tuple[Names, Names]] = []
        self._points: list[Points] = []

    def add(self, result: Measurement | Failure) -> None:
        groups = self._groups
        if isinstance(result, Failure) or result.leaflet or not (has_whole_outline(result) and result.leaf_type):
            return
        if groups.is_used(result):
            points = landmarks(result, _SIDE_POINTS)
            points -= points.mean(axis=0)
            self._points.append((points / np.linalg.norm(points)).astype(np.float32))
            self._places.append((groups.names(result, groups.by), groups.names(result, groups.unit)))
            names = dict(zip(self._columns, groups.names(result, self._columns), strict=True))
            self._rows.append(names | {"file": result.file, "page": result.page, "leaf": result.leaf})

    def shape_map(self) -> ShapeMap:
        table = np.reshape(self._points, (-1, 4 * _SIDE_POINTS)).astype(float)
        mean = table.sum(axis=0) / max(len(table), 1)
        centred = table - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / max(len(table) - 1, 1))
        kept = np.flatnonzero(variances > _MIN_VARIANCE)[::-1][:COMPONENTS]
        # A component's sign is arbitrary. Fixing it keeps the scores the same on every computer.
        axes = axes[:, kept] * np.sign(np.cos(np.arange(len(axes))) @ axes[:, kept])
        scores = [dict(zip(SCORE_COLUMNS, own, strict=False)) for own in (centred @ axes).round(7).tolist()]
        return ShapeMap(
            columns=[*self._columns, *SCORE_COLUMNS],
            rows=[row | dict.fromkeys(SCORE_COLUMNS) | own for row, own in zip(self._rows, scores, strict=True)],
            groups=[group for group, _ in self._places],
            mean_outlines=self._mean_outlines(),
            mean=mean.reshape(-1, 2),
            components=axes.T.reshape(-1, 2 * _SIDE_POINTS, 2),
            deviations=np.sqrt(variances[kept]),
            shares=variances[kept] / variances.sum(),
        )

    def _mean_outlines(self) -> dict[Names, Points]:
        units: dict[Names, dict[Names, list[Points]]] = defaultdict(lambda: defaultdict(list))
        for (group, unit), points in zip(self._places, self._points, strict=True):
            units[group][unit].append(points)
        return {
            group: np.mean([np.mean(outlines, axis=0, dtype=float) for outlines in own.values()], axis=0)
            for group, own in sorted(units.items())
        }
