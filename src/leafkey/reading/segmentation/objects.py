"""Tell leaves from rulers, colour cards, tape, labels, writing, dust and the edges of the sheet."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Points
from leafkey.geometry.outline import area, extent, hull, norm
from leafkey.geometry.raster import dilate, pixel_outline
from leafkey.networks.perceptron import Perceptron
from leafkey.reading.segmentation.colour import magnitude
from leafkey.reading.segmentation.edges import Patch

SCORER = Perceptron("leaf_or_not")
MOST_OBJECTS = 5000
_FEWEST_PX = 5
_NEIGHBOURS = 30
# In log odds: people photograph leaves, so the main object gets the benefit of the doubt, and the others do not.
_SCEPTICISM = 1.0
# What an object loses when all its like around it are no leaves. A true leaf's odds are seldom so low.
_BAD_COMPANY = 7.0
# Fewer pixels than this have no shape to measure.
LEAST_LEAF_PX = 30
# What is no leaf, and smaller than this share of the frame, is dust and goes unmentioned.
_DUST = 2e-4


@dataclass(frozen=True)
class Found:
    """One connected object on the reduced image."""

    patch: Patch
    outline: Points
    area: float
    """Share of the frame."""
    on_frame: float
    """Share of the outline that runs along the frame."""
    clear_around: float
    """Share of its surroundings that are of one colour, as a sheet is and the rest of a colour card is not."""
    contrast: float
    chroma: float
    off_centre: float
    looks: Floats
    """Its shape, edge and colour, for the scorer."""
    leaf_odds: float = 0.0
    """Log odds that it is a leaf."""

    @property
    def is_leaf(self) -> bool:
        return self.leaf_odds > 0 and int(np.count_nonzero(self.patch.mask)) >= LEAST_LEAF_PX

    @property
    def is_dust(self) -> bool:
        return self.leaf_odds <= 0 and self.area < _DUST

    @property
    def is_surround(self) -> bool:
        """A scanner's edge, the table beside the paper, or a shadow along it."""
        return not self.is_leaf and self.on_frame > 0.25

    @property
    def salience(self) -> float:
        """How much it stands out, leaf or not."""
        score = np.sqrt(self.area) * min(self.contrast, 0.4) * (0.03 + min(self.chroma, 0.15))
        return float(score * np.exp(-6 * self.on_frame - 2.5 * self.off_centre**2))


def find_objects(mask: Mask, colours: Floats, difference: Floats) -> list[Found]:
    """Every object; the one that the picture is most likely of comes first."""
    objects = candidates(mask, colours, difference)
    if not objects:
        return []
    odds = _in_company(objects, SCORER.scores(scorer_features(objects))[:, 0]).tolist()
    prominence = np.log([found.salience + 1e-12 for found in objects]) - np.logaddexp(0, -np.array(odds))
    return [
        replace(objects[index], leaf_odds=odds[index] + (-_SCEPTICISM if rank else _SCEPTICISM))
        for rank, index in enumerate(np.argsort(-prominence).tolist())
    ]


def _in_company(objects: list[Found], odds: Floats) -> Floats:
    """A lone W passes for a leaf, but not in a line of letters."""
    inks = np.log([(found.area, found.contrast + 0.02, found.chroma + 0.02) for found in objects])
    centres = np.array([found.outline.mean(axis=0) for found in objects])
    reach = 8 * np.sqrt([np.count_nonzero(found.patch.mask) for found in objects])
    judged = odds.copy()
    for index in np.flatnonzero((odds > -_SCEPTICISM) & (odds < _BAD_COMPANY + _SCEPTICISM)):
        alike = (np.abs(inks - inks[index]) < [2.3, 0.55, 0.75]).all(axis=1)
        near = alike & (norm(centres - centres[index]) < np.maximum(reach, reach[index]))
        judged[index] -= _BAD_COMPANY * (odds[near] < 0).sum() / near.sum()
    return judged


def candidates(mask: Mask, colours: Floats, difference: Floats) -> list[Found]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[: MOST_OBJECTS + 1]
    return [
        _looked_at(Patch.of(labels, label, tuple(stats[label, :4].tolist())), colours, difference)
        for label in largest[stats[largest, cv2.CC_STAT_AREA] >= _FEWEST_PX]
    ]


