"""Find a sheet of known size from its four straight edges, so that a finger or a clip may hide a corner."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Indices, Points, percentiles
from leafkey.errors import ScaleError
from leafkey.geometry.outline import cross, norm, unit
from leafkey.imaging.lines import Lines, find_lines
from leafkey.imaging.rectangle import MAX_MISFIT, Rectangle, Sides, camera_misfit
from leafkey.imaging.sizes import PAPER_SIZES_CM
from leafkey.imaging.view import View

_SEARCH_PX = 720
# As a share of the image.
_MIN_AREA = 0.03
# The share of each side, and of the whole outline, along which an edge must be seen.
_MIN_SIDE_SEEN, _MIN_OUTLINE_SEEN = 0.4, 0.7
# The cosine of the largest angle between opposite sides, and between the inner and outer edges of a board's margin.
_MIN_OPPOSITE_COSINE, _MIN_MARGIN_COSINE = np.cos(np.radians(55)), np.cos(np.radians(20))
_MAX_OUTLINES = 40
# An outline's support is the length that is seen, less this many times the length that is not.
_UNSEEN_WEIGHT = 2
# In log colour: the least difference across an edge that is not a printed line or a crease, and the most by which
# paper is darker than a white board.
_MIN_STEP, _MAX_DARKER = 0.025, 0.2
# In log colour: how far the hue beside an edge may be from the sheet's own. Sun and shade differ by less.
_MAX_HUE_RANGE = 0.3
# The stretch next to a corner in which an edge is looked for; and, in sides' lengths, stretches beyond a ruler.
_NEXT_TO_CORNER_PX, _BEYOND_RULER = np.array([4, 12]), np.array([[0.14, 0.19], [0.19, 0.24], [0.24, 0.29]])
_MOSTLY_SEEN = 0.7
# As shares of the board's length: its widest margin, and that of a board which is paler than the paper.
_MAX_MARGIN, _MAX_PALE_MARGIN = 0.3, 0.1
# The usual error in a flat sheet's proportions.
_SHAPE_SD = 0.014
# A4 and letter are easily mistaken for each other, so neither is accepted if the other fits this much better.
_LOOK_ALIKES = {PAPER_SIZES_CM["A4"]: PAPER_SIZES_CM["letter"], PAPER_SIZES_CM["letter"]: PAPER_SIZES_CM["A4"]}
_MAX_LEAD_OF_LOOK_ALIKE = 3
# Swapping the width and the height must raise the misfit by this much, unless they are nearly equal.
_MIN_MISFIT_GAP, _NEARLY_SQUARE = 1.5, 1.02


@dataclass(frozen=True, eq=False)
class _Edge:
    """What is seen along a stretch of a line, going clockwise round a sheet."""

    seen: float
    """The share of the stretch that is an edge."""
    inside: Floats
    step: Floats
    """The log colour inside, less that outside."""

    @classmethod
    def along(cls, lines: Lines, line: int, start: Points, end: Points, paper: Floats | None = None) -> "_Edge":
        """With the log colour of the `paper`, only edges that have its hue inside them count."""
        first, last = lines.places(np.array([line, line]), np.array([start, end]))
        stretch = slice(min(first, last), max(first, last) + 1)
        outside, inside = lines.beside[line, stretch].transpose(1, 0, 2)[:: 1 if first < last else -1]
        is_edge = lines.is_edge[line, stretch]
        if paper is not None:
            is_edge = is_edge & (np.ptp(inside - paper, axis=1) < _MAX_HUE_RANGE)
        if not is_edge.any():
            return cls(0, np.zeros(3), np.zeros(3))
        colour, step = percentiles(np.hstack([inside, inside - outside])[is_edge], 50).reshape(2, 3)
        return cls(float(is_edge.mean()), colour, step)

    def is_like(self, other: "_Edge") -> bool:
        """Whether this short stretch is more of that edge, though perhaps in shadow."""
        return bool(
            self.seen > _MOSTLY_SEEN and self.is_step and self.step @ other.step > 0.4 * other.step @ other.step
        )

    @property
    def is_step(self) -> bool:
        return bool(np.abs(self.step).max() > _MIN_STEP)


@dataclass(frozen=True, eq=False)
class _Outline:
    """A quadrilateral. Its corners run clockwise, and side k starts at corner k."""

    lines: Lines
    own: Indices
    """The line of each side."""
    corners: Points
    edges: list[_Edge]

    @property
    def support(self) -> float:
        seen = np.array([edge.seen for edge in self.edges])
        return float(norm(np.roll(self.corners, -1, axis=0) - self.corners) @ (seen - _UNSEEN_WEIGHT * (1 - seen)))

    @property
    def may_be_sheet(self) -> bool:
        """A printed frame has the same colour on both sides of all its lines."""
        return min(edge.seen for edge in self.edges) > _MIN_SIDE_SEEN and sum(edge.is_step for edge in self.edges) >= 2

    @property
    def is_whole_sheet(self) -> bool:
        return not any(self._lies_across_sheet(side) or self._is_edge_of_board(side) for side in range(4))

    def _goes_on(self, side: int, corner: int, reach_px: Floats) -> bool:
        """Whether a side's edge is seen at these distances beyond one of its corners; within it, if negative."""
        side, corner = side % 4, corner % 4
        forward = unit(self.corners[(side + 1) % 4] - self.corners[side])
        start, end = self.corners[corner] + np.outer(np.sort(-reach_px if corner == side else reach_px), forward)
        return _Edge.along(self.lines, self.own[side], start, end).is_like(self.edges[side])

    def _lies_across_sheet(self, side: int) -> bool:
        """Whether the sides next to this one go on past it, so that it is a shadow, a fold, a clip or a ruler."""
        length = norm(self.corners[side] - self.corners[side - 1])
        return any(
            self._goes_on(side - 1, side, reach) and self._goes_on(side + 1, side + 1, reach)
            for reach in (_NEXT_TO_CORNER_PX, *(length * _BEYOND_RULER))
        )

    def _is_edge_of_board(self, side: int) -> bool:
        """Whether the paper's own edge lies further in, so that this side is that of a board or a cast shadow."""
        lines, corners = self.lines, np.roll(self.corners, -side, axis=0)
        forward, inward = unit(corners[1] - corners[0]), corners[[3, 2]] - corners[:2]
        for line in np.flatnonzero(np.abs(lines.directions @ forward) > _MIN_MARGIN_COSINE).tolist():
            ends = _crossings(lines.origins[line], lines.directions[line], corners[:2], inward)
            depths = cross(forward, ends - corners[0])
            margin = depths.mean() / cross(forward, inward).mean()
            if depths.mean() < _NEXT_TO_CORNER_PX[0] or margin > _MAX_MARGIN:
                continue
            inner = _Edge.along(lines, line, *ends)
            is_paler = inner.step.mean() > 0 and inner.seen > _MIN_SIDE_SEEN
            is_on_paler = inner.step.mean() > -_MAX_DARKER and inner.seen > _MOSTLY_SEEN and margin < _MAX_PALE_MARGIN
            # Beyond a ruler or a printed band, the paper's own colour returns.
            lasts = (inner.inside - self.edges[side].inside) @ inner.step > 0.5 * inner.step @ inner.step
            if not (inner.is_step and (is_paler or is_on_paler) and lasts):
                continue
            # A shadow's edge runs right up to the sheet's, which goes on past it.
            end = int(depths.argmax())
            near_end = ends[end] + np.outer(np.sort(_NEXT_TO_CORNER_PX * (1 - 2 * end)), unit(ends[1] - ends[0]))
            in_margin = -depths[end] * np.array([0.2, 0.8])
            if not (
                _Edge.along(lines, line, *near_end).is_like(inner)
                and self._goes_on(side + 2 * end - 1, side + end, in_margin)
            ):
                return True
        return False


