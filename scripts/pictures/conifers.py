"""Conifers' shoots drawn from a description. A shoot points along x and is 1 long."""

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import clockwise
from scripts.pictures.compound import Drawing, on_axis, strip

# Leaves in a spiral follow one another at this angle round the twig.
_GOLDEN_ANGLE = np.radians(137.5)


def needle(length: float, width: float, tip: str = "sharp", curve: float = 0) -> Drawing:
    """`tip` is sharp, blunt, notched, or awl for one that tapers all the way."""
    along, across = {
        "sharp": ([0, 0.08, 0.3, 0.55, 0.8, 1], [0.5, 1, 1, 1, 0.9, 0]),
        "blunt": ([0, 0.1, 0.5, 0.93, 0.98, 1], [0.4, 1, 1, 1, 0.65, 0]),
        "notched": ([0, 0.1, 0.5, 0.95, 1, 0.96], [0.4, 1, 1, 1, 0.55, 0]),
        "awl": ([0, 0.15, 0.4, 0.7, 1], [0.8, 1, 0.75, 0.4, 0]),
    }[tip]
    side = np.column_stack([np.multiply(along, length), np.multiply(across, width / 2)])
    outline = np.vstack([side, side[-2::-1] * [1, -1]])
    outline[:, 1] += curve * outline[:, 0] ** 2 / length
    return Drawing([clockwise(outline)])


def _mirrored(part: Drawing) -> Drawing:
    return Drawing([clockwise(one * [1, -1]) for one in part.blades])


def _twig(width: float = 0.022) -> Drawing:
    return Drawing(stalks=[strip(-0.1, 1, width)])


def bundle(count: int, length_cm: float, curve: float = 0.04) -> Drawing:
    """A pine's needles in their sheath. The longer they are, the more slender they are drawn."""
    width = 0.075 / length_cm**0.65
    drawing = Drawing(stalks=[strip(-0.02, 0.1, width * (1.2 + 0.4 * count))])
    for spread in np.linspace(-1, 1, count):
        drawing.add(needle(1, width, curve=curve * spread), on_axis(0), spread * (3 + 2 * count))
    return drawing


def two_ranks(leaf: Drawing, pairs: int = 17, degrees: float = 68, opposite: bool = False, short: float = 1) -> Drawing:
    """A flat shoot. Every other needle is `short` times as long."""
    shoot = _twig()
    for number in range(2 * pairs):
        place = (number // 2 if opposite else number / 2) / (pairs - 0.5)
        size = np.interp(place, [0, 0.2, 0.75, 1], [0.7, 1, 1, 0.65]) * (short if number // 2 % 2 else 1)
        angle = np.interp(place, [0.8, 1], [degrees, 22])
        shoot.add(leaf, on_axis(place), angle * (-1) ** number, float(size))
    return shoot


def all_round(leaf: Drawing, count: int = 64, degrees: float = 58) -> Drawing:
    """Needles in a spiral, seen from the side, so that those which point at the viewer look shorter."""
    shoot, angle = _twig(0.03), np.radians(degrees)
    for number in range(count):
        forward, sideways = np.cos(angle), np.sin(angle) * np.sin(number * _GOLDEN_ANGLE)
        seen = leaf if sideways > 0 else _mirrored(leaf)
        shoot.add(seen, on_axis(number / count), np.degrees(np.arctan2(sideways, forward)), np.hypot(forward, sideways))
    return shoot


def whorls_of_three(leaf: Drawing, whorls: int = 7) -> Drawing:
    shoot = _twig()
    for number in range(whorls):
        for degrees, size in ((72, 1), (-66, 1), (28 * (-1) ** number, 0.72)):
            shoot.add(leaf, on_axis(number / (whorls - 1)), degrees, size)
    return shoot


def rosettes(length: float, count: int = 19) -> Drawing:
    """Tufts of needles on short spurs, as on a larch or a cedar."""
    tuft, shoot = Drawing(stalks=[strip(0, 0.07, 0.04)]), _twig(0.028)
    for number, degrees in enumerate(np.linspace(-72, 72, count)):
        tuft.add(needle(length, 0.012), on_axis(0.06), degrees, 1 - 0.14 * (number % 3))
    for place, degrees in ((0.2, 70), (0.5, -70), (0.98, 8)):
        shoot.add(tuft, on_axis(place), degrees)
    return shoot


def _scaly(length: float, width: float) -> Points:
    """The outline of a branchlet that is clad in pairs of overlapping scales."""
    step = 1.15 * width
    starts = step * np.arange(max(round(length / step), 1))
    side = [(start + step * along, width * across) for start in starts for along, across in ((0, 0.3), (0.9, 0.55))]
    points = np.array([*side, (starts[-1] + step, 0.28 * width), (starts[-1] + 1.7 * step, 0)])
    return clockwise(np.vstack([points, points[-2::-1] * [1, -1]]))


def spray(width: float, degrees: float = 42, branches: int = 8, reach: float = 0.5) -> Drawing:
    """Scale leaves on alternate branchlets, each with smaller ones. Flat sprays have wide scales, and cords narrow."""
    shoot = Drawing([_scaly(1, width)], [strip(-0.12, 0.02, 0.6 * width)])
    for number, place in enumerate(np.linspace(0.04, 0.8, branches)):
        length, side = reach * (1.08 - place), (-1) ** number
        branch = Drawing([_scaly(length, width)])
        for rank, start in enumerate(np.arange(0.1, length - 0.07, 0.075)):
            twig = Drawing([_scaly(min(0.45 * (length - start), 0.12), 0.9 * width)])
            branch.add(twig, on_axis(start), -side * 0.85 * degrees * (-1) ** rank)
        shoot.add(branch, on_axis(place), side * degrees)
    return shoot
