"""The gaps between separate outlines, and minimum spanning trees over those gaps."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import norm


@dataclass(frozen=True, eq=False)
class Gap:
    pieces: tuple[int, int]
    ends: Points

    @property
    def width(self) -> float:
        return float(norm(self.ends[0] - self.ends[1]))


def gap_between(outlines: list[Points], one: int, other: int, reach: float) -> Gap | None:
    """The closest pair of points on two outlines, or None if they are more than `reach` apart."""
    here, there = (
        own[((own >= far.min(axis=0) - reach) & (own <= far.max(axis=0) + reach)).all(axis=1)]
        for own, far in ((outlines[one], outlines[other]), (outlines[other], outlines[one]))
    )
    if (widths := norm(here[:, None] - there)).min(initial=np.inf) > reach:
        return None
    start, end = np.unravel_index(widths.argmin(), widths.shape)
    return Gap((one, other), np.array([here[start], there[end]]))


def spanning_trees(gaps: list[Gap]) -> list[list[Gap]]:
    """Kruskal's algorithm on gaps sorted best first: one tree for each connected group, with its gaps in order."""
    groups = np.arange(1 + max((max(gap.pieces) for gap in gaps), default=0))
    needed = []
    for gap in gaps:
        one, other = groups[list(gap.pieces)]
        if one != other:
            groups[groups == one] = other
            needed.append(gap)
    trees: dict[int, list[Gap]] = {}
    for gap in needed:
        trees.setdefault(groups[gap.pieces[0]], []).append(gap)
    return list(trees.values())