def scorer_features(objects: list[Found]) -> Floats:
    """Each object's own looks; how it compares with the most salient; and how many others are like it."""
    own = np.log([(found.area, found.contrast + 0.02, found.chroma + 0.02) for found in objects])
    main = int(np.argmax([found.salience for found in objects]))
    alike = [np.count_nonzero((np.abs(own - one) < [0.7, 0.2, 0.25]).all(axis=1)) for one in own]
    placing = [(found.on_frame**0.5, found.clear_around, found.off_centre) for found in objects]
    # The pieces of a ruler or a colour card, and a broken petiole, lie close to something much larger.
    low, high = (np.array([end(found.outline, axis=0) for found in objects]) for end in (np.min, np.max))
    gaps = norm(np.maximum(np.maximum(low[:_NEIGHBOURS] - high[:, None], low[:, None] - high[:_NEIGHBOURS]), 0))
    gaps[own[:_NEIGHBOURS, 0] < own[:, :1] + 1.5] = np.inf
    host = gaps.argmin(axis=1)
    nearness = np.exp(-gaps.min(axis=1) / 12)
    company = [nearness, nearness * (host != main), nearness * np.array(placing)[host, 0], np.log(alike)]
    return np.column_stack([[found.looks for found in objects], own[:, 1:], own - own[main], *company, placing])


def _looked_at(patch: Patch, colours: Floats, difference: Floats) -> Found:
    mask, size = patch.mask, np.array(colours.shape[1::-1])
    own, against = colours[patch.box], difference[patch.box]

    def sample(image: Floats, where: Mask) -> Floats:
        chosen = np.flatnonzero(where if where.any() else mask)
        return np.asarray(image[np.divmod(chosen[:: 1 + len(chosen) // 1000], mask.shape[1])])

    outline = pixel_outline(mask) + patch.corner
    depth = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    halo = dilate(mask, 2)
    inside, apart = sample(own, mask), sample(against, mask)
    tint, strength = _middle(inside), magnitude(apart)
    contrast = float(_middle(strength)) + 1e-3
    around = sample(own, dilate(halo, 2) & ~halo)
    # A shadow or a smudge fades at its edge, where a thing ends.
    edge = [_middle(magnitude(sample(against, ring))) / contrast for ring in (mask & (depth < 1.5), halo & ~mask)]
    mottling = np.log([magnitude(inside[:, 1:] - tint[1:]).mean() + 0.01, strength.std() / contrast + 0.05])
    crowding = [
        patch.others.mean() ** 0.5,
        np.log(np.minimum(outline.min(axis=0), size - outline.max(axis=0)).min() + 2),
    ]
    return Found(
        patch,
        outline,
        area=float(np.count_nonzero(mask) / size.prod()),
        on_frame=float(((outline < 1.5) | (outline > size - 2.5)).any(axis=1).mean()),
        clear_around=float((magnitude(around - _middle(around)) < 0.12).mean()),
        contrast=contrast,
        chroma=float(_middle(np.minimum(magnitude(inside[:, 1:]), magnitude(apart[:, 1:])))),
        off_centre=float(norm(2 * outline.mean(axis=0) / size - 1)),
        looks=np.concatenate([_shape(outline, depth[mask]), tint[1:], _middle(apart), edge, mottling, crowding]),
    )


def _middle(values: Floats) -> Floats:
    """The median down the rows. NumPy's takes longer to set up than a speck takes to sort."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])


def _shape(outline: Points, depths: Floats) -> Floats:
    """How near it is to a rectangle, a disc, an even stroke and a convex shape; and its size in pixels."""
    count, length = len(depths), extent(outline) + 1
    centre, sides, degrees = cv2.minAreaRect(outline.astype(np.float32))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    half = np.array(sides) / 2
    placed = (outline - centre) @ np.array([[cos, -sin], [sin, cos]])
    along_box = (half - np.abs(placed)).min(axis=1) < 0.8 + 0.06 * half.min()
    # Half of each edge pixel lies outside the outline.
    rim = len(outline) / 2 + 1
    enclosed, wrapped = area(outline) + rim, area(hull(outline)) + rim
    corners = np.sign(placed) * half
    shortfalls = [enclosed / np.prod(2 * half + 1), enclosed / (np.pi * length**2 / 4), enclosed / wrapped]
    return np.array(
        [
            *np.log(np.maximum(1 - np.array(shortfalls), 0) + 0.02),
            *np.log([count, (half.max() + 0.5) / (half.min() + 0.5), depths.max(), depths.max() / length]),
            np.log(len(outline) ** 2 / enclosed),
            along_box.mean(),
            min(count / enclosed, 1),
            depths.mean() / depths.max(),
            (norm(placed - corners) < 1 + 0.25 * half.min()).mean() ** 0.5,
        ]
    )
