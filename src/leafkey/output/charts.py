"""Data for the report's charts: box plots of traits by group, mean outlines, and the map of shapes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leafkey.arrays import Points
from leafkey.study.groups import TERMS, Group, Groups, Names
from leafkey.study.shape_map import Outlines, ShapeMap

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
_MAX_DOTS = 1500
_DRAWN_COMPONENTS, _DEVIATIONS = 3, (-2, -1, 0, 1, 2)


@dataclass(frozen=True)
class Charts:
    groups: Groups
    outlines: Outlines

    @property
    def traits(self) -> list[str]:
        """Those that were chosen, or else the main ones."""
        return (
            self.groups.traits if self.groups.options.traits else [one for one in _TITLES if one in self.groups.traits]
        )

    def context(self) -> dict[str, Any]:
        """What the template `charts.html` needs, for the results that have been added so far."""
        leaves = {names: group for (names, part), group in sorted(self.groups.groups.items()) if part == "leaf"}
        shown = sorted(sorted(leaves, key=lambda names: -leaves[names].count)[:_MAX_GROUPS])
        colours = {names: _COLOURS[number % len(_COLOURS)] for number, names in enumerate(shown)}
        shapes = self.outlines.shape_map()
        return {
            "spreads": self._spreads({names: leaves[names] for names in shown}, colours),
            "groups": [(_title(names), colours[names]) for names in shown],
            "hidden": len(leaves) - len(shown),
            "unit": " and ".join(self.groups.unit),
            "skip_flagged": self.groups.options.skip_flagged,
            "mean_outlines": [
                (_title(names), colours[names], shapes.groups.count(names), _polygon(outline))
                for names, outline in shapes.mean_outlines.items()
                if names in colours
            ],
            "components": [
                (share, [(step, _polygon(shapes.shape_along(number, step))) for step in _DEVIATIONS])
                for number, share in enumerate(shapes.shares[:_DRAWN_COMPONENTS], 1)
            ],
            "space": _space(shapes, colours) if len(shapes.shares) >= 2 else None,
        }

    def _spreads(self, leaves: dict[Names, Group], colours: dict[Names, str]) -> list[dict[str, Any]]:
        spreads = []
        for trait in (name for name in self.traits if name not in TERMS):
            values = {names: own for names, group in leaves.items() if (own := group.values(trait))}
            if sum(map(len, values.values())) > 1:
                low, high = min(map(min, values.values())), max(map(max, values.values()))
                boxes = [
                    (
                        _title(names),
                        colours[names],
                        len(own),
                        (np.percentile(own, [0, 25, 50, 75, 100]) - low) / (high - low or 1),
                    )
                    for names, own in values.items()
                ]
                spreads.append({"title": _TITLES.get(trait, trait), "low": low, "high": high, "boxes": boxes})
        return spreads


def _title(names: Names) -> str:
    return ", ".join(name or "(none)" for name in names) or "All leaves"


def _polygon(outline: Points) -> str:
    """SVG points within 30 units of the origin. Even a needle of centroid size 1 reaches no further."""
    return " ".join(f"{x:.1f},{-y:.1f}" for x, y in 15 * np.sqrt(len(outline)) * outline)


def _space(shapes: ShapeMap, colours: dict[Names, str]) -> dict[str, Any]:
    """The first two components, with the outline at each end of each."""
    scores = np.array([(row["shape_pc1"], row["shape_pc2"]) for row in shapes.rows])
    places = scores / np.abs(scores).max(axis=0)
    shown = [index for index, names in enumerate(shapes.groups) if names in colours]
    sample = sorted(np.random.default_rng(0).permutation(shown)[:_MAX_DOTS])
    return {
        "shares": shapes.shares[:2].tolist(),
        "dots": [
            (*places[index], colours[shapes.groups[index]], "{file}, leaf {leaf}".format_map(shapes.rows[index]))
            for index in sample
        ],
        "shapes": [
            (sign * np.eye(2)[axis], _polygon(shapes.shape_along(axis + 1, extreme / shapes.deviations[axis])))
            for axis in (0, 1)
            for sign, extreme in ((1, scores[:, axis].max()), (-1, scores[:, axis].min()))
        ],
    }
