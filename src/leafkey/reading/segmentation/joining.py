"""Join the pieces of a leaf whose stalks the segmentation lost in places, to glare or the blade's own shadow."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import cv2
import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.gaps import Gap, gap_between, spanning_trees
from leafkey.geometry.outline import bounds
from leafkey.geometry.raster import depth_in, pixel_outline
from leafkey.reading.confidence import log_odds
from leafkey.reading.segmentation.edges import Patch
from leafkey.reading.segmentation.watershed import watershed_markers

# Pieces are joined if the leaf logits in their gaps, plus the logit that they form one leaf, exceed this.
_JOIN_LOGIT = 1.0
# Gaps that sum to less cannot reach that threshold, so the layout network need not be run.
_HOPELESS_GAP_LOGIT = _JOIN_LOGIT + float(log_odds(0))
# Every gap counts against joining by at least this much, however narrow it is.
_MAX_GAP_LOGIT = -0.5
# Only the worst gaps count, since a frond's thin stalks may have dozens.
_GAPS_COUNTED = 5
# A detached stalk's thickness times this is less than both its blade's thickness and its own perimeter.
_STALK_THINNESS = 5.5
# A long stretch of a stalk may be missing.
_MAX_STALK_GAP_PX = 32
# Pieces with blades must be closer; otherwise they are separate leaves.
_MAX_BLADE_GAP_PX = 20
# Beyond this, a trace of a stalk must run between them: the layout network can take two compound leaves for one.
_NEARLY_TOUCHING_PX = 3.7
# With more pieces than this, the image is a page of small leaves, some of which only seem to touch.
_MAX_PIECES = 60


def joined(pieces: list[Patch], logits: Floats, several_probability: Callable[[Patch], float]) -> list[Patch]:
    """Merge the pieces that belong to one leaf, given the leaf logit of each pixel.

    Each spanning tree of neighbouring pieces is tested as one leaf. If it fails, its weakest gap is cut, and the
    subtrees are tested in turn.
    """
    if not 1 < len(pieces) <= _MAX_PIECES or not (gaps := dict(_gaps(pieces))):
        return pieces
    # A maximum filter, since the straight line across a gap may pass just beside a thin stalk.
    nearby = cv2.dilate(logits, np.ones((3, 3), np.uint8))
    lines = (np.linspace(gap.ends[0], gap.ends[1], _MAX_STALK_GAP_PX).round().astype(int).T for gap in gaps)
    gap_logits = {gap: min(float(nearby[y, x].min()), _MAX_GAP_LOGIT) for gap, (x, y) in zip(gaps, lines, strict=True)}
    leaves, loose = [], dict(enumerate(pieces))
    bridgeable = (
        gap
        for gap, is_stalk in gaps.items()
        if is_stalk or gap.width < _NEARLY_TOUCHING_PX or gap_logits[gap] >= _MAX_GAP_LOGIT
    )
    untested = spanning_trees(sorted(bridgeable, key=lambda gap: (-gap_logits[gap], gap.width)))
    while untested:
        tree = untested.pop()
        members = {number for gap in tree for number in gap.pieces}
        in_gaps = sum(sorted(gap_logits[gap] for gap in tree)[:_GAPS_COUNTED])
        if in_gaps > _HOPELESS_GAP_LOGIT:
            whole = _bridged([pieces[number] for number in members], tree, logits.shape)
            has_one_blade = len(members - {gap.pieces[0] for gap in tree if gaps[gap]}) == 1
            if has_one_blade or in_gaps - log_odds(several_probability(whole)) > _JOIN_LOGIT:
                leaves.append(whole)
                loose = {number: piece for number, piece in loose.items() if number not in members}
                continue
        untested += spanning_trees(tree[:-1])
    return [*leaves, *loose.values()]


def _gaps(pieces: list[Patch]) -> Iterator[tuple[Gap, bool]]:
    """The gaps that may be bridged, each with whether its thinner piece is a stalk.

    Two undivided blades are never bridged, since leaves that lie close together would be mistaken for leaflets.
    """
    depths = [depth_in(piece.mask) for piece in pieces]
    thickness = [2 * float(depth.max()) for depth in depths]
    outlines = [pixel_outline(piece.mask) + piece.corner for piece in pieces]
    is_divided = cache(lambda number: watershed_markers(depths[number])[1].sum() > 1)
    lows, highs = np.array(list(map(bounds, outlines))).transpose(1, 0, 2)
    boxes_apart = np.maximum(lows[:, None] - highs, lows - highs[:, None]).max(axis=2)
    for thin, thick in combinations(np.argsort(thickness).tolist(), 2):
        if boxes_apart[thin, thick] > _MAX_STALK_GAP_PX:
            continue
        is_stalk = _STALK_THINNESS * thickness[thin] < min(thickness[thick], len(outlines[thin]))
        gap = gap_between(outlines, thin, thick, _MAX_STALK_GAP_PX if is_stalk else _MAX_BLADE_GAP_PX)
        if gap and (is_stalk or any(map(is_divided, gap.pieces))):
            yield gap, is_stalk


def _bridged(pieces: list[Patch], gaps: list[Gap], shape: tuple[int, ...]) -> Patch:
    """One patch of all the pieces, with a one-pixel line drawn across each gap."""
    own, others = np.zeros((2, *shape), bool)
    for piece in pieces:
        own[piece.box] |= piece.mask
        others[piece.box] |= piece.others
    cv2.polylines(own.view(np.uint8), [gap.ends.astype(np.int32) for gap in gaps], False, (1,), 1, cv2.LINE_4)
    return Patch.around(own, own | others, np.zeros(2, int))
