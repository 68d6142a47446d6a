"""From the sheet network's maps to separate leaves and other objects."""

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

MOST_OBJECTS = 5000
# Fewer pixels than this have no shape to measure.
LEAST_LEAF_PX = 30
# What is no leaf, and smaller than this share of the frame, is dust and goes unmentioned.
_DUST = 2e-4
# The network's usual belief over a thing that it is a leaf.
_SURE, _LIKELY, _POSSIBLE, _DOUBTFUL = 0.93, 0.6, 0.2, 0.01
_LEAST_MAIN = 0.002
_SAME_COLOUR, _MOST_COMPARED, _SPECK = 0.2, 200, 0.003
# In log odds.
_PLAINLY, _CERTAIN, _RULED_OUT = 2.0, 9.0, -2.0
# In levels of 255: how far a thing stands out from the frame, and how far one card's colour varies.
_UNLIKE, _ONE_COLOUR = 40, 10


@dataclass(frozen=True)
class Component:
    """One connected object, on a reduced image."""

    small: Pixels
    patch: Patch
    possible: Mask
    """Where in the patch the network has not ruled a thing out, as it does in a shadow."""
    outline: Points
    """In shares of the frame's width and height."""
    area: float
    """Share of the frame."""
    on_frame: float
    """Share of the outline that runs along the frame."""
    off_centre: float
    is_leaf: bool
    may_be_leaf: bool
    flags: tuple[Flag, ...]

    @cached_property
    def box(self) -> list[list[float]]:
        return [self.outline.min(axis=0).tolist(), self.outline.max(axis=0).tolist()]

    @property
    def size_px(self) -> int:
        """On the image that it was found on."""
        return round(self.area * self.small[..., 0].size)

    def share_within(self, other: "Component") -> float:
        """From a few of its pixels."""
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
    """From log odds for each pixel. The object that the picture is most likely of comes first."""
    leaf, other, seam, beneath = maps
    # The network sees nothing beyond the frame, and would end a leaf just short of it.
    leaf = np.maximum(leaf, np.pad(leaf[2:-2, 2:-2], 2, "edge"))
    for target in _bare_cut_outs(small, leaf > 0):
        leaf[target.box][~target.others] = other[target.box][~target.others] = -_CERTAIN
        other[target.box][target.mask] = _CERTAIN
    things = sigmoid(leaf) + sigmoid(other)
    is_thing = things > 0.5
    # The cut end of a blade of grass looks like a pen, and part of a grey leaf like a shadow. Their colour tells.
    sample, is_conceivable = sampled(small, leaf > 0, 200), leaf > -3 * _PLAINLY
    is_alike = ~_unlike(small, sample, _ONE_COLOUR) | (is_thing & ~_unlike(small, sample, 2 * _ONE_COLOUR))
    # What is not plainly another thing is judged as a whole.
    is_candidate = (leaf > 0) | (is_thing & (other < leaf + _PLAINLY)) | (is_alike & is_conceivable)
    found, taken = [], np.zeros(leaf.shape, bool)
    for clump in joined(_leaves_among(_parts(is_candidate, LEAST_LEAF_PX), small, leaf), leaf, several_probability):
        taken[clump.box] |= clump.mask
        pieces = split_clump(clump.mask, seam[clump.box], partial(several_probability, clump))
        for piece in pieces:
            flags = [Flag.SPLIT_FROM_NEIGHBOUR] if len(pieces) > 1 else []
            flags += [Flag.OVERLAPPED] if flags and sigmoid(beneath[clump.box][piece]).mean() > 0.5 else []
            patch = Patch.around(piece, clump.mask | clump.others, clump.corner) if flags else clump
            found.append(_found(small, patch, leaf, True, tuple(flags)))
    rest = (things > 0.25) & ~dilate(taken, 2)
    others = [patch for patch in _parts(rest, _DUST * leaf.size) if is_thing[patch.box][patch.mask].mean() > 0.3]
    found += [_found(small, patch, leaf, False, ()) for patch in others]
    large = [one for one in found if one.is_leaf and one.area > _LEAST_MAIN]
    # Not the middle of a lesion, or what shows through a hole.
    found = [one for one in found if not any(one.area < host.area and one.share_within(host) == 1 for host in large)]
    return sorted(found, key=lambda one: one.prominence, reverse=True)


