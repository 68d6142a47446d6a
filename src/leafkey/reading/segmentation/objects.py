"""Turn the segmentation network's maps into separate leaves and other objects."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points, sigmoid
from leafkey.geometry.outline import contains, norm
from leafkey.geometry.raster import contact_share, dilate, pixel_outline, sampled
from leafkey.reading.segmentation.components import MIN_LEAF_PX, connected_components
from leafkey.reading.segmentation.edges import Patch
from leafkey.reading.segmentation.joining import joined
from leafkey.reading.segmentation.surfaces import corrected_by_colour
from leafkey.reading.segmentation.watershed import split_clump
from leafkey.terms import Flag

# As a share of the image. Anything smaller that is not a leaf is dust, and is not reported.
_MIN_OBJECT_AREA = 2e-4
# A component's typical logit must reach the first for it to be a leaf at all. The second is enough in any image.
_LEAF_LOGIT, _SURE_LEAF_LOGIT = 1.0, 2.5
# A pixel above this logit, or a component whose median is, is worth a closer look.
POSSIBLE_LEAF_LOGIT = -3.0
# The least share of the image that its main subject covers.
_MIN_MAIN_AREA = 0.002
# Edge refinement may not grow a leaf into pixels below this.
_RULED_OUT_LOGIT = -2.0
# Leaves that only touch share at most this part of their edge.
_MAX_CONTACT_SHARE = 0.08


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
        return float(np.mean([contains(other.outline, point) for point in self._samples(9)]))

    def mean_of(self, cells: Floats | Mask) -> float:
        """The mean over this component of a map that covers the whole frame, at any resolution."""
        columns, rows = (self._samples(50) * cells.shape[::-1]).astype(int).T
        return float(cells[rows, columns].mean())

    def _samples(self, about: int) -> Points:
        """Some evenly spaced pixels, in shares of the frame."""
        inside = np.flatnonzero(self.patch.mask)
        rows, columns = np.divmod(inside[:: 1 + len(inside) // about], self.patch.mask.shape[1])
        return np.asarray((np.column_stack([columns, rows]) + self.patch.corner + 0.5) / self.small.shape[1::-1])

    @property
    def prominence(self) -> tuple[bool, float]:
        return self.is_leaf, float(np.sqrt(self.area) * np.exp(-6 * self.on_frame - 2.5 * self.off_centre**2))


def components_in(small: Pixels, maps: Floats, several_probability: Callable[[Patch], float]) -> list[Component]:
    """The components in the network's logit maps, with the likeliest subject of the photo first."""
    _, _, seam, beneath = maps
    leaf, other = corrected_by_colour(small, maps[0], maps[1])
    clumps = [one for one in connected_components(leaf > 0, MIN_LEAF_PX) if _typical(leaf, one) > _LEAF_LOGIT]
    candidates: list[tuple[Patch, tuple[Flag, ...]]] = []
    for clump in joined(clumps, leaf, several_probability):
        pieces = split_clump(clump.mask, seam[clump.box], partial(several_probability, clump))
        if len(pieces) == 1:
            candidates.append((clump, ()))
            continue
        for piece in pieces:
            is_hidden = _may_be_hidden(piece, clump.mask, beneath[clump.box])
            flags = (Flag.SPLIT_FROM_NEIGHBOUR, *[Flag.OVERLAPPED] * is_hidden)
            candidates.append((Patch.around(piece, clump.mask | clump.others, clump.corner), flags))
    # Beside a sure leaf, a doubtful component is a stain. Where all are doubtful, the leaves are just hard to see.
    logits = [_typical(leaf, patch) for patch, _ in candidates]
    least = min(max(logits, default=0) / 2, _SURE_LEAF_LOGIT)
    components, taken = [], np.zeros(leaf.shape, bool)
    for patch, flags in compress(candidates, (logit > least for logit in logits)):
        taken[patch.box] |= patch.mask
        components.append(_component(small, patch, leaf, True, flags))
    rest = (sigmoid(leaf) + sigmoid(other) > 0.5) & ~dilate(taken, 2)
    others = connected_components(rest, _MIN_OBJECT_AREA * leaf.size)
    objects = (_component(small, patch, leaf, False, ()) for patch in others)
    components += [one for one in objects if one.may_be_leaf or _typical(other, one.patch) > _LEAF_LOGIT]
    large = [one for one in components if one.is_leaf and one.area > _MIN_MAIN_AREA]
    # Drop components inside a larger leaf: they are the centre of a lesion, or something seen through a hole.
    components = [
        one for one in components if not any(one.area < host.area and one.share_within(host) == 1 for host in large)
    ]
    return sorted(components, key=lambda one: one.prominence, reverse=True)


def _may_be_hidden(piece: Mask, clump: Mask, beneath_logits: Floats) -> bool:
    """Where leaves share much of an edge, one covers the other, and the network can seldom tell which."""
    shares_edge = contact_share(piece, clump & ~piece) > _MAX_CONTACT_SHARE
    return bool(shares_edge or sigmoid(beneath_logits[piece]).mean() > 0.5)


def _typical(logits: Floats, patch: Patch) -> float:
    """A high quantile, since the logits fall toward a component's edge."""
    return _quantile_in(logits, patch, 0.65)


def _quantile_in(logits: Floats, patch: Patch, quantile: float) -> float:
    own = np.sort(sampled(logits[patch.box], patch.mask, 1000))
    return float(own[int(quantile * len(own))])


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
        may_be_leaf=_quantile_in(logits, patch, 0.5) > POSSIBLE_LEAF_LOGIT,
        flags=flags,
    )