def rectangle_of_paper(view: View, sides: Sides) -> Rectangle:
    """The sheet of these proportions. Raises `ScaleError`, with the reason, if there is none."""
    small = view.reduced(_SEARCH_PX)
    sheets = _sheets(find_lines(small), small.shape)
    if not sheets:
        raise ScaleError("the sheet's four edges were not found; keep them in the frame, on something darker")
    for corners in sheets:
        misfits = _misfits(corners, sides, small.shape)
        rival = _LOOK_ALIKES.get(sides)
        limit = min(_misfits(corners, rival, small.shape)) + _MAX_LEAD_OF_LOOK_ALIKE if rival else MAX_MISFIT
        if min(misfits) < min(limit, MAX_MISFIT):
            break
    else:
        raise ScaleError(
            f"no sheet has the shape of {sides[0]:g} by {sides[1]:g} cm; check its size, and keep it flat and whole in "
            "the frame"
        )
    if np.ptp(misfits) < _MIN_MISFIT_GAP and max(sides) > _NEARLY_SQUARE * min(sides):
        raise ScaleError(
            "the sheet's long side cannot be told from its short side; photograph it from straighter above"
        )
    zoom = np.array(view.pixels.shape[1::-1]) / small.shape[1::-1]
    return Rectangle((corners + 0.5) * zoom - 0.5, sides if misfits[0] < misfits[1] else sides[::-1])