def _leaves_among(clumps: list[Patch], small: Pixels, odds: Floats) -> list[Patch]:
    """Where the network wavers, a thing is a leaf if it has the colour of one that surely is, and else is not."""
    clumps = [clump for clump in clumps if not _is_cut_out(clump.mask)]
    probabilities = sigmoid(np.array([_usual(odds, clump, 0.65) for clump in clumps]))
    is_sure = probabilities > _SURE
    if is_sure.all():
        return clumps
    sizes = np.array([np.count_nonzero(clump.mask) for clump in clumps])
    if not is_sure.any():
        # People photograph leaves, so the largest thing gets the benefit of the doubt. A blade of grass needs it.
        is_main = (sizes == sizes.max()) & (sizes > _LEAST_MAIN * odds.size) & (probabilities > _DOUBTFUL)
        return list(compress(clumps, (probabilities > _LIKELY) | is_main))
    tints = opponent(np.array([[np.median(small[one.box][one.mask], axis=0) for one in clumps]], np.uint8))[0]
    is_alike = magnitude(tints[:, None] - tints[is_sure][:_MOST_COMPARED]).min(axis=1) < _SAME_COLOUR
    is_speck = sizes < _SPECK * np.median(sizes[is_sure])
    return list(
        compress(clumps, is_sure | (probabilities > np.where(is_speck, _SURE, np.where(is_alike, _POSSIBLE, 0.8))))
    )


def _usual(odds: Floats, patch: Patch, quantile: float) -> float:
    own = np.sort(sampled(odds[patch.box], patch.mask, 1000))
    return float(own[int(quantile * len(own))])


def _parts(mask: Mask, least_px: float) -> list[Patch]:
    # OpenCV's own statistics of the parts take ten times as long.
    labels = cv2.connectedComponents(mask.view(np.uint8))[1]
    rims, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [rim for number, rim in enumerate(rims) if links[0, number, 3] < 0]
    bounds = {int(labels[rim[0, 0, 1], rim[0, 0, 0]]): cv2.boundingRect(rim) for rim in outer}
    patches = (
        Patch.of(labels, label, tuple(box)) for label, box in sorted(bounds.items()) if box[2] * box[3] >= least_px
    )
    parts = [patch for patch in patches if np.count_nonzero(patch.mask) >= least_px]
    if len(parts) > MOST_OBJECTS:
        raise NoLeafError(f"the image holds more than {MOST_OBJECTS} objects; scan fewer at a time")
    return parts


def _bare_cut_outs(small: Pixels, leaves: Mask) -> list[Patch]:
    """Discs and rectangles with no leaf on them. The network blurs their edges, and takes large ones for sheets."""

    def is_bare(patch: Patch) -> bool:
        marks = _unlike(small[patch.box], sampled(small[patch.box], patch.mask, 200), _ONE_COLOUR)
        return bool((marks & erode(patch.mask, 2) & leaves[patch.box]).sum() < LEAST_LEAF_PX)

    shapes = _parts(_unlike(small, border(small), _UNLIKE), _LEAST_MAIN * leaves.size)
    return [patch for patch in shapes if not border(patch.mask).any() and _is_cut_out(patch.mask) and is_bare(patch)]


def _unlike(pixels: Pixels, samples: Pixels, slack: int) -> Mask:
    usual = np.median(samples, axis=0)
    return np.asarray(cv2.inRange(pixels, usual - slack, usual + slack) == 0)


def _is_cut_out(mask: Mask) -> bool:
    """No leaf is a true disc or rectangle, though a piece of one may be."""
    outline = pixel_outline(mask).astype(np.float32)
    sides = cv2.minAreaRect(outline)[1]
    if min(sides) < 9:
        return False
    centre, axes, degrees = cv2.fitEllipse(outline)
    turned = (outline - centre) @ [1, 1j] * np.exp(-1j * np.radians(degrees))
    misses = np.hypot(2 * turned.real / axes[0], 2 * turned.imag / axes[1]) - 1
    is_disc = min(axes) > (0.82 if min(sides) > 24 else 0.87) * max(axes) and np.abs(misses).max() < 0.015 + 2 / max(
        axes
    )
    return bool(is_disc or area(outline) > 0.95 * sides[0] * sides[1] > 300)


def _found(small: Pixels, patch: Patch, odds: Floats, is_leaf: bool, flags: tuple[Flag, ...]) -> Component:
    outline, size = pixel_outline(patch.mask) + patch.corner, np.array(odds.shape[::-1])
    return Component(
        small,
        patch,
        odds[patch.box] > (_RULED_OUT if is_leaf else -np.inf),
        (outline + 0.5) / size,
        area=float(np.count_nonzero(patch.mask) / size.prod()),
        on_frame=float(((outline < 1.5) | (outline > size - 2.5)).any(axis=1).mean()),
        off_centre=float(norm(2 * outline.mean(axis=0) / size - 1)),
        is_leaf=is_leaf,
        may_be_leaf=_usual(odds, patch, 0.5) > -1.5 * _PLAINLY,
        flags=flags,
    )
