"""Where a small network, which sees the veins as well as the outline, puts the parts of one leaf."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Points, sigmoid, softmax
from leafkey.geometry.outline import centroid, clockwise, from_frame, norm, project, resample, to_frame
from leafkey.geometry.raster import border, cover, trace
from leafkey.imaging.view import View
from leafkey.networks.runtime import Network
from leafkey.reading.layout_input import CELL_PX, SIDE_PX, layout_frame, planes
from leafkey.reading.leaf import LayoutPrediction, bows
from leafkey.reading.segmentation.silhouette import Silhouette

NETWORK = Network("layout")
_BASE, _APEX, _MIDVEIN, _PETIOLE, _WHOLE, _MIDDLES, _TIPS = range(7)
_FLIPS = ((), (-1, -2))
_CELLS = SIDE_PX // CELL_PX
_GRID = np.stack(np.meshgrid(np.arange(_CELLS), np.arange(_CELLS)), axis=-1).astype(float)
# As shares of the frame: an end this near the chosen one is the same end, and the two ends are at least this far apart.
_SAME_END, _APART = 0.1, 0.2
# Log odds: of a part of the blade that is surely missing; and what a second petiole adds to those of several leaves.
_SURE_ODDS, _TWO_PETIOLE_ODDS = 1.0, 3.0
_PETIOLE_CELLS = 8


@dataclass(frozen=True)
class LayoutMaps:
    to_cells: Floats
    """The homography from the leaf's coordinates to the maps."""
    ends: Floats
    """The belief that the base, and the apex, is in each cell."""
    maps: Floats
    """Log odds."""
    scores: Floats
    """For each type; then that this is several leaves."""

    @classmethod
    def of(cls, silhouette: Silhouette, view: View, zoom: float = 1) -> "LayoutMaps":
        frame = layout_frame(silhouette.outline, zoom)
        outline, *gaps = (project(line, frame) for line in (silhouette.outline, *silhouette.gaps))
        seen = planes(cover([outline], (SIDE_PX,) * 2, gaps), view.warped(frame, SIDE_PX), frame)
        flipped, scores = NETWORK(planes=np.stack([np.flip(seen, axes) for axes in _FLIPS]))
        maps = np.array([np.flip(one, axes) for one, axes in zip(flipped, _FLIPS, strict=True)])
        ends = softmax(maps[:, :2].reshape(len(maps), 2, -1)).mean(axis=0).reshape(2, _CELLS, _CELLS)
        to_cells = np.vstack([frame / CELL_PX + [0, 0, 0.5 / CELL_PX - 0.5], [0, 0, 1]])
        return cls(to_cells, ends, maps.mean(axis=0), scores.mean(axis=0))

    @property
    def cell(self) -> float:
        """The length of a cell, in the leaf's coordinates."""
        return 1 / float(np.linalg.norm(self.to_cells[1, :2]))

    @property
    def several_probability(self) -> Floats:
        _, _, stalks, _ = cv2.connectedComponentsWithStats((self.maps[_PETIOLE] > 0).view(np.uint8))
        has_two_petioles = (stalks[1:, cv2.CC_STAT_AREA] >= _PETIOLE_CELLS).sum() > 1
        return sigmoid(self.scores[-1] + _TWO_PETIOLE_ODDS * has_two_petioles)

    def base(self) -> Points:
        """Not where the apex is even likelier to be."""
        apex_near = cv2.boxFilter(
            self.ends[_APEX], -1, (round(2 * _SAME_END * _CELLS) + 1,) * 2, normalize=False, borderType=0
        )
        return self._peak(self.ends[_BASE] * (1.01 - apex_near))

    def apex(self, base: Points) -> Points:
        """Failing a place of its own, it is where the base might also have been."""
        return self._peak(
            (self.ends[_APEX] + 0.1 * self.ends[_BASE]) * (norm(_GRID - project(base, self.to_cells)) > _APART * _CELLS)
        )

    def petiole_odds(self, outline: Points) -> Floats:
        """For each point. What runs out of the frame is as the outline was where it left."""
        at = project(outline, self.to_cells).astype(np.float32)
        odds = cv2.remap(self.maps[_PETIOLE], at[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        seen = np.flatnonzero(((at > 0) & (at < _CELLS - 1)).all(axis=1))
        return np.asarray(np.interp(np.arange(len(at)), seen, odds[seen], period=len(at)) if len(seen) else odds)

    def blade_share_behind(self, base: Points, apex: Points) -> float:
        """The share of the undamaged blade that lies behind `base`."""
        along = to_frame(self._placed(_GRID[self.maps[_WHOLE] > 0]), base, apex)[:, 0]
        return float((along < 0).sum() / max(len(along), 1))

    def prediction(self, base: Points, apex: Points) -> LayoutPrediction:
        probabilities = [
            float(self.ends[end][norm(_GRID - project(point, self.to_cells)) < _SAME_END * _CELLS].sum())
            for end, point in ((_BASE, base), (_APEX, apex))
        ]
        whole, *gaps = self._whole(0)
        (tips, tip_confidences), (middles, middle_confidences) = self._spots(_TIPS), self._spots(_MIDDLES)
        return LayoutPrediction(
            types=softmax(self.scores[:-1]),
            axis_confidence=np.array(min(probabilities)),
            several_probability=self.several_probability,
            midvein=self._midvein(base, apex),
            whole=whole,
            surely_whole=self._whole(_SURE_ODDS)[0],
            gaps=np.reshape([centroid(gap) for gap in gaps], (-1, 2)),
            leaflet_axes=_axes(tips, tip_confidences, middles[middle_confidences > 0.15], base),
            leaflet_confidences=tip_confidences,
        )

    @property
    def overflows(self) -> bool:
        """Whether the whole blade reaches the frame, as it does when much of one end was eaten."""
        return bool(border(self.maps[_WHOLE]).max() > 0)

    def _whole(self, odds: float) -> list[Points]:
        fine = sigmoid(cv2.resize(self.maps[_WHOLE], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) - odds)
        return [resample(clockwise(self._placed(line / 2 - 0.25)), 256) for line in trace(fine)] or [np.zeros((0, 2))]

    def _spots(self, which: int) -> tuple[Points, Floats]:
        odds = cv2.GaussianBlur(self.maps[which], (0, 0), 0.5)
        at_peak = (odds == cv2.dilate(odds, np.ones((3, 3), np.uint8))) & (odds > -2)
        return self._placed(_GRID[at_peak]), sigmoid(odds[at_peak])

    def _placed(self, cells: Points) -> Points:
        return project(cells, np.linalg.inv(self.to_cells))

    def _peak(self, probabilities: Floats) -> Points:
        rough = _GRID.reshape(-1, 2)[cv2.GaussianBlur(probabilities, (0, 0), 1.5).argmax()]
        near = (probabilities + 1e-12) * (norm(_GRID - rough) < 3)
        return self._placed(np.average(_GRID, axis=(0, 1), weights=near))

    def _midvein(self, base: Points, apex: Points) -> Points:
        """The curve from base to apex that best follows the map."""
        marked = self.maps[_MIDVEIN] > -3
        along, across = to_frame(self._placed(_GRID[marked]), base, apex).T
        weights = sigmoid(self.maps[_MIDVEIN][marked]) * (along > 0) * (along < 1)
        bend = np.zeros(2)
        for reach in (0.25, 0.08, 0.04):
            own = weights / (1 + ((across - bows(along) @ bend) / reach) ** 2)
            bend = np.linalg.solve(bows(along).T * own @ bows(along) + 0.01 * np.eye(2), bows(along).T * own @ across)
        x = np.linspace(0, 1, 9)
        return from_frame(np.column_stack([x, bows(x) @ bend]), base, apex)


def _axes(tips: Points, probabilities: Floats, middles: Points, base: Points) -> Points:
    """The surest tips take the closest middles. One that is left over is taken to point away from the base."""
    feet, gaps = (tips + base) / 2, norm(tips[:, None] - middles) / (probabilities[:, None] > 0.3).clip(0.2)
    for _ in range(min(gaps.shape)):
        tip, middle = np.unravel_index(gaps.argmin(), gaps.shape)
        feet[tip] = 2 * middles[middle] - tips[tip]
        gaps[tip] = gaps[:, middle] = np.inf
    return np.stack([feet, tips], axis=1)