def _misfits(corners: Points, sides: Sides, shape: tuple[int, ...]) -> list[float]:
    """For the first side being the width, and for its being the height."""
    return [camera_misfit(corners, way, shape, _SHAPE_SD) for way in (sides, sides[::-1])]


def _sheets(lines: Lines, shape: tuple[int, ...]) -> list[Points]:
    """The corners of each pale sheet, the clearest first.

    The stated shape plays no part here: among all the ways to combine lines, some would have it by chance.
    """
    candidates: list[_Outline] = []
    for own, corners in _outlines(lines, shape):
        sides = list(zip(own, corners, np.roll(corners, -1, axis=0), strict=True))
        colour = np.median([_Edge.along(lines, *side).inside for side in sides], axis=0)
        outline = _Outline(lines, own, corners, [_Edge.along(lines, *side, colour) for side in sides])
        candidates += [outline] * outline.may_be_sheet
    sheets: list[_Outline] = []
    for outline in sorted(candidates, key=lambda one: -one.support):
        # One that shares a line with a clearer one is another reading of the same sheet.
        if not any(set(outline.own) & set(other.own) for other in sheets) and outline.is_whole_sheet:
            sheets.append(outline)
    return [sheet.corners for sheet in sheets]


def _crossings(origins: Points, directions: Points, other_origins: Points, other_directions: Points) -> Points:
    sines = cross(directions, other_directions)
    along = cross(other_origins - origins, other_directions) / np.where(np.abs(sines) < 1e-9, 1e-9, sines)
    return np.asarray(origins + along[..., None] * directions)


def _outlines(lines: Lines, shape: tuple[int, ...]) -> list[tuple[Indices, Points]]:
    """Convex quadrilaterals with edges along most of their sides, the best seen first.

    Each is its four lines and its corners, as in `_Outline`.
    """
    origins, directions = lines.origins, lines.directions
    opposite = np.argwhere(np.triu(np.abs(directions @ directions.T) > _MIN_OPPOSITE_COSINE, 1))
    own = opposite[np.column_stack(np.triu_indices(len(opposite), 1))].transpose(0, 2, 1).reshape(-1, 4)
    crossings = _crossings(origins[:, None], directions[:, None], origins, directions)
    is_crossed = np.abs(directions @ directions.T) < np.cos(np.radians(35))
    own = own[is_crossed[own, np.roll(own, 1, axis=1)].all(axis=1)]
    corners = crossings[own, np.roll(own, 1, axis=1)]
    is_anticlockwise = cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) < 0
    own[is_anticlockwise] = own[is_anticlockwise, ::-1]
    corners = crossings[own, np.roll(own, 1, axis=1)]
    ends = np.roll(corners, -1, axis=1)
    lengths, totals = norm(ends - corners), lines.is_edge.cumsum(axis=1)
    first, last = lines.places(own, corners), lines.places(own, ends)
    seen_px = np.abs(totals[own, last] - totals[own, first])
    seen = seen_px.sum(axis=1) / (lengths.sum(axis=1) + 1)
    is_convex = (cross(ends - corners, np.roll(ends - corners, -1, axis=1)) > 0).all(axis=1)
    is_large = cross(corners, ends).sum(axis=1) / 2 > _MIN_AREA * shape[0] * shape[1]
    is_seen = (seen_px > _MIN_SIDE_SEEN * lengths).all(axis=1) & (seen > _MIN_OUTLINE_SEEN)
    # Sides are darker inside than outside only by a little, if at all. Testing this here spares much work later.
    steps = (np.diff(lines.beside.mean(axis=3))[..., 0] * lines.is_edge).cumsum(axis=1)
    is_pale = (steps[own, last] - steps[own, first] > -_MAX_DARKER * seen_px).all(axis=1)
    support = (seen_px - _UNSEEN_WEIGHT * (lengths - seen_px)).sum(axis=1)
    kept = sorted(np.flatnonzero(is_convex & is_large & is_seen & is_pale), key=lambda index: -support[index])
    return [(own[index], corners[index]) for index in kept[:_MAX_OUTLINES]]
