"""Turn the segmentation network's maps into separate leaves and other objects."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points, sigmoid
from leafkey.errors import NoLeafError
from leafkey.geometry.outline import area, contains, norm
from leafkey.geometry.raster import border, dilate, erode, pixel_outline, sampled
from leafkey.reading.segmentation.colour import magnitude, opponent
from leafkey.reading.segmentation.edges import Patch
from leafkey.reading.segmentation.joining import joined
from leafkey.reading.segmentation.watershed import split_clump
from leafkey.terms import Flag

MAX_OBJECTS = 5000
# Fewer pixels than this have no shape to measure.
MIN_LEAF_PX = 30
# As a share of the image. Anything smaller that is not a leaf is dust, and is not reported.
_MIN_OBJECT_AREA = 2e-4
# Thresholds on a component's typical leaf probability. Above this one it is a leaf, whatever its colour or size.
_SURE_LEAF_PROBABILITY = 0.93
# Enough if the image has no sure leaf.
_LIKELY_LEAF_PROBABILITY = 0.6
# Enough if it has the colour of a sure leaf.
_POSSIBLE_LEAF_PROBABILITY = 0.2
# Enough for the largest component, if the image has no sure leaf.
_MIN_MAIN_LEAF_PROBABILITY = 0.01
# The least share of the image that its main subject covers.
_MIN_MAIN_AREA = 0.002
# In log opponent colour.
_SAME_COLOUR_DISTANCE = 0.2
_MAX_COLOURS_COMPARED = 200
# A component under this share of the median sure leaf's area is a speck.
_SPECK_AREA = 0.003
# A logit, or a lead of one class over another, that is clear evidence.
_CLEAR_LOGIT = 2.0
# Written into the maps to override the network.
_CERTAIN_LOGIT = 9.0
# Edge refinement may not grow a leaf into pixels below this.
_RULED_OUT_LOGIT = -2.0
# How far an object differs from the image's border in some channel, in levels of 255.
_FOREGROUND_CONTRAST = 40
# How far the colour of a uniform surface, such as a card, varies, in the same levels.
_UNIFORM_TOLERANCE = 10


@dataclass(frozen=True)
class Component:
    """A connected component of the segmentation, on the reduced image."""

    small: Pixels
    patch: Patch
    possible: Mask
    """The pixels of the patch that edge refinement may add: not those that the network rules out, such as shadow."""
    outline: Points
    """In shares of the frame's width and height."""
    area: float
    """Share of the frame."""
    on_frame: float
    """Share of the outline that runs along the image's border."""
    off_centre: float
    is_leaf: bool
    may_be_leaf: bool
    flags: tuple[Flag, ...]

    @cached_property
    def box(self) -> list[list[float]]:
        return [self.outline.min(axis=0).tolist(), self.outline.max(axis=0).tolist()]

    @property
    def size_px(self) -> int:
        """The area in pixels of the reduced image."""
        return round(self.area * self.small[..., 0].size)

    def share_within(self, other: "Component") -> float:
        """The share of this component that lies inside the other's outline, estimated from a few of its pixels."""
        (left, top), (right, bottom) = self.box
        if not (
            left < other.box[1][0] and top < other.box[1][1] and right > other.box[0][0] and bottom > other.box[0][1]
        ):
            return 0
        inside = np.flatnonzero(self.patch.mask)
        rows, columns = np.divmod(inside[:: 1 + len(inside) // 9], self.patch.mask.shape[1])
        points = (np.column_stack([columns, rows]) + self.patch.corner + 0.5) / self.small.shape[1::-1]
        return float(np.mean([contains(other.outline, point) for point in points]))

    @property
    def prominence(self) -> tuple[bool, float]:
        return self.is_leaf, float(np.sqrt(self.area) * np.exp(-6 * self.on_frame - 2.5 * self.off_centre**2))


def components_in(small: Pixels, maps: Floats, several_probability: Callable[[Patch], float]) -> list[Component]:
    """The components in the network's logit maps, with the likeliest subject of the photo first."""
    leaf, other, seam, beneath = maps
    # The network has no context beyond the border and would end a leaf just short of it, so extend its logits.
    leaf = np.maximum(leaf, np.pad(leaf[2:-2, 2:-2], 2, "edge"))
    for target in _bare_geometric_shapes(small, leaf > 0):
        leaf[target.box][~target.others] = other[target.box][~target.others] = -_CERTAIN_LOGIT
        other[target.box][target.mask] = _CERTAIN_LOGIT
    foreground = sigmoid(leaf) + sigmoid(other)
    is_foreground = foreground > 0.5
    # The network misses cut grass and grey leaves (as pens and shadows), so also accept pixels of the leaves' colour.
    sample, is_conceivable = sampled(small, leaf > 0, 200), leaf > -3 * _CLEAR_LOGIT
    is_alike = ~_differs_in_colour(small, sample, _UNIFORM_TOLERANCE) | (
        is_foreground & ~_differs_in_colour(small, sample, 2 * _UNIFORM_TOLERANCE)
    )
    # Keep foreground pixels that are not clearly another object; `_leaves_among` then judges whole components.
    is_candidate = (leaf > 0) | (is_foreground & (other < leaf + _CLEAR_LOGIT)) | (is_alike & is_conceivable)
    components, taken = [], np.zeros(leaf.shape, bool)
    for clump in joined(
        _leaves_among(_connected_components(is_candidate, MIN_LEAF_PX), small, leaf), leaf, several_probability
    ):
        taken[clump.box] |= clump.mask
        pieces = split_clump(clump.mask, seam[clump.box], partial(several_probability, clump))
        for piece in pieces:
            flags = [Flag.SPLIT_FROM_NEIGHBOUR] if len(pieces) > 1 else []
            flags += [Flag.OVERLAPPED] if flags and sigmoid(beneath[clump.box][piece]).mean() > 0.5 else []
            patch = Patch.around(piece, clump.mask | clump.others, clump.corner) if flags else clump
            components.append(_component(small, patch, leaf, True, tuple(flags)))
    rest = (foreground > 0.25) & ~dilate(taken, 2)
    others = [
        patch
        for patch in _connected_components(rest, _MIN_OBJECT_AREA * leaf.size)
        if is_foreground[patch.box][patch.mask].mean() > 0.3
    ]
    components += [_component(small, patch, leaf, False, ()) for patch in others]
    large = [one for one in components if one.is_leaf and one.area > _MIN_MAIN_AREA]
    # Drop components inside a larger leaf: they are the centre of a lesion, or something seen through a hole.
    components = [
        one for one in components if not any(one.area < host.area and one.share_within(host) == 1 for host in large)
    ]
    return sorted(components, key=lambda one: one.prominence, reverse=True)


def _leaves_among(clumps: list[Patch], small: Pixels, logits: Floats) -> list[Patch]:
    """The components that are leaves. An uncertain one needs a lower probability if it has a sure leaf's colour."""
    clumps = [clump for clump in clumps if not _is_disc_or_rectangle(clump.mask)]
    probabilities = sigmoid(np.array([_quantile_in(logits, clump, 0.65) for clump in clumps]))
    is_sure = probabilities > _SURE_LEAF_PROBABILITY
    if is_sure.all():
        return clumps
    sizes = np.array([np.count_nonzero(clump.mask) for clump in clumps])
    if not is_sure.any():
        # The photo is presumably of a leaf, so accept the largest component at a low probability. Grass needs this.
        is_main = (
            (sizes == sizes.max())
            & (sizes > _MIN_MAIN_AREA * logits.size)
            & (probabilities > _MIN_MAIN_LEAF_PROBABILITY)
        )
        return list(compress(clumps, (probabilities > _LIKELY_LEAF_PROBABILITY) | is_main))
    tints = opponent(np.array([[np.median(small[one.box][one.mask], axis=0) for one in clumps]], np.uint8))[0]
    is_alike = magnitude(tints[:, None] - tints[is_sure][:_MAX_COLOURS_COMPARED]).min(axis=1) < _SAME_COLOUR_DISTANCE
    is_speck = sizes < _SPECK_AREA * np.median(sizes[is_sure])
    return list(
        compress(
            clumps,
            is_sure
            | (
                probabilities
                > np.where(is_speck, _SURE_LEAF_PROBABILITY, np.where(is_alike, _POSSIBLE_LEAF_PROBABILITY, 0.8))
            ),
        )
    )


def _quantile_in(logits: Floats, patch: Patch, quantile: float) -> float:
    own = np.sort(sampled(logits[patch.box], patch.mask, 1000))
    return float(own[int(quantile * len(own))])


def _connected_components(mask: Mask, least_px: float) -> list[Patch]:
    # `cv2.connectedComponentsWithStats` takes ten times as long as this.
    labels = cv2.connectedComponents(mask.view(np.uint8))[1]
    rims, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [rim for number, rim in enumerate(rims) if links[0, number, 3] < 0]
    bounds = {int(labels[rim[0, 0, 1], rim[0, 0, 0]]): cv2.boundingRect(rim) for rim in outer}
    patches = (
        Patch.of(labels, label, tuple(box)) for label, box in sorted(bounds.items()) if box[2] * box[3] >= least_px
    )
    parts = [patch for patch in patches if np.count_nonzero(patch.mask) >= least_px]
    if len(parts) > MAX_OBJECTS:
        raise NoLeafError(f"the image holds more than {MAX_OBJECTS} objects; scan fewer at a time")
    return parts


def _bare_geometric_shapes(small: Pixels, leaves: Mask) -> list[Patch]:
    """Discs and rectangles with no leaf on them, such as scale references.

    They are found by colour, since the network blurs their edges and takes large ones for background.
    """

    def is_bare(patch: Patch) -> bool:
        marks = _differs_in_colour(small[patch.box], sampled(small[patch.box], patch.mask, 200), _UNIFORM_TOLERANCE)
        return bool((marks & erode(patch.mask, 2) & leaves[patch.box]).sum() < MIN_LEAF_PX)

    shapes = _connected_components(
        _differs_in_colour(small, border(small), _FOREGROUND_CONTRAST), _MIN_MAIN_AREA * leaves.size
    )
    return [
        patch
        for patch in shapes
        if not border(patch.mask).any() and _is_disc_or_rectangle(patch.mask) and is_bare(patch)
    ]


def _differs_in_colour(pixels: Pixels, samples: Pixels, tolerance: int) -> Mask:
    """The pixels that differ from the samples' median colour by more than `tolerance` in some channel."""
    usual = np.median(samples, axis=0)
    return np.asarray(cv2.inRange(pixels, usual - tolerance, usual + tolerance) == 0)


def _is_disc_or_rectangle(mask: Mask) -> bool:
    """Whether a mask is an exact disc or rectangle. No whole leaf is, though a piece cut from one may be."""
    outline = pixel_outline(mask).astype(np.float32)
    sides = cv2.minAreaRect(outline)[1]
    if min(sides) < 9:
        return False
    centre, axes, degrees = cv2.fitEllipse(outline)
    turned = (outline - centre) @ [1, 1j] * np.exp(-1j * np.radians(degrees))
    residuals = np.hypot(2 * turned.real / axes[0], 2 * turned.imag / axes[1]) - 1
    is_disc = min(axes) > (0.82 if min(sides) > 24 else 0.87) * max(axes) and np.abs(residuals).max() < 0.015 + 2 / max(
        axes
    )
    return bool(is_disc or area(outline) > 0.95 * sides[0] * sides[1] > 300)


def _component(small: Pixels, patch: Patch, logits: Floats, is_leaf: bool, flags: tuple[Flag, ...]) -> Component:
    outline, size = pixel_outline(patch.mask) + patch.corner, np.array(logits.shape[::-1])
    return Component(
        small,
        patch,
        logits[patch.box] > (_RULED_OUT_LOGIT if is_leaf else -np.inf),
        (outline + 0.5) / size,
        area=float(np.count_nonzero(patch.mask) / size.prod()),
        on_frame=float(((outline < 1.5) | (outline > size - 2.5)).any(axis=1).mean()),
        off_centre=float(norm(2 * outline.mean(axis=0) / size - 1)),
        is_leaf=is_leaf,
        may_be_leaf=_quantile_in(logits, patch, 0.5) > -1.5 * _CLEAR_LOGIT,
        flags=flags,
    )
