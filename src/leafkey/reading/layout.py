"""Locate a leaf's base, apex, midvein, petiole and leaflets with a small network that sees its outline and veins."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Points, sigmoid, softmax
from leafkey.geometry.outline import centroid, clockwise, from_frame, norm, project, resample, to_frame
from leafkey.geometry.raster import border, cover, trace
from leafkey.imaging.view import View
from leafkey.networks.runtime import Network
from leafkey.reading.layout_input import CELL_PX, SIDE_PX, layout_frame, planes
from leafkey.reading.leaf import LayoutPrediction, midvein_basis
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import BLADE_TYPES, LeafType

NETWORK = Network("layout", is_tiny=True)
_BASE, _APEX, _MIDVEIN, _PETIOLE, _UNDAMAGED_BLADE, _LEAFLET_CENTRES, _LEAFLET_TIPS = range(7)
_SEVERAL, _SHOOT = len(LeafType), len(LeafType) + 1
_BLADE_TYPES = [term in BLADE_TYPES for term in LeafType]
_CELLS = SIDE_PX // CELL_PX
_STEPS = np.arange(_CELLS, dtype=np.float32)
_SURE_PROBABILITY = 0.85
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
    """The affine map from the leaf's coordinates to the maps."""
    ends: Floats
    """Heatmaps: the probability that the base, and the apex, is in each cell."""
    maps: Floats
    """The logits of every output channel."""
    scores: Floats
    """A logit for each `LeafType`, then one that the outline holds several leaves, and one that it is a shoot."""

    @classmethod
    def of(cls, silhouette: Silhouette, view: View, zoom: float = 1, may_repeat: bool = True) -> "LayoutMaps":
        frame = layout_frame(silhouette.outline, zoom)
        outline, *gaps = (project(line, frame) for line in (silhouette.outline, *silhouette.gaps))
        inputs = planes(cover([outline], (SIDE_PX,) * 2, gaps), view.warped(frame, SIDE_PX), frame)
        to_cells = frame / CELL_PX + [0, 0, 0.5 / CELL_PX - 0.5]
        first = cls._predicted(inputs, to_cells)
        if not may_repeat or first._is_sure:
            return first
        # A second opinion, on the leaf turned half round, is worth its time only where the first is in doubt.
        second = cls._predicted(inputs[:, ::-1, ::-1].copy(), to_cells)
        ends, maps = (
            (own + other[:, ::-1, ::-1]) / 2 for own, other in ((first.ends, second.ends), (first.maps, second.maps))
        )
        return cls(to_cells, ends, maps, (first.scores + second.scores) / 2)

    @classmethod
    def _predicted(cls, inputs: Floats, to_cells: Floats) -> "LayoutMaps":
        (maps,), (scores,) = NETWORK(planes=inputs[None])
        return cls(to_cells, softmax(maps[:2].reshape(2, -1)).reshape(2, _CELLS, _CELLS), maps, scores)

    @property
    def _is_sure(self) -> bool:
        ends = (_share_near(own, _highest_cell(own)) for own in self.ends)
        is_one_leaf = 1 - sigmoid(self.scores[_SEVERAL:])
        # Leaflets are counted from faint peaks, which averaging steadies, so only an undivided blade counts as sure.
        is_blade = softmax(self.scores[:_SEVERAL])[_BLADE_TYPES].max()
        return bool(min(*ends, is_blade, *is_one_leaf) > _SURE_PROBABILITY)

    @cached_property
    def cell(self) -> float:
        """The length of a cell, in the leaf's coordinates."""
        return 1 / float(np.linalg.norm(self.to_cells[1, :2]))

    @property
    def several_probability(self) -> Floats:
        stalks = self.maps[_PETIOLE] > 0
        sizes = np.bincount(cv2.connectedComponents(stalks.view(np.uint8))[1][stalks])
        has_two_petioles = np.count_nonzero(sizes >= _MIN_PETIOLE_CELLS) > 1
        return sigmoid(self.scores[_SEVERAL] + _TWO_PETIOLES_LOGIT * has_two_petioles)

    @property
    def blade_probability(self) -> float:
        """That the leaf is simple or lobed, and so has no leaflets."""
        return float(softmax(self.scores[:_SEVERAL])[_BLADE_TYPES].sum())

    @property
    def shoot_probability(self) -> float:
        return float(sigmoid(self.scores[_SHOOT]))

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
            * ~_disc(project(base, self.to_cells), _MIN_END_SEPARATION * _CELLS)
        )

    def petiole_logits(self, outline: Points) -> Floats:
        """The petiole logit at each point. Points outside the map are interpolated from where the outline leaves it."""
        at = project(outline, self.to_cells).astype(np.float32)
        logits = cv2.remap(self.maps[_PETIOLE], at[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        in_map = np.flatnonzero(np.maximum(*np.abs(at.T - (_CELLS - 1) / 2)) < (_CELLS - 1) / 2)
        return np.asarray(
            np.interp(np.arange(len(at)), in_map, logits[in_map], period=len(at)) if len(in_map) else logits
        )

    def blade_share_behind(self, base: Points, apex: Points) -> float:
        """The share of the undamaged blade that lies behind `base`."""
        along = to_frame(self._points_of(self.maps[_UNDAMAGED_BLADE] > 0), base, apex)[:, 0]
        return float((along < 0).sum() / max(len(along), 1))

    def prediction(self, base: Points, apex: Points) -> LayoutPrediction:
        probabilities = list(map(_share_near, self.ends, project(np.array([base, apex]), self.to_cells)))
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
        # Logits are nearly linear across an edge, so they place it more exactly than probabilities do.
        lines = trace(self.maps[_UNDAMAGED_BLADE] + (0.5 - threshold))
        return [resample(clockwise(self._to_leaf_coordinates(line)), 256) for line in lines] or [np.zeros((0, 2))]

    def _local_maxima(self, which: int) -> tuple[Points, Floats]:
        logits = cv2.GaussianBlur(self.maps[which], (0, 0), 0.5)
        at_peak = (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8))) & (logits > -2)
        return self._points_of(at_peak), sigmoid(logits[at_peak])

    @cached_property
    def _from_cells(self) -> Floats:
        return cv2.invertAffineTransform(self.to_cells)

    def _to_leaf_coordinates(self, cells: Points) -> Points:
        return project(cells, self._from_cells)

    def _points_of(self, marked: Mask) -> Points:
        rows, columns = np.divmod(np.flatnonzero(marked), _CELLS)
        return self._to_leaf_coordinates(np.array([columns, rows], float).T)

    def _peak(self, probabilities: Floats) -> Points:
        near = (probabilities + 1e-12) * _disc(_highest_cell(cv2.GaussianBlur(probabilities, (0, 0), 1.5)), 3)
        moments = cv2.moments(near / near.max())
        return self._to_leaf_coordinates(np.array([moments["m10"], moments["m01"]]) / moments["m00"])

    def _midvein(self, base: Points, apex: Points) -> Points:
        """The curve from base to apex that best fits the midvein map, by iteratively reweighted least squares."""
        marked = self.maps[_MIDVEIN] > -3
        along, across = to_frame(self._points_of(marked), base, apex).T
        weights = sigmoid(self.maps[_MIDVEIN][marked]) * (along > 0) * (along < 1)
        basis, bend, ridge = midvein_basis(along), np.zeros(2), 0.01 * np.eye(2)
        for reach in (0.25, 0.08, 0.04):
            weighted = basis.T * (weights / (1 + ((across - basis @ bend) / reach) ** 2))
            bend = np.linalg.solve(weighted @ basis + ridge, weighted @ across)
        x = np.arange(9) / 8
        return from_frame(np.column_stack([x, midvein_basis(x) @ bend]), base, apex)


def _highest_cell(values: Floats) -> Points:
    return np.array(divmod(int(values.argmax()), _CELLS)[::-1])


def _disc(centre: Points, radius: float) -> Mask:
    x, y = centre.tolist()
    return np.asarray((_STEPS - x) ** 2 < radius**2 - (_STEPS[:, None] - y) ** 2)


def _share_near(heatmap: Floats, cell: Points) -> float:
    return float(heatmap[_disc(cell, _END_RADIUS * _CELLS)].sum())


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
