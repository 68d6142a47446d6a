"""Compound leaves drawn from a description. The leaf points along x, and the longest leaflet is 1 long."""

from dataclasses import dataclass, field, replace

import numpy as np

from leafkey.arrays import Points
from leafkey.drawn.shapes import LeafForm, construct
from leafkey.geometry.outline import clockwise, from_frame, resample_path, smooth_path


@dataclass
class Drawing:
    blades: list[Points] = field(default_factory=list)
    stalks: list[Points] = field(default_factory=list)

    def add(self, part: "Drawing", start: Points, degrees: float, size: float = 1) -> None:
        """Add a copy of `part`, moved to `start`, turned and scaled."""
        end = start + size * heading(degrees)
        self.blades += [from_frame(one, start, end) for one in part.blades]
        self.stalks += [from_frame(one, start, end) for one in part.stalks]


def heading(degrees: float) -> Points:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def on_axis(x: float) -> Points:
    return np.array([x, 0.0])


def strip(start: float, end: float, width: float) -> Points:
    return clockwise(np.array([[start, -width / 2], [end, -width / 2], [end, width / 2], [start, width / 2]]))


def simple(form: LeafForm, side: str = "") -> Drawing:
    """One blade, with the foot of its stalk at the origin.

    `side` replaces the form's outline with points along one side, as "x y, x y" in per cent of the blade's length.
    """
    margin = None
    if side:
        corners = np.array([point.split() for point in f"0 0, {side}, 100 0".split(",")], float) / 100
        margin = smooth_path(resample_path(corners, 400), 6 if form.teeth > 12 else 1.5)
    leaf, foot = construct(form, margin), on_axis(form.petiole)
    return Drawing([one + foot for one in leaf.blades], [clockwise(one + foot) for one in leaf.stalks])


def pinnate(
    leaflet: Drawing, count: int, spacing: float, petiole: float = 1, degrees: float = 70, lowest: float = 0.75
) -> Drawing:
    """An even `count` has no end leaflet. `lowest` is the size of the lowest pair."""
    pairs = count // 2
    end = spacing * (pairs - 1 + 0.7 * (count % 2))
    leaf = Drawing(stalks=[strip(-petiole, end + 0.02, 0.02 + 0.006 * (petiole + end))])
    for pair in range(pairs):
        size = np.interp(pair, [0, max(pairs - 1, 1) / 2, max(pairs - 1, 1)], [lowest, 1, 0.94])
        for side in (1, -1):
            leaf.add(leaflet, on_axis(pair * spacing), side * (degrees - 12 * pair / pairs), float(size))
    if count % 2:
        leaf.add(leaflet, on_axis(end), 0)
    return leaf


def twice_pinnate(leaflet: Drawing, leaflets: int, spacing: float, branches: int) -> Drawing:
    length = spacing * leaflets / 2
    branch = Drawing()
    branch.add(pinnate(leaflet, leaflets, spacing, degrees=65), on_axis(1 / length), 0, 1 / length)
    return pinnate(branch, branches, 2.2 / length, petiole=0.5)


def palmate(leaflet: LeafForm, count: int, spread: float = 52, middle_stalk: float = 0, side: str = "") -> Drawing:
    """`spread` is the angle between neighbours. `middle_stalk` gives the middle leaflet a longer stalk."""
    leaf = Drawing(stalks=[strip(-1, 0.02, 0.03)])
    leaf.add(simple(replace(leaflet, petiole=middle_stalk or leaflet.petiole), side), on_axis(0), 0)
    for rank in range(1, count // 2 + 1):
        for sign in (1, -1):
            leaf.add(simple(leaflet, side), on_axis(0), sign * spread * rank, 1 - 0.14 * rank)
    return leaf
