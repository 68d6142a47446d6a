"""Drawn leaves as upright SVG pictures."""

from collections.abc import Iterable, Sequence

import numpy as np

from leafkey.arrays import Points
from leafkey.drawn.shapes import LeafGeometry
from leafkey.geometry.outline import extent, from_frame, simplify, unit

_BASE, _APEX = np.zeros(2), np.array([0.0, -200.0])
_ARROW_COLOUR = "#c2410c"


def leaf_svg(leaf: LeafGeometry, pointer: Sequence[Points] = ()) -> str:
    """An SVG of the leaf. `pointer` adds an arrow: the point that it indicates, and the direction it comes from."""
    leaf = leaf.placed(_BASE, _APEX)
    points, arrow = np.concatenate([*leaf.blades, *leaf.stalks]), ""
    if pointer:
        tip, way = (from_frame(one, _BASE, _APEX) for one in pointer)
        way = unit(way) * 0.24 * extent(points)
        shaft, head = ([[0.3, 0], [1, 0]], [[0.02, 0], [0.42, 0.17], [0.42, -0.17]])
        line, barbs = (from_frame(np.array(own), tip, tip + way) for own in (shaft, head))
        arrow = (
            f'<g class="pointer" fill="{_ARROW_COLOUR}" stroke="{_ARROW_COLOUR}">'
            f'<path stroke-width="{0.02 * extent(points):.1f}" d="{_path([line])}"/>'
            f'<path d="{_path([barbs], "Z")}"/></g>'
        )
        points = np.vstack([points, line, barbs])
    box = " ".join(f"{value:.0f}" for value in (*(points.min(axis=0) - 6), *(np.ptp(points, axis=0) + 12)))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" height="120">'
        f'<path fill="#7a6a3a" d="{_path(leaf.stalks, "Z")}"/>'
        f'<path fill="#4f8a55" d="{_path((simplify(blade, 0.15) for blade in leaf.blades), "Z")}"/>'
        f'<path fill="none" stroke="#a9cf9c" d="{_path(vein[::19] for vein in leaf.veins)}"/>{arrow}</svg>\n'
    )


def _path(lines: Iterable[Points], end: str = "") -> str:
    return "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in line) + end for line in lines)
