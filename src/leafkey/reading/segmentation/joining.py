"""Join the pieces of a leaf whose stalks vanish here and there, in glare or in the blade's own shadow."""

from collections.abc import Callable, Iterator
from itertools import combinations

import cv2
import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.gaps import Gap, gap_between, spanning_trees
from leafkey.geometry.raster import depth_in, pixel_outline
from leafkey.reading.confidence import log_odds
from leafkey.reading.segmentation.edges import Patch
from leafkey.reading.segmentation.watershed import watershed_markers

# Pieces are joined if the log odds of leaf in their gaps, and those that they make one leaf together, add up to this.
_ENOUGH = 1.0
_HOPELESS = _ENOUGH + float(log_odds(0))
# However narrow a gap is, it counts this much against.
_NARROWEST = -0.5
# A loose stalk is this many times thinner than its blade, and than the way round it is long.
_THINNER = 5.5
# A stalk may be lost for a long way. Parts with blades on them must all but touch, or they are leaves laid close.
_STALK_GAP_PX, _GAP_PX = 32, 3.7
# More pieces than this are a sheet of small leaves, some of which seem to touch.
_MOST_PIECES = 60


def joined(pieces: list[Patch], odds: Floats, several_probability: Callable[[Patch], float]) -> list[Patch]:
    """Each group of neighbours is tried whole, and loses its faintest gap until what remains are single leaves."""
    if not 1 < len(pieces) <= _MOST_PIECES or not (gaps := dict(_gaps(pieces))):
        return pieces
    # A straight way may pass just beside a thin stalk.
    nearby = cv2.dilate(odds, np.ones((3, 3), np.uint8))
    ways = (np.linspace(gap.ends[0], gap.ends[1], _STALK_GAP_PX).round().astype(int).T for gap in gaps)
    faintest = {gap: min(float(nearby[y, x].min()), _NARROWEST) for gap, (x, y) in zip(gaps, ways, strict=True)}
    leaves, loose = [], dict(enumerate(pieces))
    doubtful = spanning_trees(sorted(gaps, key=lambda gap: (-faintest[gap], gap.width)))
    while doubtful:
        tree = doubtful.pop()
        members, in_gaps = {number for gap in tree for number in gap.pieces}, sum(faintest[gap] for gap in tree)
        if in_gaps > _HOPELESS:
            whole = _threaded([pieces[number] for number in members], tree, odds.shape)
            has_one_blade = len(members - {gap.pieces[0] for gap in tree if gaps[gap]}) == 1
            if has_one_blade or in_gaps - log_odds(several_probability(whole)) > _ENOUGH:
                leaves.append(whole)
                loose = {number: piece for number, piece in loose.items() if number not in members}
                continue
        doubtful += spanning_trees(tree[:-1])
    return [*leaves, *loose.values()]


def _gaps(pieces: list[Patch]) -> Iterator[tuple[Gap, bool]]:
    """And whether the thinner piece is a stalk. Never between two single blades: close leaves pass for leaflets."""
    depths = [depth_in(piece.mask) for piece in pieces]
    thickness = [2 * float(depth.max()) for depth in depths]
    is_divided = [watershed_markers(depth)[1].sum() > 1 for depth in depths]
    rims = [pixel_outline(piece.mask) + piece.corner for piece in pieces]
    for thin, thick in combinations(np.argsort(thickness).tolist(), 2):
        is_stalk = _THINNER * thickness[thin] < min(thickness[thick], len(rims[thin]))
        may_join = is_stalk or is_divided[thin] or is_divided[thick]
        if may_join and (gap := gap_between(rims, thin, thick, _STALK_GAP_PX if is_stalk else _GAP_PX)):
            yield gap, is_stalk


def _threaded(pieces: list[Patch], gaps: list[Gap], shape: tuple[int, ...]) -> Patch:
    own, others = np.zeros((2, *shape), bool)
    for piece in pieces:
        own[piece.box] |= piece.mask
        others[piece.box] |= piece.others
    cv2.polylines(own.view(np.uint8), [gap.ends.astype(np.int32) for gap in gaps], False, (1,), 1, cv2.LINE_4)
    return Patch.around(own, own | others, np.zeros(2, int))
