"""Locate a leaf's base, apex, midvein, petiole and leaflets with a small network that sees its outline and veins."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Points, sigmoid, softmax
from leafkey.geometry.outline import centroid, clockwise, from_frame, norm, project, resample, to_frame
from leafkey.geometry.raster import border, cover, trace
from leafkey.imaging.view import View
from leafkey.networks.runtime import Network
from leafkey.reading.layout_input import CELL_PX, SIDE_PX, layout_frame, planes
from leafkey.reading.leaf import LayoutPrediction, midvein_basis
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import LeafType

NETWORK = Network("layout")
_BASE, _APEX, _MIDVEIN, _PETIOLE, _UNDAMAGED_BLADE, _LEAFLET_CENTRES, _LEAFLET_TIPS = range(7)
_SEVERAL = len(LeafType)
_FLIPS = ((), (-1, -2))
_CELLS = SIDE_PX // CELL_PX
_GRID = np.stack(np.meshgrid(np.arange(_CELLS), np.arange(_CELLS)), axis=-1).astype(float)
# As a share of the input's side: probability within this distance of an end counts toward that end.
_END_RADIUS = 0.1
# The least distance between base and apex, in the same unit.
_MIN_END_SEPARATION = 0.2
# Above this logit, a cell was certainly part of the undamaged blade.
_SURELY_BLADE_LOGIT = 1.0
# Added to the logit that the outline holds several leaves, if it has more than one petiole.
_TWO_PETIOLES_LOGIT = 3.0
_MIN_PETIOLE_CELLS = 8


@dataclass(frozen=True)
class LayoutMaps:
    to_cells: Floats
    """The homography from the leaf's coordinates to the maps."""
    ends: Floats
    """Heatmaps: the probability that the base, and the apex, is in each cell."""
    maps: Floats
    """The logits of every output channel."""
    scores: Floats
    """A logit for each `LeafType`, then one that the outline holds several leaves."""

    @classmethod
    def of(cls, silhouette: Silhouette, view: View, zoom: float = 1) -> "LayoutMaps":
        frame = layout_frame(silhouette.outline, zoom)
        outline, *gaps = (project(line, frame) for line in (silhouette.outline, *silhouette.gaps))
        inputs = planes(cover([outline], (SIDE_PX,) * 2, gaps), view.warped(frame, SIDE_PX), frame)
        flipped, scores = NETWORK(planes=np.stack([np.flip(inputs, axes) for axes in _FLIPS]))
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
        has_two_petioles = (stalks[1:, cv2.CC_STAT_AREA] >= _MIN_PETIOLE_CELLS).sum() > 1
        return sigmoid(self.scores[_SEVERAL] + _TWO_PETIOLES_LOGIT * has_two_petioles)

    def base(self) -> Points:
        """The peak of the base's heatmap, suppressed where the apex is likely to be."""
        apex_near = cv2.boxFilter(
            self.ends[_APEX], -1, (round(2 * _END_RADIUS * _CELLS) + 1,) * 2, normalize=False, borderType=0
        )
        return self._peak(self.ends[_BASE] * (1.01 - apex_near))

    def apex(self, base: Points) -> Points:
        """The peak of the apex's heatmap away from `base`. If it has none, a second peak of the base's serves."""
        return self._peak(
            (self.ends[_APEX] + 0.1 * self.ends[_BASE])
            * (norm(_GRID - project(base, self.to_cells)) > _MIN_END_SEPARATION * _CELLS)
        )

    def petiole_logits(self, outline: Points) -> Floats:
        """The petiole logit at each point. Points outside the map are interpolated from where the outline leaves it."""
        at = project(outline, self.to_cells).astype(np.float32)
        logits = cv2.remap(self.maps[_PETIOLE], at[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        in_map = np.flatnonzero(((at > 0) & (at < _CELLS - 1)).all(axis=1))
        return np.asarray(
            np.interp(np.arange(len(at)), in_map, logits[in_map], period=len(at)) if len(in_map) else logits
        )

    def blade_share_behind(self, base: Points, apex: Points) -> float:
        """The share of the undamaged blade that lies behind `base`."""
        along = to_frame(self._to_leaf_coordinates(_GRID[self.maps[_UNDAMAGED_BLADE] > 0]), base, apex)[:, 0]
        return float((along < 0).sum() / max(len(along), 1))

    def prediction(self, base: Points, apex: Points) -> LayoutPrediction:
        probabilities = [
            float(self.ends[end][norm(_GRID - project(point, self.to_cells)) < _END_RADIUS * _CELLS].sum())
            for end, point in ((_BASE, base), (_APEX, apex))
        ]
        whole, *gaps = self._undamaged_outlines(0)
        (tips, tip_confidences), (middles, middle_confidences) = (
            self._local_maxima(_LEAFLET_TIPS),
            self._local_maxima(_LEAFLET_CENTRES),
        )
        return LayoutPrediction(
            types=softmax(self.scores[:_SEVERAL]),
            axis_confidence=np.array(min(probabilities)),
            several_probability=self.several_probability,
            midvein=self._midvein(base, apex),
            whole=whole,
            surely_whole=self._undamaged_outlines(_SURELY_BLADE_LOGIT)[0],
            gaps=np.reshape([centroid(gap) for gap in gaps], (-1, 2)),
            leaflet_axes=_leaflet_axes(tips, tip_confidences, middles[middle_confidences > 0.15], base),
            leaflet_confidences=tip_confidences,
        )

    @property
    def overflows(self) -> bool:
        """Whether the predicted undamaged blade reaches the map's border, as it does when much of one end was eaten."""
        return bool(border(self.maps[_UNDAMAGED_BLADE]).max() > 0)

    def _undamaged_outlines(self, threshold: float) -> list[Points]:
        fine = sigmoid(
            cv2.resize(self.maps[_UNDAMAGED_BLADE], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) - threshold
        )
        return [resample(clockwise(self._to_leaf_coordinates(line / 2 - 0.25)), 256) for line in trace(fine)] or [
            np.zeros((0, 2))
        ]

    def _local_maxima(self, which: int) -> tuple[Points, Floats]:
        logits = cv2.GaussianBlur(self.maps[which], (0, 0), 0.5)
        at_peak = (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > -2)
        return self._to_leaf_coordinates(_GRID[at_peak]), sigmoid(logits[at_peak])

    def _to_leaf_coordinates(self, cells: Points) -> Points:
        return project(cells, np.linalg.inv(self.to_cells))

    def _peak(self, probabilities: Floats) -> Points:
        rough = _GRID.reshape(-1, 2)[cv2.GaussianBlur(probabilities, (0, 0), 1.5).argmax()]
        near = (probabilities + 1e-12) * (norm(_GRID - rough) < 3)
        return self._to_leaf_coordinates(np.average(_GRID, axis=(0, 1), weights=near))

    def _midvein(self, base: Points, apex: Points) -> Points:
        """The curve from base to apex that best fits the midvein map, by iteratively reweighted least squares."""
        marked = self.maps[_MIDVEIN] > -3
        along, across = to_frame(self._to_leaf_coordinates(_GRID[marked]), base, apex).T
        weights = sigmoid(self.maps[_MIDVEIN][marked]) * (along > 0) * (along < 1)
        bend = np.zeros(2)
        for reach in (0.25, 0.08, 0.04):
            own = weights / (1 + ((across - midvein_basis(along) @ bend) / reach) ** 2)
            bend = np.linalg.solve(
                midvein_basis(along).T * own @ midvein_basis(along) + 0.01 * np.eye(2),
                midvein_basis(along).T * own @ across,
            )
        x = np.linspace(0, 1, 9)
        return from_frame(np.column_stack([x, midvein_basis(x) @ bend]), base, apex)


def _leaflet_axes(tips: Points, probabilities: Floats, middles: Points, base: Points) -> Points:
    """Each leaflet's (base, tip), from greedily pairing tips with the nearest leaflet centres, confident tips first.

    A tip that is left without a centre is assumed to point away from the leaf's base.
    """
    bases, gaps = (tips + base) / 2, norm(tips[:, None] - middles) / (probabilities[:, None] > 0.3).clip(0.2)
    for _ in range(min(gaps.shape)):
        tip, middle = np.unravel_index(gaps.argmin(), gaps.shape)
        bases[tip] = 2 * middles[middle] - tips[tip]
        gaps[tip] = gaps[:, middle] = np.inf
    return np.stack([bases, tips], axis=1)
