"""Data for the report's charts: box plots of the main traits by group, and a PCA morphospace of the outlines."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leafkey.arrays import Floats
from leafkey.errors import Failure
from leafkey.output.tps import landmarks
from leafkey.study.groups import Groups
from leafkey.traits.measurement import Measurement

_TITLES = {
    "leaf_area_cm2": "Leaf area (cm²)",
    "blade_length_cm": "Blade length (cm)",
    "length_to_width": "Length over width",
    "tooth_count": "Teeth",
    "share_eaten": "Share eaten",
    "sla_cm2_per_g": "Specific leaf area (cm²/g)",
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MAX_GROUPS = 28
_MAX_OUTLINES = 1500
_HALF_POINTS = 32


@dataclass(frozen=True)
class _Outline:
    group: tuple[str, ...]
    label: str
    points: Floats


class Charts:
    def __init__(self, groups: Groups) -> None:
        self.groups, self._outlines, self._seen = groups, list[_Outline](), 0
        self._rng = np.random.default_rng(0)

    def add(self, result: Measurement | Failure) -> None:
        """Add a leaf's outline to a uniform random sample of limited size (reservoir sampling)."""
        if isinstance(result, Failure) or result.leaflet or result.blade_area_px2 is None or not result.leaf_type:
            return
        points = landmarks(result, _HALF_POINTS)
        points -= points.mean(axis=0)
        outline = _Outline(
            self.groups.names(result), f"{result.file}, leaf {result.leaf}", points / np.linalg.norm(points)
        )
        self._seen += 1
        if len(self._outlines) < _MAX_OUTLINES:
            self._outlines.append(outline)
        elif (place := self._rng.integers(self._seen)) < _MAX_OUTLINES:
            self._outlines[place] = outline

    def context(self) -> dict[str, Any]:
        leaves = {names: group for (names, part), group in sorted(self.groups.groups.items()) if part == "leaf"}
        shown = sorted(sorted(leaves, key=lambda names: -leaves[names].count)[:_MAX_GROUPS])
        colours = {names: _COLOURS[number % len(_COLOURS)] for number, names in enumerate(shown)}
        titles = {names: ", ".join(name or "(none)" for name in names) or "All leaves" for names in shown}
        spreads = []
        for trait, title in _TITLES.items():
            values = {names: own for names in shown if (own := leaves[names].values.get(trait))}
            if sum(map(len, values.values())) > 1:
                low, high = min(map(min, values.values())), max(map(max, values.values()))
                boxes = [
                    (
                        titles[names],
                        colours[names],
                        len(own),
                        (np.percentile(own, [0, 25, 50, 75, 100]) - low) / (high - low or 1),
                    )
                    for names, own in values.items()
                ]
                spreads.append({"title": title, "low": low, "high": high, "boxes": boxes})
        legend = [(titles[names], colours[names]) for names in shown]
        return {
            "spreads": spreads,
            "groups": legend,
            "hidden": len(leaves) - len(shown),
            "space": self._morphospace(colours),
        }

    def _morphospace(self, colours: dict[tuple[str, ...], str]) -> dict[str, Any] | None:
        """Principal components of the outlines, aligned on base and apex and scaled to unit centroid size."""
        outlines = [one for one in self._outlines if one.group in colours]
        if len(outlines) < 3:
            return None
        table = np.array([one.points.ravel() for one in outlines])
        mean = table.mean(axis=0)
        _, strengths, axes = np.linalg.svd(table - mean, full_matrices=False)
        scores = (table - mean) @ axes[:2].T
        reach = np.abs(scores).max(axis=0) + 1e-9
        ends = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
        extremes = np.where(ends > 0, scores.max(axis=0), scores.min(axis=0)) * np.abs(ends)
        return {
            "shares": (strengths[:2] ** 2 / max((strengths**2).sum(), 1e-12)).tolist(),
            "dots": [(*at, colours[one.group], one.label) for at, one in zip(scores / reach, outlines, strict=True)],
            "shapes": list(zip(ends, (mean + extremes @ axes[:2]).reshape(4, -1, 2), strict=True)),
        }
