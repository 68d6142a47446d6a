"""Find the long straight edges in a picture, and what lies on either side of each."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.geometry.outline import cross, norm, unit

_MAX_LINES, _REFITS = 28, 2
# As shares of the picture's long side: the shortest segment that is used, and the least total for a line.
_MIN_SEGMENT, _MIN_LINE = 0.02, 0.08
# How far an edge may stray from its line, since paper curls and lenses distort.
_SLACK_PX = 3
_MAX_SEGMENT_SINE = np.sin(np.radians(5))
# The colours beside a line are read this far from it, beyond the blur of the edge and any printed line.
_BESIDE_PX = 6
# Added before the logarithm, which would otherwise magnify the noise in shadows.
_BLACK_LEVEL = 12
# In log colour for each pixel. White paper on a pale table gives little more.
_MIN_GRADIENT = 0.004
# The least ratio of the gradient across an edge to that along it.
_MIN_ALIGNMENT = 1.5
_SMOOTHING_PX = 7
_CHANNEL_MEAN = np.full((1, 3), 1 / 3, np.float32)


@dataclass(frozen=True, eq=False)
class Lines:
    """Each line is sampled at every pixel along it, and the middle sample is nearest to the picture's centre."""

    origins: Points
    """The position of each line's first sample."""
    directions: Points
    is_edge: Mask
    """By line and sample."""
    beside: Floats
    """Log colours by line, sample, side and channel. Side 1 is on the right, looking along the line."""

    def places(self, lines: Floats, points: Points) -> Floats:
        """The index of the sample of each of `lines` that is nearest to its point."""
        along = ((points - self.origins[lines]) * self.directions[lines]).sum(axis=-1)
        return np.asarray(along.round().clip(0, self.is_edge.shape[1] - 1).astype(int))


def find_lines(pixels: Pixels) -> Lines:
    """The longest straight edges, even faint or interrupted ones, in a picture of several hundred pixels."""
    colours = np.log(cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.8) + _BLACK_LEVEL)
    centre, reach = np.array(pixels.shape[1::-1]) / 2, int(np.hypot(*pixels.shape[:2]) / 2)
    origins, directions, edges, sides = list[Points](), list[Points](), list[Mask](), list[Floats]()
    for point, direction in _joined_segments(pixels):
        for refits_left in range(_REFITS, -1, -1):
            origin = point + ((centre - point) @ direction - reach) * direction
            is_edge, offsets, beside = _profile(colours, origin, direction, 2 * reach)
            found = origin + np.outer(np.flatnonzero(is_edge), direction)
            if len(found) < _MIN_LINE * max(pixels.shape):
                break
            if refits_left:
                point, direction = _fitted(found + np.outer(offsets[is_edge], _right_of(direction)))
        else:
            apart = (np.abs(cross(way, found - start)).mean() for start, way in zip(origins, directions, strict=True))
            if min(apart, default=np.inf) > _SLACK_PX / 2:
                origins.append(origin)
                directions.append(direction)
                edges.append(is_edge)
                sides.append(beside)
    return Lines(
        np.reshape(origins, (-1, 2)),
        np.reshape(directions, (-1, 2)),
        np.reshape(edges, (-1, 2 * reach)),
        np.reshape(sides, (-1, 2 * reach, 2, 3)),
    )


def _right_of(direction: Points) -> Points:
    return np.array([-direction[1], direction[0]])


def _fitted(points: Points) -> tuple[Points, Points]:
    """A point on the line through most of the points, and its direction."""
    line = cv2.fitLine(points.astype(np.float32), cv2.DIST_HUBER, 0, 0.01, 0.01).ravel().astype(float)
    return line[2:], line[:2]


def _joined_segments(pixels: Pixels) -> list[tuple[Points, Points]]:
    """Lines through collinear segments, those with the greatest total length first."""
    # The darkest channel, in which paper differs most from anything coloured.
    red, green, blue = cv2.split(pixels)
    found = cv2.createLineSegmentDetector(quant=0.7).detect(cv2.min(cv2.min(red, green), blue))[0]
    ends = np.reshape([] if found is None else found, (-1, 2, 2)).astype(float)
    ends = ends[norm(ends[:, 1] - ends[:, 0]) > _MIN_SEGMENT * max(pixels.shape)]
    lengths, directions = norm(ends[:, 1] - ends[:, 0]), unit(ends[:, 1] - ends[:, 0])
    is_free = np.ones(len(ends), bool)
    lines = []
    for seed in np.argsort(-lengths)[: 8 * _MAX_LINES]:
        if not is_free[seed]:
            continue
        point, direction, members = ends[seed, 0], directions[seed], np.arange(len(ends)) == seed
        for _ in range(2):
            is_near = np.abs(cross(direction, ends - point)).max(axis=1) < _SLACK_PX
            members |= is_free & is_near & (np.abs(cross(direction, directions)) < _MAX_SEGMENT_SINE)
            point, direction = _fitted(
                np.repeat(ends[members], lengths[members].astype(int) // 8 + 1, 0).reshape(-1, 2)
            )
        is_free &= ~members
        lines.append((lengths[members].sum(), point, direction))
    lines.sort(key=lambda line: -line[0])
    return [
        (point, direction) for total, point, direction in lines[:_MAX_LINES] if total > _MIN_LINE * max(pixels.shape)
    ]


def _profile(colours: Floats, origin: Points, direction: Points, count: int) -> tuple[Mask, Floats, Floats]:
    """For each sample along a line: whether an edge runs with it, that edge's offset, and the colours beside it."""
    half = _BESIDE_PX + 1
    placing = np.column_stack([direction, _right_of(direction), origin - half * _right_of(direction)])
    flags, outside = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, (0, 0, 0)
    strip = cv2.warpAffine(colours, placing, (count, 2 * half + 1), None, flags, cv2.BORDER_CONSTANT, outside)
    is_seen = strip[[half - _SLACK_PX - 1, half + _SLACK_PX + 1], :, 0].min(axis=0) > np.log(_BLACK_LEVEL) - 0.01
    down, along = (cv2.Sobel(strip, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (0, 1))
    across = cv2.transform(np.abs(cv2.blur(down, (_SMOOTHING_PX, 1))), _CHANNEL_MEAN)
    along = cv2.blur(cv2.transform(np.abs(along), _CHANNEL_MEAN), (_SMOOTHING_PX, 1))
    samples = np.arange(count)
    rows = across[half - _SLACK_PX : half + _SLACK_PX + 1].argmax(axis=0) + half - _SLACK_PX
    before, peak, after = (across[rows + step, samples] for step in (-1, 0, 1))
    is_edge = (peak >= np.maximum(before, after)) & (peak > _MIN_GRADIENT + _MIN_ALIGNMENT * along[rows, samples])
    offsets = rows - half + (after - before) / (2 * np.maximum(2 * peak - before - after, 1e-6))
    return is_edge & is_seen, offsets, strip[[1, -2]].transpose(1, 0, 2)
